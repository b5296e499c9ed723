#include <fmt/core.h>

#include <algorithm>

#include "importers/common/inflater.hpp"
#include "importers/common/unzipping_reader.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

/// A gzip file is one stream or several.
class GzipUnzipper : public Unzipper {
 public:
  explicit GzipUnzipper(SourceFile& file)
      : file_(file), zipped_(std::min<std::uint64_t>(file.size(), 128U << 10), '\0') {}

  std::size_t read(std::span<char> buffer) override {
    std::size_t size = 0;
    while (size < buffer.size() && !cut_off_or_done()) {
      if (inflater_.status() == Inflater::Status::ended) inflater_.start(Inflater::Wrapper::gzip);
      size += inflater_.read(buffer.subspan(size));
      if (inflater_.status() == Inflater::Status::damaged) {
        throw Error(fmt::format("its gzip data is damaged before byte {}; copy it again",
                                file_.position() - inflater_.bytes_unused()));
      }
    }
    return size;
  }

 private:
  /// Skips the padding after a stream.
  bool cut_off_or_done() {
    cut_off = inflater_.status() == Inflater::Status::cut_off;
    if (inflater_.status() != Inflater::Status::ended) return cut_off;
    for (; const auto next = inflater_.peek(); inflater_.take()) {
      if (!is_padding(*next)) return false;
    }
    return true;
  }

  SourceFile& file_;
  std::string zipped_;
  Inflater inflater_{[this] { return std::string_view(zipped_.data(), file_.read(zipped_)); }};
};

}  // namespace

std::unique_ptr<Unzipper> gzip_unzipper(SourceFile& file) { return std::make_unique<GzipUnzipper>(file); }

}  // namespace perfvault
