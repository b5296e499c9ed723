// Legacy databases: experiment.xml, with each thread's values and trace where hpcprof kept them.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "importers/hpctoolkit/legacy_binary.hpp"
#include "importers/hpctoolkit/legacy_parts.hpp"
#include "importers/hpctoolkit/threads.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault::hpctoolkit {
namespace {

constexpr std::int64_t first_gpu_thread = 500;

bool stops_in_sleep(const Metric& metric) {
  const std::string name = lower_case(metric.name);
  return metric.clock == Clock::cpu || name == "cycles" || name == "perf::cycles" || name == "papi_tot_cyc";
}

/// Joins what different files hold of one thread. Rank and thread repeat after a fork: then the process in
/// the files' names decides, or else their order.
class ThreadMatcher {
 public:
  /// `series` tells apart the kinds of data of which a thread has one each.
  std::size_t join(RankAndThread owner, const std::string& process, std::int64_t series,
                   const std::string& host) {
    const std::size_t repeat = repeats_[{owner.rank, owner.thread, process, series}]++;
    const auto [found, is_new] =
        members_.try_emplace({owner.rank, owner.thread, process, repeat}, threads.size());
    if (is_new) {
      const ThreadKind kind = owner.thread >= first_gpu_thread ? ThreadKind::gpu : ThreadKind::cpu;
      threads.push_back({.rank = owner.rank, .thread = owner.thread, .kind = kind});
    }
    if (!host.empty()) threads[found->second].host = host;
    return found->second;
  }

  std::vector<Thread> threads;

 private:
  using Key = std::tuple<std::int64_t, std::int64_t, std::string, std::int64_t>;
  std::map<Key, std::size_t> repeats_;
  std::map<Key, std::size_t> members_;
};

/// A part or an XML column, and the thread that it belongs to.
struct Share {
  std::size_t thread;
  std::size_t source;
};

class LegacyReader {
 public:
  explicit LegacyReader(const Database& database) : database_(database) {}

  Trial read(const std::string& xml) {
    trial_.format = "hpctoolkit-legacy";
    reading(xml, [&] { experiment_ = read_experiment(database_.path(xml), database_.progress, tree_); });
    hashes_ = experiment_.hash;
    trial_.metadata = {{"program", experiment_.program}, {"database_version", experiment_.version}};
    for (const Metric& metric : experiment_.tables.metrics) profile_.add_metric(metric);
    profile_parts_ = find_profile_parts(database_, trial_.notes);
    trace_parts_ = find_trace_parts(database_, trial_.notes);

    find_threads();
    read_profile_parts();
    read_thread_columns();
    read_sum_columns();
    note_what_is_missing();
    profile_.release(trial_);
    if (!traces_.empty()) read_traces(xml);
    complete_profile(trial_);
    trial_.content_hash = hash_bytes(hashes_);
    return std::move(trial_);
  }

 private:
  void find_threads() {
    const LegacyMetrics& tables = experiment_.tables;
    const bool grouped = std::any_of(tables.db_columns.begin(), tables.db_columns.end(),
                                     [&](const DbColumn& column) { return column.group > 1; });
    const auto is_loose = [](const Part& part) { return !part.merged; };
    const auto of_a_thread = [](const XmlColumn& column) { return column.thread.has_value(); };
    const bool by_process = !grouped && std::all_of(profile_parts_.begin(), profile_parts_.end(), is_loose) &&
                            std::all_of(trace_parts_.begin(), trace_parts_.end(), is_loose) &&
                            std::none_of(tables.xml_columns.begin(), tables.xml_columns.end(), of_a_thread);
    constexpr std::int64_t trace_series = -1;
    ThreadMatcher matcher;
    const auto enrol = [&](const Part& part, std::int64_t series) {
      return matcher.join(part.owner, by_process ? part.process : "", series, part.host);
    };
    for (std::size_t index = 0; index < profile_parts_.size(); ++index) {
      profiles_.push_back({enrol(profile_parts_[index], grouped ? profile_parts_[index].group : 0), index});
    }
    for (std::size_t index = 0; index < tables.xml_columns.size(); ++index) {
      const XmlColumn& column = tables.xml_columns[index];
      if (column.thread)
        columns_.push_back({matcher.join(*column.thread, "", trace_series - 1 - column.metric, ""), index});
    }
    profiled_threads_ = matcher.threads.size();
    for (std::size_t index = 0; index < trace_parts_.size(); ++index) {
      traces_.push_back({enrol(trace_parts_[index], trace_series), index});
    }

    const std::vector<ThreadIndex> places = place_threads(std::move(matcher.threads), trial_);
    for (std::vector<Share>* shares : {&profiles_, &columns_, &traces_}) {
      for (Share& share : *shares) share.thread = places[share.thread];
      std::stable_sort(shares->begin(), shares->end(),
                       [](const Share& one, const Share& other) { return one.thread < other.thread; });
    }
  }

