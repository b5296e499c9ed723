#include "importers/common/cursor.hpp"

#include <fmt/core.h>

#include "schema/base/error.hpp"

namespace perfvault {

void fail_past_end(std::uint64_t offset, std::uint64_t wanted, std::uint64_t size) {
  throw Error(
      fmt::format("cut off or damaged: it ends at byte {}, but needs {} bytes at byte {}; copy it again",
                  size, wanted, offset));
}

}  // namespace perfvault
