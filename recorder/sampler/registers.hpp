// The registers that unwinding needs. perf's order is not DWARF's.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace perfvault::recorder::registers {

#if defined(__x86_64__)
inline constexpr std::uint64_t perf_mask = 0xFF01FF;  // all but the flags and the segments
/// DWARF's number for each register of a sample.
inline constexpr std::array<std::size_t, 17> dwarf_numbers{0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                           8, 9, 10, 11, 12, 13, 14, 15};
inline constexpr std::size_t stack_pointer = 7, program_counter = 16;
inline constexpr std::uint64_t address_mask = UINT64_MAX;
inline constexpr std::string_view system_call = "\x0f\x05";  // the instruction
#elif defined(__aarch64__)
inline constexpr std::uint64_t perf_mask = (std::uint64_t{1} << 33) - 1;
inline constexpr std::array<std::size_t, 33> dwarf_numbers{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                           11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                           22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
inline constexpr std::size_t stack_pointer = 31, program_counter = 32;
inline constexpr std::uint64_t address_mask = (std::uint64_t{1} << 48) - 1;  // drops a pointer's signature
inline constexpr std::string_view system_call{"\x01\x00\x00\xd4", 4};
#else
inline constexpr std::uint64_t perf_mask = 0;  // sampling is refused
inline constexpr std::array<std::size_t, 1> dwarf_numbers{0};
inline constexpr std::size_t stack_pointer = 0, program_counter = 0;
inline constexpr std::uint64_t address_mask = 0;
inline constexpr std::string_view system_call;
#endif

/// By DWARF's number.
using Values = std::array<std::uint64_t, dwarf_numbers.size()>;

}  // namespace perfvault::recorder::registers
