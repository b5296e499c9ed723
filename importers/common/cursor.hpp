#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace perfvault {

/// A number at `bytes`, which need not be aligned. The caller has checked the bounds.
template <class Number, std::endian order>
Number load(const char* bytes) {
  if constexpr (order == std::endian::native || sizeof(Number) == 1) {
    Number value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  } else if constexpr (sizeof(Number) == 2) {
    return std::bit_cast<Number>(__builtin_bswap16(load<std::uint16_t, std::endian::native>(bytes)));
  } else if constexpr (sizeof(Number) == 4) {
    return std::bit_cast<Number>(__builtin_bswap32(load<std::uint32_t, std::endian::native>(bytes)));
  } else {
    return std::bit_cast<Number>(__builtin_bswap64(load<std::uint64_t, std::endian::native>(bytes)));
  }
}

/// Throws the Error for data that ends before `offset + wanted`.
[[noreturn]] void fail_past_end(std::uint64_t offset, std::uint64_t wanted, std::uint64_t size);

/// Reads binary data, checking every access against its end.
template <std::endian order>
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t position() const { return position_; }
  std::uint64_t remaining() const { return bytes_.size() - position_; }

  /// Another cursor over the same bytes, at `offset` from their start.
  Cursor at(std::uint64_t offset) const {
    if (offset > bytes_.size()) fail_past_end(offset, 0, bytes_.size());
    Cursor moved = *this;
    moved.position_ = offset;
    return moved;
  }

  /// `count` items of `stride` bytes, for a tight loop over `load`.
  std::string_view take(std::uint64_t count, std::uint64_t stride = 1) {
    std::uint64_t size = 0;
    if (__builtin_mul_overflow(count, stride, &size)) size = UINT64_MAX;
    if (size > remaining()) fail_past_end(position_, size, bytes_.size());
    position_ += size;
    return {bytes_.data() + position_ - size, size};
  }

  template <class Number>
  Number read() {
    return load<Number, order>(take(sizeof(Number)).data());
  }

  /// The number `offset` bytes ahead, without moving.
  template <class Number>
  Number field(std::uint64_t offset) const {
    return at(position_ + offset).template read<Number>();
  }

 private:
  std::string_view bytes_;
  std::uint64_t position_ = 0;
};

using BigEndianCursor = Cursor<std::endian::big>;
using LittleEndianCursor = Cursor<std::endian::little>;

}  // namespace perfvault
