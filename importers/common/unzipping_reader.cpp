#include "importers/common/unzipping_reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "schema/base/error.hpp"
#include "schema/limits.hpp"

namespace perfvault {
namespace {

constexpr std::uint64_t zipped_piece = 128U << 10;

[[noreturn]] void fail_to_read() { throw Error(fmt::format("cannot be read: {}", std::strerror(errno))); }

}  // namespace

UnzippingReader::File::~File() {
  if (descriptor >= 0) close(descriptor);
}

UnzippingReader::UnzippingReader(const std::string& path, Progress* progress) : progress_(progress) {
  file_.descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status {};
  if (file_.descriptor < 0 || fstat(file_.descriptor, &status) != 0) fail_to_read();
  if (!S_ISREG(status.st_mode)) throw Error("is not a regular file; save what a pipe gives to a file first");
  file_size_ = static_cast<std::uint64_t>(status.st_size);
  if (progress_ != nullptr) progress_->total += file_size_;

  std::array<char, 2> magic{};
  if (pread(file_.descriptor, magic.data(), magic.size(), 0) < 0) fail_to_read();
  if (magic != std::array{'\x1f', '\x8b'}) return;
  inflater_ = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(inflater_.get());
  inflater_->crc_flag = ISAL_GZIP;
  zipped_bytes_.resize(std::min(file_size_, zipped_piece));
}

UnzippingReader::~UnzippingReader() = default;

std::size_t UnzippingReader::read(std::span<char> buffer) {
  return zipped() ? inflate(buffer) : read_file(buffer);
}

std::size_t UnzippingReader::read_file(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size() && bytes_in_ < file_size_) {
    const ssize_t size = ::read(file_.descriptor, buffer.data() + filled, buffer.size() - filled);
    if (size < 0) fail_to_read();
    if (size == 0) break;
    filled += static_cast<std::size_t>(size);
    bytes_in_ += static_cast<std::uint64_t>(size);
  }
  if (progress_ != nullptr) progress_->done += filled;
  return filled;
}

bool UnzippingReader::refill() {
  if (inflater_->avail_in > 0) return true;
  inflater_->next_in = reinterpret_cast<std::uint8_t*>(zipped_bytes_.data());
  inflater_->avail_in = static_cast<std::uint32_t>(read_file(zipped_bytes_));
  return inflater_->avail_in > 0;
}

std::size_t UnzippingReader::inflate(std::span<char> buffer) {
  inflate_state& state = *inflater_;
  const auto room = static_cast<std::uint32_t>(buffer.size());
  state.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
  state.avail_out = room;
  while (state.avail_out > 0 && !cut_off_) {
    const bool has_input = refill();
    if (state.block_state == ISAL_BLOCK_FINISH) {
      if (!has_input || *state.next_in != 0x1f) break;  // like gzip, ignore padding after the last member
      isal_inflate_reset(&state);
    }
    const std::uint32_t room_before = state.avail_out;
    if (isal_inflate(&state) != ISAL_DECOMP_OK) {
      throw Error(
          fmt::format("its gzip data is damaged before byte {}; copy it again", bytes_in_ - state.avail_in));
    }
    cut_off_ = !has_input && state.avail_out == room_before && state.block_state != ISAL_BLOCK_FINISH;
  }
  const std::size_t size = room - state.avail_out;
  bytes_out_ += size;
  limits::unzipped_bytes.check(bytes_out_);
  if (bytes_out_ > limits::unzip_allowance) limits::unzip_ratio.check(bytes_out_ / bytes_in_);
  return size;
}

}  // namespace perfvault
