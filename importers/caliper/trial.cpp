// From a file's sums to a trial: its threads or ranks, its metrics and its call tree.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "importers/caliper/records.hpp"
#include "importers/caliper/spreads.hpp"
#include "importers/common/derive_regions.hpp"
#include "importers/common/event_catalog.hpp"
#include "importers/common/input.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::caliper {
namespace {

/// One thing that was measured. A file may have it in either form, or in both.
struct Quantity {
  const Series* exclusive = nullptr;
  const Series* inclusive = nullptr;

  const Series& source() const { return exclusive != nullptr ? *exclusive : *inclusive; }
  std::vector<const Series*> forms() const {
    std::vector<const Series*> found{inclusive, exclusive};
    std::erase(found, nullptr);
    return found;
  }
};

class TrialFiller {
 public:
  TrialFiller(Trial& trial, const Records& records, const ImportOptions& options)
      : trial_(trial),
        records_(records),
        options_(options),
        catalog_(trial.events),
        events_(records.paths().size(), no_event) {}

  void fill() {
    trial_.call_tree = CallTree::complete;
    find_quantities();
    read_globals();
    find_threads();
    for (const auto& [key, quantity] : quantities_) add_values(key.first, quantity);
    if (trial_.metrics.empty()) {
      throw Error(
          "its records hold no sum of times or counts; record a profile with CALI_CONFIG=spot or "
          "CALI_CONFIG=hatchet-region-profile");
    }
    count_calls_made();
    derive_regions(trial_);
    if (is_over_ranks_) describe_ranks();
    note_what_is_left_out();
  }

 private:
  void note(Severity severity, std::string message) {
    trial_.notes.push_back({severity, std::move(message)});
  }

  bool has_attribute(const std::function<bool(const Attribute&)>& test) const {
    return std::ranges::any_of(records_.series(), test, &Series::attribute);
  }

  void find_quantities() {
    const bool is_sampled = has_attribute([](const Attribute& attribute) {
      return attribute.role == Role::stack || attribute.base == "cali.sampler.pc";
    });
    for (const Series& series : records_.series()) {
      const Attribute& attribute = series.attribute;
      if (series.tallies.empty() || attribute.role == Role::over_ranks) continue;
      if (attribute.role == Role::snapshots && !is_sampled) continue;
      Quantity& quantity = quantities_[{attribute.role, attribute.role == Role::count ? attribute.base : ""}];
      const Series*& form = attribute.is_inclusive ? quantity.inclusive : quantity.exclusive;
      // Of two times, the one that a query named is the one that it was for.
      if (form == nullptr || form->attribute.is_hidden ||
          (form->attribute.alias.empty() && !attribute.alias.empty()))
        form = &series;
    }
  }

  std::optional<std::int64_t> global_count(const std::string& key, double least, double most) const {
    const auto found = records_.globals.find(key);
    const double count = found != records_.globals.end() ? number_in(found->second) : unknown;
    if (!(count >= least && count <= most)) return std::nullopt;
    return static_cast<std::int64_t>(count);
  }

  void read_globals() {
    for (const auto& [key, value] : records_.globals)
      trial_.metadata.push_back({valid_utf8(key), valid_utf8(value)});
    if (const auto seconds = global_count("launchdate", 1, 1e11)) trial_.started_us = *seconds * 1'000'000;
    job_size_ = global_count("mpi.world.size", 1, most_ranks);
    if (!job_size_) job_size_ = global_count("jobsize", 1, most_ranks);
  }

  void find_threads() {
    const auto& threads = records_.threads();
    const bool names_ranks = !threads.empty() && threads.rbegin()->first >= 0;
    const auto own_rank = global_count("mpi.rank", 0, most_ranks);
    const auto time = quantities_.find({Role::time, ""});
    const bool is_summary = time != quantities_.end() && time->second.exclusive == nullptr &&
                            time->second.source().attribute.base.find("inclusive") == std::string::npos;
    is_over_ranks_ =
        !names_ranks && (is_summary || records_.globals.contains("spot.format.version") ||
                         has_attribute([](const Attribute& any) { return any.role == Role::over_ranks; }));
    if (is_over_ranks_) {
      trial_.ranks = std::max(job_size_, ranks_in_means(records_));
      return;
    }

    // What was measured before MPI_Init names no rank. It is that of the file's only rank, if there is one.
    const auto first_named = threads.lower_bound({0, 0});
    if (!names_ranks) {
      unnamed_rank_ = static_cast<std::int32_t>(own_rank.value_or(0));
    } else if (first_named->first == threads.rbegin()->first) {
      unnamed_rank_ = first_named->first;
    } else if (first_named != threads.begin()) {
      note(Severity::warning, "Some records name no rank, as those before MPI_Init do, and are left out.");
    }
    std::map<std::int32_t, std::size_t> team_sizes;
    for (const auto& [rank, thread] : threads) {
      const std::int32_t own = rank >= 0 ? rank : unnamed_rank_;
      if (own >= 0 && threads_.try_emplace({own, thread}).second) ++team_sizes[own];
    }
    for (auto& [key, index] : threads_) {
      const auto [rank, thread] = key;
      index = static_cast<ThreadIndex>(trial_.threads.size());
      trial_.threads.push_back({.name = team_sizes[rank] > 1 ? fmt::format("rank {} thread {}", rank, thread)
                                                             : fmt::format("rank {}", rank),
                                .rank = rank,
                                .thread = thread});
    }
    if (job_size_ && *job_size_ > std::ssize(team_sizes)) {
      const std::string job = counted(static_cast<std::size_t>(*job_size_), "rank");
      note(Severity::warning,
           names_ranks || own_rank
               ? fmt::format("The file has {} of the job's {}.", team_sizes.size(), job)
               : fmt::format("The job had {}, but the records name no rank, so they count as a single one.",
                             job));
    }
  }

