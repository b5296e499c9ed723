#pragma once

#include <memory>

#include "schema/base/temporary.hpp"

namespace perfvault {

/// A temporary folder that is also removed before Ctrl-C or `kill` ends the process.
std::shared_ptr<const TemporaryFolder> make_scratch_folder();

}  // namespace perfvault
