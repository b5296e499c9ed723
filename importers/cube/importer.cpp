#include "importers/cube/importer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "importers/common/derive_regions.hpp"
#include "importers/common/event_catalog.hpp"
#include "importers/common/input.hpp"
#include "importers/cube/members.hpp"
#include "importers/cube/metric_rows.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace cube {
namespace {

constexpr std::string_view profile_in_folder = "profile.cubex";
/// Subtracting the children's inclusive values leaves this much of a parent's, where nothing should be left.
constexpr long double rounding = 1e-12L;

/// An accelerator's group has a number of its own, which is no rank.
std::vector<std::int64_t> ranks_of_groups(const std::vector<LocationGroup>& groups) {
  std::map<std::string_view, std::int64_t> by_name, by_host;
  for (const LocationGroup& group : groups) {
    if (group.type != "process") continue;
    by_name.emplace(group.name, group.rank);
    by_host.emplace(group.host, group.rank);
  }
  std::vector<std::int64_t> ranks;
  ranks.reserve(groups.size());
  for (const LocationGroup& group : groups) {
    ranks.push_back(group.type == "process"           ? group.rank
                    : by_name.contains(group.creator) ? by_name[group.creator]
                                                      : by_host[group.host]);
  }
  return ranks;
}

Metric metric_of(const MetricDefinition& defined, const std::vector<MetricDefinition>& all) {
  Metric metric{.name = valid_utf8(defined.name), .description = valid_utf8(defined.description)};
  const std::string unit = lower_case(defined.unit);
  if (unit == "sec" || unit == "s") metric.unit = "s";
  if (unit.starts_with("byte")) metric.unit = "B";
  if (metric.name == "time" && metric.unit == "s") metric.clock = Clock::wall;
  metric.additive = defined.value_type != "MINDOUBLE" && defined.value_type != "MAXDOUBLE";
  if (defined.parent != no_parent)
    metric.description += fmt::format("{}(a part of {})", metric.description.empty() ? "" : " ",
                                      valid_utf8(all[defined.parent].name));
  return metric;
}

class CubeReader {
 public:
  explicit CubeReader(std::string_view bytes) : members_(members_of(bytes)) {
    const auto anchor = members_.find("anchor.xml");
    if (anchor == members_.end())
      throw Error(
          "it lacks its last member, anchor.xml, so it is cut off or still being written; copy it again");
    reading("anchor.xml", [&] {
      anchor_ = read_anchor(anchor->second);
      add_threads();
      add_paths();
    });
    trial_.content_hash = hash_bytes(bytes);
  }

  Trial read() {
    for (Metadata& attribute : anchor_.attributes) {
      if (attribute.key == "CLUSTERING" && attribute.value == "ON") {
        throw Error(
            "its iterations are clustered, so they share their values; measure again with "
            "SCOREP_PROFILING_ENABLE_CLUSTERING=false");
      }
      if (std::ranges::count(trial_.metadata, attribute.key, &Metadata::key) == 0)
        trial_.metadata.push_back(std::move(attribute));
    }
    add_metrics();
    take_visits_for_calls();
    derive_regions(trial_);
    return std::move(trial_);
  }

 private:
  void add_metrics() {
    std::vector<std::string> skipped;
    std::vector<std::pair<const MetricDefinition*, ValueType>> kept;
    std::set<std::string> names{""};
    for (const MetricDefinition& defined : anchor_.metrics) {
      const auto type = value_type_named(defined.value_type);
      const bool has_data = members_.contains(defined.id + ".data");
      if (defined.type.find("DERIVED") != std::string::npos || (has_data && !type)) {
        skipped.push_back(valid_utf8(defined.name));
      } else if (has_data && type) {
        kept.emplace_back(&defined, *type);
        const Metric& metric =
            trial_.metrics.emplace_back(MetricValues{metric_of(defined, anchor_.metrics)}).metric;
        if (!names.insert(metric.name).second)
          throw Error(fmt::format("the metric's name '{}' is empty or occurs twice", metric.name));
      }
    }
    parallel_for(kept.size(), [&](std::size_t at) {
      MetricValues& values = trial_.metrics[at];
      reading("metric " + values.metric.name, [&] { read_values(*kept[at].first, kept[at].second, values); });
    });
    if (!skipped.empty()) {
      trial_.notes.push_back(
          {Severity::info, fmt::format("Not stored, as they are formulas or hold several numbers: {}.",
                                       join(skipped, ", "))});
    }
  }

