#pragma once

#include "importers/importer.hpp"

namespace perfvault::caliper {

extern const Importer cali_importer;
extern const Importer json_split_importer;

}  // namespace perfvault::caliper
