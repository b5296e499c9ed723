#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// Paje text traces. It also claims StarPU's binary FxT files, to say how to convert them.
extern const Importer paje_importer;

}  // namespace perfvault
