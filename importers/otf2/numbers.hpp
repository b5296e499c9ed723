// Numbers of seven bits a byte, for what an import sets aside or passes between its processes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "schema/base/error.hpp"

namespace perfvault::otf2 {

/// Keeps a difference of either sign short. It wraps around, so any two numbers have one.
template <class Number>
std::uint64_t step_from(Number& last, Number next) {
  const std::uint64_t step = static_cast<std::uint64_t>(next) - static_cast<std::uint64_t>(last);
  last = next;
  return step << 1 ^ (0 - (step >> 63));
}

class NumberWriter {
 public:
  template <class... Numbers>
  void put(Numbers... numbers) {
    char* out = room(sizeof...(numbers) * longest);
    ((out = write(out, static_cast<std::uint64_t>(numbers))), ...);
    size_ = static_cast<std::size_t>(out - buffer_.data());
  }
  void put_text(std::string_view text) {
    put(text.size());
    size_ += text.copy(room(text.size()), text.size());
  }

  std::string_view bytes() const { return {buffer_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  static constexpr std::size_t longest = 10;

  static char* write(char* out, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
    *out = static_cast<char>(number);
    return out + 1;
  }
  char* room(std::size_t size) {
    if (buffer_.size() - size_ < size) grow(size);
    return buffer_.data() + size_;
  }
  [[gnu::noinline]] void grow(std::size_t size) {
    buffer_.resize(std::max(buffer_.size() * 2, size_ + size));
  }

  std::string buffer_;
  std::size_t size_ = 0;
};

class NumberReader {
 public:
  explicit NumberReader(std::string_view bytes = {}) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  bool empty() const { return next_ == end_; }

  template <class Number = std::uint64_t>
  Number get() {
    if (next_ != end_ && (*next_ & 0x80) == 0)
      return static_cast<Number>(static_cast<unsigned char>(*next_++));
    return static_cast<Number>(get_long());
  }
  /// The reverse of `step_from`.
  template <class Number>
  Number get_after(Number& last) {
    const std::uint64_t step = get();
    return last = static_cast<Number>(static_cast<std::uint64_t>(last) + (step >> 1 ^ (0 - (step & 1))));
  }
  std::string_view get_text() {
    const std::uint64_t size = get();
    if (size > static_cast<std::uint64_t>(end_ - next_)) fail();
    next_ += size;
    return {next_ - size, size};
  }

 private:
  std::uint64_t get_long() {
    std::uint64_t number = 0;
    const char* next = next_;
    for (unsigned shift = 0; next != end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next++);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte >= 0x80) continue;
      next_ = next;
      return number;
    }
    fail();
  }
  [[noreturn]] static void fail() { throw Error("a record ends early"); }

  const char* next_;
  const char* end_;
};

}  // namespace perfvault::otf2
