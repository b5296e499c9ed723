#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// Folded stacks, as flame graph tools take them: "main;solve;flux 92".
extern const Importer folded_importer;

}  // namespace perfvault
