#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// OTF2 archives, and the experiment folders of Score-P and EZTrace that hold one. A build without the OTF2
/// library claims them too, to say what it lacks.
extern const Importer otf2_importer;

}  // namespace perfvault
