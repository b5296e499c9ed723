#pragma once

#include "importers/importer.hpp"

namespace perfvault {

struct Recognised {
  const Importer* importer = nullptr;
  Source source;  // its path may be the folder around the file that was named
};

/// Tells a path's format by its content. Throws Error, naming the path, if no importer takes it.
Recognised recognise(const std::string& path);

/// Throws Error, naming the path.
Trial read_source(const Recognised& claim, const ImportOptions& options = {});

}  // namespace perfvault
