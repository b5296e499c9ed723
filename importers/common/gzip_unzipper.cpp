#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "importers/common/unzipping_reader.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

class GzipUnzipper : public Unzipper {
 public:
  explicit GzipUnzipper(SourceFile& file)
      : file_(file), zipped_(std::min<std::uint64_t>(file.size(), 128U << 10), '\0') {
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_GZIP_NO_HDR_VER;
    skip_header();
  }

  std::size_t read(std::span<char> buffer) override {
    inflate_state& state = *state_;
    const auto room = static_cast<std::uint32_t>(buffer.size());
    state.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
    state.avail_out = room;
    while (state.avail_out > 0 && !cut_off) {
      if (state.block_state == ISAL_BLOCK_FINISH) {
        if (!skip_padding()) break;
        isal_inflate_reset(&state);
        skip_header();
        continue;
      }
      const bool has_input = refill();
      const std::uint32_t room_before = state.avail_out;
      if (isal_inflate(&state) != ISAL_DECOMP_OK) fail();
      cut_off = !has_input && state.avail_out == room_before && state.block_state != ISAL_BLOCK_FINISH;
    }
    return room - state.avail_out;
  }

 private:
  bool refill() {
    if (state_->avail_in > 0) return true;
    state_->next_in = reinterpret_cast<std::uint8_t*>(zipped_.data());
    state_->avail_in = static_cast<std::uint32_t>(file_.read(zipped_));
    return state_->avail_in > 0;
  }

  /// 0 past the end.
  unsigned next_byte() {
    cut_off = !refill();
    if (cut_off) return 0;
    --state_->avail_in;
    return *state_->next_in++;
  }

  void skip(unsigned count) {
    for (; count > 0; --count) next_byte();
  }

  /// Whether more follows.
  bool skip_padding() {
    for (; refill(); next_byte()) {
      if (!is_padding(static_cast<char>(*state_->next_in))) return true;
    }
    return false;
  }

  /// RFC 1952, 2.3. ISA-L 2.30 loses its place in a header that lies across two reads.
  void skip_header() {
    constexpr unsigned has_checksum = 2, has_extra = 4, has_name = 8, has_comment = 16;
    for (const unsigned expected : {0x1fU, 0x8bU, 8U}) {
      if (next_byte() != expected && !cut_off) fail();
    }
    const unsigned flags = next_byte();
    skip(6);
    if ((flags & has_extra) != 0) {
      const unsigned low = next_byte();
      skip(low + 256 * next_byte());
    }
    for (const unsigned text : {has_name, has_comment}) {
      while ((flags & text) != 0 && next_byte() != 0) continue;
    }
    if ((flags & has_checksum) != 0) skip(2);
  }

  [[noreturn]] void fail() const {
    throw Error(fmt::format("its gzip data is damaged before byte {}; copy it again",
                            file_.position() - state_->avail_in));
  }

  SourceFile& file_;
  std::string zipped_;
  std::unique_ptr<inflate_state> state_ = std::make_unique_for_overwrite<inflate_state>();
};

}  // namespace

std::unique_ptr<Unzipper> gzip_unzipper(SourceFile& file) { return std::make_unique<GzipUnzipper>(file); }

}  // namespace perfvault
