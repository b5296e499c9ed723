#pragma once

#include "importers/common/progress.hpp"
#include "schema/trial.hpp"

namespace perfvault {

/// What the user pointed at, with enough of it to tell the format.
struct Source {
  std::string path;
  bool is_folder = false;
  std::string prefix;                // of a file: its first unzipped bytes
  std::string folder;                // the folder itself, or the one that holds the file
  std::vector<std::string> entries;  // of a folder: the names in it, sorted
};

struct ImportOptions {
  std::optional<double> seconds_per_time_unit;  // for formats that do not record it
  Progress* progress = nullptr;
};

struct Importer {
  std::string_view description;  // "TAU packed profiles (.ppk)"
  /// Whether the source is this format's, even one that `read` will refuse with advice. If the source is
  /// one file of a trial that fills a folder, it sets `source.path` to that folder and `is_folder`. An
  /// archive is unpacked only if no importer claims it.
  bool (*claim)(Source& source);
  /// Throws Error with the place and what to do. Columns may be left unsorted.
  Trial (*read)(const Source& source, const ImportOptions& options);
};

}  // namespace perfvault
