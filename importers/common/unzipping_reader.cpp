#include "importers/common/unzipping_reader.hpp"

#include <algorithm>

#include "schema/limits.hpp"

namespace perfvault {
namespace {

std::string_view compression_of(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with("\x1f\x8b")) return "gzip";
  if (start.starts_with("\xfd"
                        "7zXZ\0"sv))
    return "xz";
  // pzstd begins with a skippable frame.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) return "zstd";
  if (start.starts_with("BZh") && (start.ends_with("1AY&SY") || start.ends_with("\x17rE8P\x90")))
    return "bzip2";
  return {};
}

}  // namespace

void check_unzipped_size(std::uint64_t unzipped, std::uint64_t zipped) {
  limits::unzipped_bytes.check(unzipped);
  if (unzipped > limits::unzip_allowance) limits::unzip_ratio.check(unzipped / zipped);
}

UnzippingReader::UnzippingReader(const std::string& path, Progress* progress) : file_(path, progress) {
  std::string start(std::min<std::uint64_t>(file_.size(), 10), '\0');
  file_.read_at(0, start);
  compression_ = compression_of(start);
  if (compression_.empty()) return;
  unzipper_ = compression_ == "gzip" ? gzip_unzipper(file_) : libarchive_unzipper(file_, compression_);
}

std::size_t UnzippingReader::read(std::span<char> buffer) {
  if (!zipped()) return file_.read(buffer);
  const std::size_t size = unzipper_->read(buffer);
  bytes_out_ += size;
  check_unzipped_size(bytes_out_, file_.position());
  return size;
}

}  // namespace perfvault
