// A counter that is read at each enter and leave becomes a metric. Any other reading is a gauge's.
#pragma once

#include "importers/otf2/recording.hpp"

namespace perfvault::otf2 {

/// Reads one location's Metric records.
class MetricRecords {
 public:
  MetricRecords(Recording& recording, const Place& place) : recording_(recording), place_(place) {}

  /// `running` is the path that has run since the last enter or leave, or `no_event`.
  void read(Tick time, EventIndex running, NumberReader& fields);
  void finish();

 private:
  /// One member of a metric class.
  struct Series {
    bool is_counter = false;
    bool looks_back = false;  // a value is about the time since the last one
    std::size_t index = 0;    // of the trial's metric or gauge
    double scale = 1;
    std::optional<std::uint64_t> last_bits;
    Tick last_time = 0;
    Tick last_written = 0;
  };

  std::vector<Series> start_series(Id metric);
  MetricIndex counter(const Definitions::MetricMember& member);
  std::size_t gauge(const Definitions::MetricMember& member);

  Recording& recording_;
  Place place_;
  std::map<Id, std::vector<Series>> series_;  // by metric
};

}  // namespace perfvault::otf2
