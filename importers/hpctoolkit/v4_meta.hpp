// meta.db: the names of everything, and the calling-context tree.
#pragma once

#include <optional>

#include "importers/hpctoolkit/profile.hpp"
#include "importers/hpctoolkit/v4_file.hpp"

namespace perfvault::hpctoolkit {

/// What a 16-bit id in profile.db or cct.db stands for.
struct Slot {
  MetricIndex metric = 0;
  bool inclusive = false;  // otherwise the cost within the frame, loops and lines included
};
using Slots = std::vector<std::optional<Slot>>;

struct MetricScopes {
  bool inclusive = false;
  bool within_frame = false;
};

/// Threads and summaries number their values differently.
struct Numbering {
  Slots slots;
  std::vector<MetricScopes> scopes;  // by metric
};

struct Meta {
  std::vector<std::string> id_kinds;
  Numbering values;
  Numbering sums;
  IdTable contexts;
};

/// Also fills the tree, declares the profile's metrics, and adds to the trial's metadata and notes.
Meta read_meta(const V4File& file, ContextTree& tree, Profile& profile, Trial& trial);

}  // namespace perfvault::hpctoolkit
