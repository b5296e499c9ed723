#include "importers/common/inflater.hpp"

#include <isa-l/igzip_lib.h>

namespace perfvault {

Inflater::Inflater(std::function<std::string_view()> next_piece)
    : next_piece_(std::move(next_piece)), state_(std::make_unique_for_overwrite<inflate_state>()) {
  isal_inflate_init(state_.get());
}

Inflater::~Inflater() = default;

void Inflater::start(Wrapper wrapper) {
  isal_inflate_reset(state_.get());
  state_->crc_flag = wrapper == Wrapper::gzip ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB;
  status_ = Status::going_on;
  if (wrapper == Wrapper::gzip) skip_gzip_header();
}

std::size_t Inflater::read(std::span<char> buffer) {
  inflate_state& state = *state_;
  const auto room = static_cast<std::uint32_t>(buffer.size());
  state.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
  state.avail_out = room;
  while (state.avail_out > 0 && status_ == Status::going_on) {
    const bool has_input = peek().has_value();
    const std::uint32_t room_before = state.avail_out;
    if (isal_inflate(&state) != ISAL_DECOMP_OK) {
      status_ = Status::damaged;
    } else if (state.block_state == ISAL_BLOCK_FINISH) {
      status_ = Status::ended;
    } else if (!has_input && state.avail_out == room_before) {
      status_ = Status::cut_off;
    }
  }
  return room - state.avail_out;
}

std::optional<char> Inflater::peek() {
  if (state_->avail_in == 0) {
    const std::string_view piece = next_piece_();
    if (piece.empty()) return std::nullopt;
    state_->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(piece.data()));
    state_->avail_in = static_cast<std::uint32_t>(piece.size());
  }
  return static_cast<char>(*state_->next_in);
}

unsigned Inflater::take() {
  if (!peek()) {
    status_ = Status::cut_off;
    return 0;
  }
  --state_->avail_in;
  return *state_->next_in++;
}

std::size_t Inflater::bytes_unused() const { return state_->avail_in; }

/// RFC 1952, 2.3. ISA-L 2.30 loses its place in a header that lies across two pieces.
void Inflater::skip_gzip_header() {
  constexpr unsigned has_checksum = 2, has_extra = 4, has_name = 8, has_comment = 16;
  const auto skip = [&](unsigned count) {
    for (; count > 0; --count) take();
  };
  for (const unsigned expected : {0x1fU, 0x8bU, 8U}) {
    if (take() == expected) continue;
    if (status_ != Status::cut_off) status_ = Status::damaged;
    return;
  }
  const unsigned flags = take();
  skip(6);
  if ((flags & has_extra) != 0) {
    const unsigned low = take();
    skip(low + 256 * take());
  }
  for (const unsigned text : {has_name, has_comment}) {
    while ((flags & text) != 0 && take() != 0) continue;
  }
  if ((flags & has_checksum) != 0) skip(2);
}

}  // namespace perfvault