  void add_threads() {
    const std::vector<Location>& locations = anchor_.locations;
    if (locations.empty()) throw Error("it defines no thread");
    const std::vector<std::int64_t> ranks = ranks_of_groups(anchor_.groups);
    const auto place = [&](const Location* location) {
      return std::tuple(ranks[location->group], anchor_.groups[location->group].type != "process",
                        location->rank);
    };
    std::vector<const Location*> sorted;
    sorted.reserve(locations.size());
    for (const Location& location : locations) sorted.push_back(&location);
    std::ranges::stable_sort(sorted, {}, place);

    std::vector<bool> is_taken(locations.size());
    for (const Location* location : sorted) {
      const auto column = static_cast<std::size_t>(location->column);
      if (column >= is_taken.size() || is_taken[column])
        throw Error(fmt::format("the location Id {} occurs twice, or is beyond the number of locations",
                                location->column));
      is_taken[column] = true;
      columns_.push_back(column);
      Thread thread{.rank = ranks[location->group],
                    .thread = location->rank,
                    .host = valid_utf8(anchor_.groups[location->group].host)};
      if (!trial_.threads.empty() && trial_.threads.back().rank == thread.rank)
        thread.thread = std::max(thread.thread, trial_.threads.back().thread + 1);
      if (location->type == "gpu" || location->type.starts_with("accelerator")) thread.kind = ThreadKind::gpu;
      trial_.threads.push_back(std::move(thread));
    }
    const bool has_teams =
        std::ranges::any_of(trial_.threads, [](const Thread& thread) { return thread.thread > 0; });
    for (std::size_t at = 0; at < sorted.size(); ++at) {
      Thread& thread = trial_.threads[at];
      thread.name = fmt::format("rank {}", thread.rank);
      if (thread.kind == ThreadKind::gpu || sorted[at]->type == "metric") {
        thread.name += " " + valid_utf8(sorted[at]->name);
      } else if (has_teams) {
        thread.name += fmt::format(" thread {}", thread.thread);
      }
    }
  }

  void add_paths() {
    EventCatalog catalog(trial_.events);
    for (const CallNode& node : anchor_.nodes) {
      const auto found = anchor_.regions.find(node.region);
      if (found == anchor_.regions.end())
        throw Error(fmt::format("a cnode calls region {}, which is not defined", node.region));
      const RegionDefinition& defined = found->second;
      const EventIndex region =
          catalog.add({.name = defined.name, .file = defined.file, .line = defined.line});
      paths_.push_back(catalog.frame(node.parent == no_parent ? no_event : paths_[node.parent], region));
    }
    inclusive_positions_.resize(paths_.size());
    children_.resize(paths_.size());
    std::size_t position = 0;
    for (const std::size_t node : inclusive_order(anchor_.nodes)) {
      inclusive_positions_[node] = position++;
      if (const std::size_t parent = anchor_.nodes[node].parent; parent != no_parent)
        children_[parent].push_back(node);
    }
  }

  void read_values(const MetricDefinition& defined, ValueType type, MetricValues& values) const {
    const auto index = members_.find(defined.id + ".index");
    if (index == members_.end())
      throw Error(fmt::format("its member {}.index is missing; copy the file again", valid_utf8(defined.id)));
    const MetricRows rows(index->second, members_.at(defined.id + ".data"), type, paths_.size(),
                          columns_.size());
    const bool is_inclusive = defined.type == "INCLUSIVE";
    if (!values.metric.additive) {
      add_extremes(rows, is_inclusive, defined.value_type == "MINDOUBLE", values.cells);
    } else if (is_inclusive) {
      add_inclusive(rows, values.cells);
    } else {
      add_exclusive(rows, values.cells);
    }
  }

  void add_exclusive(const MetricRows& rows, Cells& cells) const {
    std::vector<long double> own;
    for (std::size_t node = 0; node < paths_.size(); ++node) {
      if (rows.read(node, own)) add_row(cells, paths_[node], own, own);
    }
    derive_inclusive_paths(trial_, cells);
  }

  void add_inclusive(const MetricRows& rows, Cells& cells) const {
    std::vector<long double> whole, own, child;
    for (std::size_t node = 0; node < paths_.size(); ++node) {
      bool has_values = rows.read(inclusive_positions_[node], whole);
      if (has_values) own = whole;
      for (const std::size_t below : children_[node]) {
        if (!rows.read(inclusive_positions_[below], child)) continue;
        if (!std::exchange(has_values, true)) own = whole = std::vector<long double>(child.size());
        std::ranges::transform(own, child, own.begin(), std::minus());
      }
      if (!has_values) continue;
      for (std::size_t at = 0; at < own.size(); ++at) {
        if (own[at] < 0 && own[at] > -std::min(rounding * whole[at], 0.5L)) own[at] = 0;
      }
      add_row(cells, paths_[node], own, whole);
    }
    for (auto& entry : cells) sort_and_merge(entry.second);
  }