  void read_profile_parts() {
    std::vector<std::string> hashes(profiles_.size());
    profile_.add_threads(profiles_.size(), [&](std::size_t index, ThreadCosts& costs) {
      const Part& part = profile_parts_[profiles_[index].source];
      costs.thread = static_cast<ThreadIndex>(profiles_[index].thread);
      part.visit(database_, [&](const FileBytes& file, std::string_view place) {
        std::string buffer;
        const std::string_view bytes = file.read(place, buffer);
        read_metric_db(bytes, experiment_, part.group, costs);
        hashes[index] = trial_.threads[costs.thread].name + hash_bytes(bytes);
        file.expect_unchanged();
        database_.advance(bytes.size());
      });
    });
    hashes_ += join(hashes, ",");
  }

  void add_column(std::size_t column, ThreadCosts& costs) const {
    costs.add(experiment_.tables.xml_columns[column].metric, experiment_.values[column], six_digit_rounding);
  }

  /// The XML's values have six digits, so they serve only for metrics that the metric-db files lack.
  void read_thread_columns() {
    std::erase_if(columns_, [&](const Share& share) {
      return profile_.has_values(experiment_.tables.xml_columns[share.source].metric);
    });
    profile_.add_threads(columns_.size(), [&](std::size_t index, ThreadCosts& costs) {
      costs.thread = static_cast<ThreadIndex>(columns_[index].thread);
      add_column(columns_[index].source, costs);
    });
  }

  void read_sum_columns() {
    std::vector<std::size_t> wanted;
    for (std::size_t index = 0; index < experiment_.values.size(); ++index) {
      const XmlColumn& column = experiment_.tables.xml_columns[index];
      Metric& metric = profile_.metric(column.metric);
      if (column.thread || experiment_.values[index].empty() || metric.sums_only) continue;
      if (profile_.has_values(column.metric)) {
        compare_with_sum(column.metric, experiment_.values[index].front());
      } else {
        metric.sums_only = true;
        summed_.push_back(metric.name);
        wanted.push_back(index);
      }
    }
    profile_.add_threads(wanted.size(),
                         [&](std::size_t index, ThreadCosts& costs) { add_column(wanted[index], costs); });
  }

  void compare_with_sum(MetricIndex metric, const Reading& sum) {
    const double share = profile_.total(metric) / sum.inclusive;
    if (sum.node != root_node || !std::isfinite(share) || std::abs(share - 1) <= 2 * six_digit_rounding)
      return;
    warn(fmt::format(
        "The threads hold {:.3f}% of the total of '{}' in the XML, so some of their files are {}.",
        100 * share, profile_.metric(metric).name, share < 1 ? "missing" : "there twice, or foreign"));
  }

