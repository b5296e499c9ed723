// experiment.xml: names, the calling-context tree, and values summed over threads.
#pragma once

#include "importers/common/progress.hpp"
#include "importers/hpctoolkit/legacy_metrics.hpp"
#include "importers/hpctoolkit/profile.hpp"

namespace perfvault::hpctoolkit {

struct Experiment {
  std::string hash;
  std::string version;
  std::string program;
  LegacyMetrics tables;
  std::vector<std::vector<Reading>> values;  // by XML column, in node order
  std::vector<std::uint32_t> rows{0};        // by node: its row in a metric-db
  std::uint64_t row_count = 1;
  std::vector<bool> statements{false};  // by node
  std::vector<IdTable::Entry> trace_ids;
  bool announces_trace = false;
  std::uint64_t ns_per_tick = 1000;
};

Experiment read_experiment(const std::string& path, Progress* progress, ContextTree& tree);

}  // namespace perfvault::hpctoolkit