  void add_row(Cells& cells, EventIndex path, const std::vector<long double>& own,
               const std::vector<long double>& whole) const {
    std::size_t present = 0;
    for (std::size_t at = 0; at < own.size(); ++at) present += own[at] != 0 || whole[at] != 0 ? 1U : 0U;
    if (present == 0) return;
    Column& column = cells[path];
    if (column.size() == 0) {
      column.threads.reserve(present);
      column.exclusive.reserve(present);
      column.inclusive.reserve(present);
    }
    for (ThreadIndex thread = 0; thread < columns_.size(); ++thread) {
      const std::size_t at = columns_[thread];
      if (own[at] != 0 || whole[at] != 0)
        column.add(thread, static_cast<double>(own[at]), static_cast<double>(whole[at]));
    }
  }

  /// The shortest or longest visit, of each path and each region. A path without visits has 0 or the type's
  /// limit.
  void add_extremes(const MetricRows& rows, bool is_inclusive, bool least, Cells& cells) const {
    std::map<EventIndex, std::vector<std::size_t>> nodes_of;
    for (std::size_t node = 0; node < paths_.size(); ++node) {
      for (const EventIndex event : {paths_[node], trial_.events[paths_[node]].region})
        nodes_of[event].push_back(node);
    }
    std::vector<long double> row, extremes;
    for (const auto& [event, nodes] : nodes_of) {
      extremes.clear();
      for (const std::size_t node : nodes) {
        if (!rows.read(is_inclusive ? inclusive_positions_[node] : node, row)) continue;
        extremes.resize(row.size());
        for (std::size_t at = 0; at < row.size(); ++at) {
          if (row[at] == 0 || !(std::abs(row[at]) < std::numeric_limits<double>::max())) continue;
          if (extremes[at] == 0 || (row[at] < extremes[at]) == least) extremes[at] = row[at];
        }
      }
      if (!extremes.empty()) add_row(cells, event, extremes, extremes);
    }
  }

  void take_visits_for_calls() {
    const auto named = [&](std::string_view name) {
      return std::ranges::find_if(trial_.metrics,
                                  [&](const MetricValues& values) { return values.metric.name == name; });
    };
    const auto visits = named("visits"), samples = named("hits");
    if (visits == trial_.metrics.end() || !visits->metric.additive || trial_.metrics.size() == 1) return;
    if (samples != trial_.metrics.end() && !samples->cells.empty()) {
      return trial_.notes.push_back(
          {Severity::info, "The run was sampled, so its visits are not calls. They are stored as a metric."});
    }
    for (const auto& [path, column] : visits->cells) {
      const EventIndex parent = trial_.events[path].parent;
      for (std::size_t cell = 0; cell < column.size(); ++cell) {
        trial_.calls[path].add(column.threads[cell], column.exclusive[cell], 0);
        if (parent != no_event) trial_.calls[parent].add(column.threads[cell], 0, column.exclusive[cell]);
      }
    }
    for (auto& entry : trial_.calls) sort_and_merge(entry.second);
    trial_.metrics.erase(visits);
  }

  Members members_;
  Anchor anchor_;
  Trial trial_{.format = "cube", .call_tree = CallTree::complete};
  std::vector<std::size_t> columns_;  // by thread
  std::vector<EventIndex> paths_;     // by call node, as are the next two
  std::vector<std::size_t> inclusive_positions_;
  std::vector<std::vector<std::size_t>> children_;
};

/// An experiment folder without a trace, so that the trial gets the folder's name and not "profile".
bool is_experiment_folder(const Source& source) {
  const auto has = [&](std::string_view name) { return std::ranges::binary_search(source.entries, name); };
  return has(profile_in_folder) && (has("scorep.cfg") || source.entries.size() == 1) && !has("traces.otf2");
}

bool claim(Source& source) {
  return source.is_folder ? is_experiment_folder(source) : starts_like_a_cube(source.prefix);
}

Trial read(const Source& source, const ImportOptions&) {
  if (!source.is_folder) return read_cube(source.path);
  Trial trial;
  reading(profile_in_folder,
          [&] { trial = read_cube(fmt::format("{}/{}", source.path, profile_in_folder)); });
  return trial;
}

}  // namespace
}  // namespace cube

Trial read_cube(const std::string& path) {
  const FileBytes file(path);
  return cube::CubeReader(file.bytes()).read();
}

const Importer cube_importer{.description = "Score-P and Scalasca profiles (.cubex)",
                             .claim = cube::claim,
                             .read = cube::read,
                             .reads_side_by_side = true};

}  // namespace perfvault