  std::optional<ThreadIndex> thread_of(const Place& place) const {
    if (is_over_ranks_) return whole_trial;
    const auto found = threads_.find({place.rank >= 0 ? place.rank : unnamed_rank_, place.thread});
    return found != threads_.end() ? std::optional(found->second) : std::nullopt;
  }

  EventIndex event_of(PathIndex path) {
    if (path == no_path) return catalog_.frame(no_event, catalog_.region("<outside regions>"));
    std::vector<PathIndex> unmade;
    for (PathIndex at = path; at != no_path && events_[at] == no_event; at = records_.paths()[at].parent)
      unmade.push_back(at);
    for (; !unmade.empty(); unmade.pop_back()) {
      const PathStep& step = records_.paths()[unmade.back()];
      events_[unmade.back()] = catalog_.frame(events_[step.parent], region_of(step.name));
    }
    return events_[path];
  }

  EventIndex region_of(NameIndex name) {
    const auto [entry, is_new] = regions_.try_emplace(name);
    if (is_new) entry->second = catalog_.region(records_.name(name));
    return entry->second;
  }

  /// Caliper's early versions wrote microseconds, later ones seconds, and neither says which.
  double guess_ticks_per_second(const Series& series) {
    if (guessed_ticks_ > 0) return guessed_ticks_;
    if (const auto given = options_.seconds_per_time_unit) {
      trial_.content_hash = hash_bytes(fmt::format("{} {}", trial_.content_hash, *given));
      return guessed_ticks_ = 1 / *given;
    }
    note(Severity::info,
         fmt::format("The file names no unit of time. {}; --time-unit gives another.",
                     series.has_fractions ? "Its times have fractions, so they are taken for seconds"
                                          : "Its times are all whole, so they are taken for microseconds"));
    return guessed_ticks_ = series.has_fractions ? 1 : 1e6;
  }

  double stored_per_unit(const Series& series) {
    if (const auto ticks = ticks_per_second(series.attribute); ticks && is_time(series)) return *ticks;
    return is_time(series) ? guess_ticks_per_second(series) : 1;
  }

  static bool is_time(const Series& series) {
    const Attribute& attribute = series.attribute;
    return attribute.role == Role::time || attribute.role == Role::gpu_time ||
           (attribute.role == Role::count && attribute.unit.ends_with("sec"));
  }

  Metric metric_of(const Series& series) {
    const Attribute& attribute = series.attribute;
    Metric metric{.name = attribute.base.starts_with("papi.") ? attribute.base.substr(5) : attribute.base,
                  .stored_per_unit = stored_per_unit(series),
                  .sums_only = is_over_ranks_};
    if (is_time(series)) {
      metric.unit = "s";
      metric.clock = attribute.role == Role::time ? Clock::wall : Clock::other;
    } else if (const std::string unit = lower_case(attribute.unit); unit == "byte" || unit == "bytes") {
      metric.unit = "B";
    }
    if (attribute.role == Role::time) metric.name = "time";
    if (attribute.role == Role::gpu_time) metric.name = "gpu_time";
    if (attribute.role == Role::snapshots) metric.name = "samples";
    return metric;
  }

