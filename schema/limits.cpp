#include "schema/limits.hpp"

#include <fmt/core.h>

#include "schema/base/error.hpp"

namespace perfvault {

void Limit::refuse(std::uint64_t count) const {
  throw Error(fmt::format("{} {} are over perfvault's limit of {}; check that the file is not damaged", count,
                          what, most));
}

}  // namespace perfvault
