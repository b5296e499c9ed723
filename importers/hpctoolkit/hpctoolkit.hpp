#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// Both generations of HPCToolkit database. It also claims what hpcprof has not finished, to refuse it.
extern const Importer hpctoolkit_importer;

}  // namespace perfvault
