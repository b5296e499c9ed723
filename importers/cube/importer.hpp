#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// Cube 4 files, which hold Score-P's profiles and Scalasca's analyses.
extern const Importer cube_importer;

Trial read_cube(const std::string& path);

}  // namespace perfvault
