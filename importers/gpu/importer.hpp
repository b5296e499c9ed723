#pragma once

#include "importers/importer.hpp"

namespace perfvault {

extern const Importer nsys_importer;
extern const Importer chrome_importer;
extern const Importer rocprofv3_importer;

}  // namespace perfvault
