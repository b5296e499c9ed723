#include "recorder/sampler/blocked_thread.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "recorder/proc_files.hpp"
#include "recorder/sampler/unwind.hpp"

namespace perfvault::recorder {

std::optional<BlockedThread> read_blocked_thread(pid_t thread) {
  // "running", or the call's number and arguments, and then "0xSTACK 0xPROGRAM".
  const std::string path = fmt::format("/proc/{}/syscall", thread);
  const std::string call = proc_file(path);
  const std::size_t last = call.rfind(' ');
  if (last == std::string::npos) return std::nullopt;

  BlockedThread blocked{.stack = std::vector<char>(largest_stack_copy)};
  blocked.values.fill(1);  // no address, so a frame that needs such a register ends the stack as truncated
  blocked.values[registers::program_counter] = std::strtoull(&call[last], nullptr, 16);
  const std::uint64_t stack = std::strtoull(&call[call.rfind(' ', last - 1) + 1], nullptr, 16);
  blocked.values[registers::stack_pointer] = stack;

  const int memory = open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDONLY);
  if (memory < 0) return std::nullopt;
  const ssize_t size = pread(memory, blocked.stack.data(), blocked.stack.size(), static_cast<off_t>(stack));
  close(memory);
  if (size <= 0 || proc_file(path) != call) return std::nullopt;
  blocked.stack.resize(static_cast<std::size_t>(size));
  return blocked;
}

}  // namespace perfvault::recorder
