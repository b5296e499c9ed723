#include "importers/otf2/metric_records.hpp"

#include <otf2/otf2.h>

#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "schema/base/text.hpp"
#include "schema/rules/clocks.hpp"

namespace perfvault::otf2 {
namespace {

double value_of(Id type, std::uint64_t bits) {
  if (type == OTF2_TYPE_DOUBLE) return std::bit_cast<double>(bits);
  return type == OTF2_TYPE_INT64 ? static_cast<double>(static_cast<std::int64_t>(bits))
                                 : static_cast<double>(bits);
}

/// Integers are subtracted as such: a counter may be too large for a double to hold its last digits.
double rise_between(Id type, std::uint64_t before, std::uint64_t after) {
  if (type == OTF2_TYPE_DOUBLE) return value_of(type, after) - value_of(type, before);
  return value_of(OTF2_TYPE_INT64, after - before);
}

void set_unit(Metric& metric, const std::string& unit) {
  static const std::map<std::string, double, std::less<>> per_second{
      {"s", 1}, {"sec", 1}, {"seconds", 1}, {"ms", 1e3}, {"us", 1e6}, {"usec", 1e6}, {"ns", 1e9}};
  recognise_clock(metric);
  if (const auto found = per_second.find(unit); found != per_second.end()) {
    metric.unit = "s";
    metric.stored_per_unit = found->second;
    if (metric.clock == Clock::none) metric.clock = Clock::other;
  }
  if (unit == "b" || unit == "byte" || unit == "bytes") metric.unit = "B";
  if (metric.clock == Clock::wall) metric.clock = Clock::other;  // `time` stays the trace's own clock
}

}  // namespace

MetricIndex MetricRecords::counter(const Definitions::MetricMember& member) {
  const Definitions& all = recording_.definitions;
  Metric metric{.name = defined(all.strings, member.name, "string"),
                .description = all.text(member.description)};
  if (metric.name.empty() || lower_case(metric.name) == "time") metric.name += " (counter)";
  const std::vector<MetricValues>& known = recording_.builder.trial().metrics;
  for (MetricIndex at = 0; at < known.size(); ++at) {
    if (known[at].metric.name == metric.name) return at;
  }
  set_unit(metric, lower_case(all.text(member.unit)));
  return recording_.builder.add_metric(std::move(metric));
}

std::size_t MetricRecords::gauge(const Definitions::MetricMember& member) {
  Trial& trial = recording_.builder.trial();
  limits::threads.check(trial.gauges.size());
  trial.gauges.push_back({.name = defined(recording_.definitions.strings, member.name, "string"),
                          .owner = place_.thread == whole_trial
                                       ? fmt::format("rank {}", place_.rank)
                                       : recording_.layout.threads[place_.thread].name,
                          .thread = place_.thread,
                          .rank = place_.rank});
  recording_.gauges.emplace_back(recording_.tapes);
  return trial.gauges.size() - 1;
}

std::vector<MetricRecords::Series> MetricRecords::start_series(Id metric) {
  const Definitions& all = recording_.definitions;
  const auto instance = all.metric_instances.find(metric);
  const auto& metric_class = defined(
      all.metric_classes, instance == all.metric_instances.end() ? metric : instance->second, "metric");
  // Power readings claim to accumulate too, but they lie on a location of their own.
  const bool at_each_call =
      metric_class.occurrence == OTF2_METRIC_SYNCHRONOUS_STRICT && place_.thread != whole_trial;
  std::vector<Series> series;
  for (const Id id : metric_class.members) {
    const auto& member = defined(all.metric_members, id, "metric member");
    const bool is_counter = at_each_call && (member.mode == OTF2_METRIC_ACCUMULATED_START ||
                                             member.mode == OTF2_METRIC_ACCUMULATED_LAST);
    series.push_back({.is_counter = is_counter,
                      .looks_back = (member.mode & OTF2_METRIC_TIMING_MASK) == OTF2_METRIC_TIMING_LAST,
                      .index = is_counter ? counter(member) : gauge(member),
                      .scale = member.scale});
  }
  return series;
}

void MetricRecords::read(Tick time, EventIndex running, NumberReader& fields) {
  const Id metric = fields.get();
  auto found = series_.find(metric);
  if (found == series_.end()) found = series_.emplace(metric, start_series(metric)).first;
  if (fields.get() != found->second.size())
    throw Damage(fmt::format("a record of metric {} does not have a value for each member", metric));

  for (Series& series : found->second) {
    const Id type = fields.get();
    const std::uint64_t bits = fields.get();
    const double value = value_of(type, bits) * series.scale;
    if (!series.is_counter) {
      const Tick from = series.looks_back && series.last_bits ? series.last_time : time;
      recording_.gauges[series.index].add(
          step_from(series.last_written, from),
          std::bit_cast<std::uint64_t>(std::isfinite(value) ? value : unknown));
    } else if (series.last_bits && running != no_event) {
      const double rise =
          series.looks_back ? value : rise_between(type, *series.last_bits, bits) * series.scale;
      if (!(std::abs(rise) < 1e100)) throw Damage(fmt::format("metric {} rises by {}", metric, rise));
      recording_.builder.charge(running, static_cast<MetricIndex>(series.index), rise);
    }
    series.last_bits = bits;
    series.last_time = time;
  }
}

void MetricRecords::finish() {
  for (const auto& [metric, members] : series_) {
    for (const Series& series : members) {
      if (!series.is_counter) recording_.gauges[series.index].shrink();
    }
  }
}

}  // namespace perfvault::otf2