  /// A path's sum less its children's. A path without a record has only what they have.
  std::map<Place, Tally> exclusive_of(const Series& inclusive) {
    std::map<Place, Tally> own = inclusive.tallies;
    std::map<Place, double> below;
    double total = 0, missing = 0;
    // Children come after their parents, and a parent added on the way is still to be met.
    for (auto entry = own.end(); entry != own.begin();) {
      auto& [place, tally] = *--entry;
      const double children = below[place], whole = std::max(tally.sum, children);
      if (tally.records > 0) missing += whole - tally.sum;
      tally.sum = whole - children;
      total += tally.sum;
      Place parent = place;
      parent.path = records_.paths()[place.path].parent;
      if (parent.path == no_path) continue;
      below[parent] += whole;
      own.try_emplace(parent);
    }
    constexpr double beyond_rounding = 0.01;
    if (missing > beyond_rounding * total) {
      note(Severity::warning,
           fmt::format("In {}, some regions have less than the regions inside them, by {:.0f}% of the total. "
                       "They are given the sum of those.",
                       inclusive.attribute.name, 100 * missing / total));
    }
    return own;
  }

  Cells cells_of(const Series& series) {
    const auto derived = series.attribute.is_inclusive ? exclusive_of(series) : std::map<Place, Tally>{};
    Cells cells;
    for (const auto& [place, tally] : series.attribute.is_inclusive ? derived : series.tallies) {
      const auto thread = thread_of(place);
      if (!thread) continue;
      EventIndex event = event_of(place.path);
      if (series.attribute.role == Role::gpu_time && place.gpu_work != no_name)
        event = catalog_.frame(event, region_of(place.gpu_work));
      cells[event].add(*thread, tally.sum, 0);
    }
    return cells;
  }

  void add_values(Role role, const Quantity& quantity) {
    Cells cells = cells_of(quantity.source());
    if (role == Role::calls) {
      trial_.calls = std::move(cells);
      return;
    }
    derive_inclusive_paths(trial_, cells);
    trial_.metrics.push_back({.metric = metric_of(quantity.source()), .cells = std::move(cells)});
    sources_.push_back(&quantity);
  }

  void count_calls_made() {
    for (auto& entry : trial_.calls) sort_and_merge(entry.second);
    Cells made;
    for (const auto& [event, column] : trial_.calls) {
      const EventIndex parent = trial_.events[event].parent;
      for (std::size_t cell = 0; parent != no_event && cell < column.size(); ++cell)
        made[parent].add(column.threads[cell], 0, column.exclusive[cell]);
    }
    for (const auto& [event, column] : made) {
      Column& own = trial_.calls[event];
      for (std::size_t cell = 0; cell < column.size(); ++cell)
        own.add(column.threads[cell], 0, column.inclusive[cell]);
      sort_and_merge(own);
    }
  }

  void describe_ranks() {
    for (std::size_t at = 0; at < sources_.size(); ++at) {
      MetricValues& values = trial_.metrics[at];
      add_spreads(
          trial_, values, records_, sources_[at]->forms(),
          [&](const Series& form) { return values.metric.stored_per_unit / stored_per_unit(form); },
          [&](const Place& place) { return event_of(place.path); });
      if (values.metric.clock == Clock::wall) set_run_time(trial_, values);
    }
  }

  void note_what_is_left_out() {
    if (records_.left_out() > 0) {
      note(Severity::info, fmt::format("Left out {} of a time series, whose time the profile has too.",
                                       counted(records_.left_out(), "record")));
    }
    if (has_attribute([](const Attribute& attribute) { return attribute.name.starts_with("event.end#"); }))
      note(Severity::info,
           "The events of this trace are added up to a profile, and their order is not kept.");
    std::set<std::string_view> summed;
    for (const Series& series : records_.series()) {
      if (series.attribute.is_measured()) summed.insert(series.attribute.base);
    }
    std::set<std::string> levels;
    for (const Series& series : records_.series()) {
      const Attribute& attribute = series.attribute;
      if (attribute.role == Role::level && series.is_used && !summed.contains(attribute.base))
        levels.insert(attribute.base);
    }
    if (!levels.empty())
      note(Severity::info,
           "Left out what does not add up: " + join({levels.begin(), levels.end()}, ", ") + ".");
  }

  static constexpr auto most_ranks = static_cast<double>(limits::threads.most);

  Trial& trial_;
  const Records& records_;
  const ImportOptions& options_;
  EventCatalog catalog_;
  std::vector<EventIndex> events_;  // by path
  std::map<NameIndex, EventIndex> regions_;
  std::map<std::pair<Role, std::string>, Quantity> quantities_;
  std::vector<const Quantity*> sources_;  // by metric
  std::map<std::pair<std::int32_t, std::int32_t>, ThreadIndex> threads_;
  std::optional<std::int64_t> job_size_;
  std::int32_t unnamed_rank_ = -1;
  bool is_over_ranks_ = false;
  double guessed_ticks_ = 0;
};

}  // namespace

void fill_trial(Trial& trial, const Records& records, const ImportOptions& options) {
  TrialFiller(trial, records, options).fill();
}

}  // namespace perfvault::caliper
