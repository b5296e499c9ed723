#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// The text that `perf script` prints: a file, or a folder with a file a rank.
extern const Importer perf_importer;

}  // namespace perfvault
