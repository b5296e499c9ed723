// Each thread's .metric-db and .hpctrace, as loose files or as hpcviewer merged them.
#pragma once

#include <functional>
#include <memory>

#include "importers/common/input.hpp"
#include "importers/hpctoolkit/database.hpp"
#include "importers/hpctoolkit/legacy_metrics.hpp"

namespace perfvault::hpctoolkit {

struct Part {
  std::string entry;  // the file that holds it
  RankAndThread owner;
  std::int64_t group = 0;  // of measurements
  std::string host;
  std::string process;                      // "HOST-PID-GEN"; a merged file has lost it
  std::shared_ptr<const FileBytes> merged;  // none for a loose file
  std::string_view bytes;                   // in `merged`

  /// Opens the part. An Error from `read` gains the part's name.
  /// Only the header of its bytes is loaded; take the rest through `FileBytes::read`.
  void visit(const Database& database,
             const std::function<void(const FileBytes&, std::string_view)>& read) const;
};

/// A merged file stands for all the loose ones of its kind and group, as in hpcviewer.
std::vector<Part> find_profile_parts(const Database& database, std::vector<Note>& notes);
std::vector<Part> find_trace_parts(const Database& database, std::vector<Note>& notes);

}  // namespace perfvault::hpctoolkit
