// Steps from a frame to its caller's, by the call frame information that libdw has decoded.
#pragma once

#include <elfutils/libdw.h>

#include <span>

#include "recorder/sampler/registers.hpp"

namespace perfvault::recorder {

inline constexpr std::size_t largest_stack_copy = 32768;

/// The copy that a sample holds.
struct StackCopy {
  std::uint64_t start = 0;
  std::span<const char> bytes;
};

enum class Unwound : std::uint8_t {
  caller,       // the program counter is a return address
  interrupted,  // it is where a signal came
  outermost,
  failed,  // most often because the copy ends here
};

Unwound unwind_frame(Dwarf_Frame* frame, const StackCopy& stack, registers::Values& values);

}  // namespace perfvault::recorder
