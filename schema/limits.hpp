// Limits far above real use, so that a damaged file is refused before it takes the machine's memory.
#pragma once

#include <cstdint>
#include <string_view>

namespace perfvault {

struct Limit {
  std::uint64_t most;
  std::string_view what;

  /// Throws Error if `count` is over the limit.
  void check(std::uint64_t count) const {
    if (count > most) refuse(count);
  }
  [[noreturn]] void refuse(std::uint64_t count) const;
};

namespace limits {
inline constexpr Limit threads{1U << 24, "threads"};
inline constexpr Limit events{1U << 26, "events"};
inline constexpr Limit metrics{1U << 16, "metrics"};
inline constexpr Limit nesting{1'000'000, "levels of nesting"};
inline constexpr Limit line_bytes{1U << 24, "bytes in one line or name"};
inline constexpr Limit block_bytes{1U << 30, "bytes in one block"};
inline constexpr Limit unzipped_bytes{std::uint64_t{1} << 40, "unzipped bytes"};
/// Applies once a file has unzipped to `unzip_allowance` bytes.
inline constexpr Limit unzip_ratio{200, "unzipped bytes for each zipped one"};
inline constexpr std::uint64_t unzip_allowance = 128U << 20;
}  // namespace limits

}  // namespace perfvault
