#pragma once

#include <atomic>
#include <cstdint>

namespace perfvault {

/// Bytes on disk to read, and read so far. Importers add to both, from any thread; a display polls them.
struct Progress {
  std::atomic<std::uint64_t> total = 0;
  std::atomic<std::uint64_t> done = 0;
};

}  // namespace perfvault