  void note_what_is_missing() {
    if (!summed_.empty() && profile_parts_.empty()) {
      inform(
          "There is no .metric-db or .mdb file, so the values are sums over threads, to six digits, and "
          "analyses of balance are not available on them. 'hpcprof --metric-db yes' keeps each thread's.");
    } else if (!summed_.empty()) {
      warn(fmt::format("No thread's file has a value of {}, so the XML's sums over threads were kept.",
                       join(summed_, ", ")));
    }
    if (experiment_.announces_trace && traces_.empty()) {
      inform("The XML announces a trace, but there is no .hpctrace or experiment.mt file.");
    }
    if (profiled_threads_ > 0 && profiled_threads_ < trial_.threads.size()) {
      warn(fmt::format("The profile is missing for {} with a trace, which statistics count as 0.",
                       counted(trial_.threads.size() - profiled_threads_, "thread")));
    }
    if (!experiment_.tables.formulas.empty()) {
      inform(fmt::format("Left out the metrics that hpcviewer computes by formula: {}.",
                         join(experiment_.tables.formulas, ", ")));
    }
  }

  /// The usual time between records, if they are the samples of a clock that stops while a thread sleeps.
  /// With a GPU they are launches too, which come at any rate. A trace with `<no activity>` marks its own
  /// gaps.
  std::optional<std::int64_t> cpu_sampling_period() const {
    constexpr std::size_t enough_intervals = 500;
    constexpr std::size_t fewest_intervals = 10;
    if (trial_.metrics.empty() || !stops_in_sleep(trial_.metrics.front().metric) ||
        std::ranges::count(trial_.threads, ThreadKind::gpu, &Thread::kind) > 0 ||
        std::ranges::count(trial_.events, std::string_view("<no activity>"), &Event::name) > 0) {
      return std::nullopt;
    }
    std::vector<std::int64_t> intervals_ns;
    for (std::size_t index = 0; index < traces_.size() && intervals_ns.size() < enough_intervals; ++index) {
      trace_parts_[traces_[index].source].visit(database_, [&](const FileBytes&, std::string_view bytes) {
        const TraceFile trace = open_hpctrace(bytes, experiment_.ns_per_tick);
        sample_intervals(trace.records, trace.layout, intervals_ns);
      });
    }
    if (intervals_ns.size() < fewest_intervals) return std::nullopt;
    std::ranges::sort(intervals_ns);
    return intervals_ns[intervals_ns.size() / 2];
  }

  void read_traces(const std::string& xml) {
    IdTable ids;
    reading(xml, [&] { ids = IdTable(experiment_.trace_ids); });
    Traces traces(trial_, database_, tree_, ids);
    if (const auto period_ns = cpu_sampling_period()) traces.mark_gaps(*period_ns);
    std::atomic<std::size_t> cut_off = 0;
    parallel_for(traces_.size(), [&](std::size_t index) {
      trace_parts_[traces_[index].source].visit(
          database_, [&](const FileBytes& file, std::string_view bytes) {
            const TraceFile trace = open_hpctrace(bytes, experiment_.ns_per_tick);
            traces.read(static_cast<ThreadIndex>(traces_[index].thread), file, trace.records, trace.layout);
            database_.advance(bytes.size() - trace.records.size());
            if (trace.cut_off) ++cut_off;
          });
    });
    if (cut_off > 0) {
      warn(fmt::format("The trace of {} is cut off; its whole records were kept.",
                       counted(cut_off, "thread")));
    }
    hashes_ += traces.finish();
  }

  void inform(std::string message) { trial_.notes.push_back({Severity::info, std::move(message)}); }
  void warn(std::string message) { trial_.notes.push_back({Severity::warning, std::move(message)}); }

  const Database& database_;
  Trial trial_;
  ContextTree tree_;
  Profile profile_{tree_};
  Experiment experiment_;
  std::vector<Part> profile_parts_;
  std::vector<Part> trace_parts_;
  std::vector<Share> profiles_;  // of `profile_parts_`
  std::vector<Share> columns_;   // of the XML
  std::vector<Share> traces_;    // of `trace_parts_`
  std::size_t profiled_threads_ = 0;
  std::vector<std::string> summed_;  // the metrics that have sums only
  std::string hashes_;
};

}  // namespace

Trial read_legacy(const Database& database, const std::string& xml) {
  return LegacyReader(database).read(xml);
}

}  // namespace perfvault::hpctoolkit
