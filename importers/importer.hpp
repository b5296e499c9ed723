#pragma once

#include "importers/common/progress.hpp"
#include "importers/table/options.hpp"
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
  std::optional<double> sample_period_s;  // of folded stacks
  TableOptions table;
  bool is_for_packing = false;  // nothing else will look at its cells, so they may be folded
};

/// One of the runs in a source, with what the source calls it.
struct NamedRun {
  Trial trial;
  std::string name;        // if empty, it is named after the source
  std::size_t number = 1;  // its place in the source
  std::map<std::string, std::string> tags;
};

struct NamedRuns {
  std::vector<NamedRun> runs;
  std::vector<std::string> notes;  // on the source as a whole
};

struct Importer {
  std::string_view description;  // "TAU packed profiles (.ppk)"
  /// Whether the source is this format's, even one that `read` will refuse with advice. If the source is
  /// one file of a trial that fills a folder, it sets `source.path` to that folder and `is_folder`. An
  /// archive is unpacked only if no importer claims it.
  bool (*claim)(Source& source);
  /// Throws Error with the place and what to do. Columns may be left unsorted.
  Trial (*read)(const Source& source, const ImportOptions& options) = nullptr;
  /// In place of `read`, for a format that holds many runs.
  NamedRuns (*read_runs)(const Source& source, const ImportOptions& options) = nullptr;
  /// The format has no signature, so a stray file beside other runs is not taken for it.
  bool is_last_resort = false;
  /// Given a file, it reads no other and starts no process. So several small ones may be read at once.
  bool reads_side_by_side = false;
};

}  // namespace perfvault
