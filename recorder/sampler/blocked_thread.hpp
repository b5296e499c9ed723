// The stack of a thread that sleeps in the kernel, where no sample reaches it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "recorder/sampler/registers.hpp"

namespace perfvault::recorder {

struct BlockedThread {
  registers::Values values;  // only the stack pointer and the program counter are known
  std::vector<char> stack;
};

/// Reads /proc, and never stops the thread. Nothing if it has woken, or if the kernel does not let this
/// process see its memory.
std::optional<BlockedThread> read_blocked_thread(pid_t thread);

}  // namespace perfvault::recorder
