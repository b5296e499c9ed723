// From a path as people keep their runs, to the sources that the importers take.
#pragma once

#include <functional>

#include "importers/registry.hpp"
#include "schema/base/temporary.hpp"

namespace perfvault {

struct RunSearch {
  /// The files of a run from an archive are there only during this call.
  std::function<void(const Recognised&)> on_run;
  /// One sentence that names the path. The search goes on.
  std::function<void(const std::string&)> on_failure;
  std::function<void(const std::string&)> on_note;
  /// Must run `work`, which may take a while, with something to count its progress in.
  std::function<void(const std::string& path, const std::function<void(Progress*)>& work)> show_progress =
      [](const std::string&, const auto& work) { work(nullptr); };
  /// To unpack an archive in.
  std::function<std::shared_ptr<const TemporaryFolder>()> make_folder = [] {
    return std::make_shared<TemporaryFolder>();
  };
  /// The store, which is never opened: closing it would drop this process's lock on it.
  std::string store_path;
  std::span<const Importer* const> importers = all_importers();
  /// Otherwise the formats of last resort are tried only on a path that holds no other run.
  bool tries_all_formats = false;
};

/// The run that `path` is, or else the runs in the folder or archive that it is, at any depth and in the
/// order of their names. The importers are asked first, so a format that is itself a tar stays its
/// importer's.
void find_runs(const std::string& path, const RunSearch& search);

}  // namespace perfvault
