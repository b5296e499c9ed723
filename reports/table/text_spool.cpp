#include "reports/table/text_spool.hpp"

#include <zstd.h>

#include "schema/base/error.hpp"

namespace perfvault {

void TextSpool::add(std::string_view text) {
  constexpr std::size_t piece_size = 2U << 20;
  newest_ += text;
  if (newest_.size() < piece_size) return;
  std::string stored(ZSTD_compressBound(newest_.size()), '\0');
  const std::size_t size = ZSTD_compress(stored.data(), stored.size(), newest_.data(), newest_.size(), 1);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  if (!file_) file_.emplace();
  file_->append({stored.data(), size});
  pieces_.push_back({newest_.size(), size});
  newest_.clear();
}

void TextSpool::replay(const std::function<void(std::string_view)>& take) const {
  std::string stored, text;
  std::uint64_t offset = 0;
  for (const Piece& piece : pieces_) {
    stored.resize(piece.stored_size);
    text.resize(piece.size);
    file_->read(offset, stored);
    offset += stored.size();
    if (ZSTD_decompress(text.data(), text.size(), stored.data(), stored.size()) != text.size())
      throw Error("the temporary file of the result is damaged; set TMPDIR to another folder");
    take(text);
  }
  take(newest_);
}

}  // namespace perfvault
