#include <fmt/core.h>

#include <algorithm>

#include "importers/common/libarchive.hpp"
#include "importers/common/unzipping_reader.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

class LibarchiveUnzipper : public Unzipper {
 public:
  LibarchiveUnzipper(SourceFile& file, std::string_view compression)
      : file_(file),
        compression_(compression),
        zipped_(std::min<std::uint64_t>(file.size(), 128U << 10), '\0') {
    const auto support = compression == "xz"     ? archive_read_support_filter_xz
                         : compression == "zstd" ? archive_read_support_filter_zstd
                                                 : archive_read_support_filter_bzip2;
    support(reader_.get());
    archive_read_support_format_raw(reader_.get());
    archive_read_support_format_empty(reader_.get());
    archive_entry* entry = nullptr;
    const bool opened = reader_.open([this] { return next_piece(); });
    note(opened ? archive_read_next_header(reader_.get(), &entry) : ARCHIVE_FATAL);
  }

  std::size_t read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size() && !ended_) {
      if (ready_.empty()) {
        const void* bytes = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        note(archive_read_data_block(reader_.get(), &bytes, &size, &offset));
        if (ended_) break;
        ready_ = {static_cast<const char*>(bytes), size};
      }
      const std::size_t count = ready_.copy(buffer.data() + filled, buffer.size() - filled);
      ready_.remove_prefix(count);
      filled += count;
    }
    return filled;
  }

 private:
  std::string_view next_piece() { return {zipped_.data(), file_.read(zipped_)}; }

  void note(int result) {
    ended_ = result != ARCHIVE_OK;
    if (result == ARCHIVE_OK) return;
    if (result == ARCHIVE_EOF) return expect_only_padding();
    // Only its words tell data that stops short from damaged data. The second are xz's.
    const std::string words = reader_.failure();
    cut_off = lower_case(words).find("truncated") != std::string::npos ||
              words.find("No progress") != std::string::npos;
    if (cut_off) return;
    throw Error(fmt::format("its {} data is damaged before byte {} ({}); copy it again", compression_,
                            file_.position(), words));
  }

  /// libarchive takes a bzip2 stream whose start is damaged for the end of the file, and pbzip2 writes many.
  void expect_only_padding() {
    const auto end = static_cast<std::uint64_t>(archive_filter_bytes(reader_.get(), -1));
    std::string rest(std::min<std::uint64_t>(file_.size() - end, 16), '\0');
    file_.read_at(end, rest);
    if (compression_ == "bzip2" && !std::ranges::all_of(rest, is_padding))
      throw Error(fmt::format("its bzip2 data is damaged at byte {}; copy it again", end));
  }

  SourceFile& file_;
  std::string_view compression_;
  std::string zipped_;
  Libarchive reader_;
  std::string_view ready_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Unzipper> libarchive_unzipper(SourceFile& file, std::string_view compression) {
  return std::make_unique<LibarchiveUnzipper>(file, compression);
}

}  // namespace perfvault
