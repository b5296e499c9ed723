// The insides of one .metric-db or .hpctrace.
#pragma once

#include "importers/hpctoolkit/legacy_xml.hpp"
#include "importers/hpctoolkit/traces.hpp"

namespace perfvault::hpctoolkit {

/// Adds a thread's values of the columns that `group` measured.
void read_metric_db(std::string_view bytes, const Experiment& experiment, std::int64_t group,
                    ThreadCosts& costs);

struct TraceFile {
  std::string_view records;  // the whole ones
  RecordLayout layout;
  bool cut_off = false;
};

TraceFile open_hpctrace(std::string_view bytes, std::uint64_t ns_per_tick);

}  // namespace perfvault::hpctoolkit
