#include "engine/tree/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/event_names.hpp"
#include "engine/focus/samples.hpp"
#include "engine/processors.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// The timer around a thread is work on a main thread and idle on a worker. A box shows all that is under it,
/// so it is idle only if most of that is.
Activity main_activity(const ThreadActivities& activities, EventIndex event, const Column& column) {
  double idle = 0, whole = 0;
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    whole += column.inclusive[cell];
    if (activities.on(event, column.threads[cell]) == Activity::idle) idle += column.exclusive[cell];
  }
  return idle > whole / 2 ? Activity::idle : activities.of(event).activity;
}

/// Depth first, the costliest child first. Equal costs go by label, so that the order is the same each time.
std::vector<CostNode> in_reading_order(const CostTree& tree) {
  const std::vector<CostNode>& nodes = tree.nodes;
  std::vector<std::uint32_t> by_cost(nodes.size());
  std::iota(by_cost.begin(), by_cost.end(), 0);
  std::stable_sort(by_cost.begin(), by_cost.end(), [&](std::uint32_t one, std::uint32_t other) {
    const double first = cost_order(tree.cost(nodes[one]));
    const double second = cost_order(tree.cost(nodes[other]));
    return first != second ? first > second : tree.code(nodes[one]).label < tree.code(nodes[other]).label;
  });
  std::vector<std::uint32_t> sizes(nodes.size(), 1);
  for (std::size_t index = nodes.size(); index-- > 0;) {
    if (nodes[index].parent != no_node) sizes[nodes[index].parent] += sizes[index];
  }
  std::vector<std::uint32_t> places(nodes.size());  // at first, counted from the parent's place
  std::vector<std::uint32_t> taken(nodes.size(), 1);
  std::uint32_t taken_by_roots = 0;
  for (const std::uint32_t index : by_cost) {
    std::uint32_t& before = nodes[index].parent == no_node ? taken_by_roots : taken[nodes[index].parent];
    places[index] = before;
    before += sizes[index];
  }
  std::vector<CostNode> ordered(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    CostNode node = nodes[index];
    if (node.parent != no_node) {
      node.parent = places[node.parent];
      places[index] += node.parent;
    }
    ordered[places[index]] = node;
  }
  return ordered;
}

}  // namespace

double cost_order(double cost) { return std::isnan(cost) ? -HUGE_VAL : cost; }

TreeBuilder::TreeBuilder(TrialView& trial, const TreeOptions& options)
    : measure_(trial, options.metric), events_(trial.events()), codes_(events_.size(), no_node) {
  const TrialInfo& info = trial.info();
  if (info.call_tree == CallTree::none) {
    throw NotAvailable(
        fmt::format("{} is a flat profile, without call paths; {} shows its regions{}", info.label(),
                    mention_command("top"),
                    has_samples(events_) ? ", and " + mention("samples") + " the tree of its samples" : ""));
  }
  measure_.require_additive("a call tree");
  tree_ = {.trial = info,
           .metric = measure_.name(),
           .unit = measure_.unit(),
           .total = measure_.sum(),
           .notes = measure_.notes()};
  choose_threads(options);
  const std::vector<EventSums> sums = read_sums(thread_activities(measure_, options.rules));
  std::vector<bool> included(events_.size());
  for (EventIndex event = 0; event < events_.size(); ++event) included[event] = trial.includes(event);
  graph_ = info.call_tree == CallTree::complete ? graph_of_tree(events_, sums, included, options.detail)
                                                : graph_of_chains(events_, sums);
}

void TreeBuilder::choose_threads(const TreeOptions& options) {
  const TrialInfo& info = tree_.trial;
  if (options.processors_only) measure_.require_threads("a call tree of the processors");
  if (measure_.sums_only() || (info.processors == info.threads && !options.rules.processors)) return;
  TrialView& trial = measure_.trial();
  const std::vector<double> totals = measure_.thread_totals();
  std::vector<bool> is_processor = processor_flags(trial, options.rules);
  double own = 0;
  for (std::size_t thread = 0; thread < totals.size(); ++thread)
    own += is_processor[thread] ? totals[thread] : 0;
  std::vector<std::string> others;
  for (const LeftOutThreads& group : left_out_threads(trial, options.rules)) others.push_back(group.phrase);
  if (options.processors_only) {
    if (!others.empty()) note(fmt::format("Left out: {}.", join(others, " and ")));
    is_counted_ = std::move(is_processor);
    tree_.total = own;
    tree_.processors_only = true;
  } else if (own < 0.99 * tree_.total) {
    note(fmt::format("{:.0f}% of the total lies not on processors but on {}; {} leaves that out.",
                     100 * (1 - own / tree_.total), join(others, " and "), mention("processors")));
  }
}

double TreeBuilder::sum_of(const Column& column, const std::vector<double>& values) const {
  if (is_counted_.empty()) return std::accumulate(values.begin(), values.end(), 0.0);
  double sum = 0;
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    if (column.threads[cell] < is_counted_.size() && is_counted_[column.threads[cell]]) sum += values[cell];
  }
  return sum;
}

EventSums TreeBuilder::sums_of_region(EventIndex region) {
  const std::vector<EventIndex> wanted{region};
  return sums_of_regions(&wanted)[region];
}

std::vector<EventSums> TreeBuilder::sums_of_regions(const std::vector<EventIndex>* wanted) {
  std::vector<EventSums> sums(events_.size());
  const auto add_values = [&](EventIndex event, const Column& column) {
    sums.at(event) = {true, sum_of(column, column.exclusive), sum_of(column, column.inclusive)};
  };
  const auto add_calls = [&](EventIndex event, const Column& calls) {
    sums.at(event).calls = sum_of(calls, calls.exclusive);
  };
  measure_.scan(EventKind::region, add_values, wanted);
  measure_.trial().scan_calls(EventKind::region, add_calls, wanted);
  return sums;
}

/// On a thread without paths, nothing says whom a region called, so its inclusive cost there is its own.
std::vector<EventSums> TreeBuilder::read_sums(const ThreadActivities& activities) {
  // Chains lack their callers, so there a region's own activity holds, as in every total.
  for (EventIndex event = 0; event < events_.size(); ++event)
    activities_.push_back(
        activities.of(kind() == CallTree::complete ? event : region_of(events_, event)).activity);
  std::vector<EventSums> sums(events_.size());
  const bool by_thread = kind() != CallTree::complete && !measure_.sums_only();
  std::vector<bool> has_paths(by_thread ? tree_.trial.thread_count() : 0);
  std::vector<bool> lacks_paths(has_paths.size());
  const auto add_values = [&](EventIndex event, const Column& column) {
    EventSums& sum =
        sums.at(event) = {true, sum_of(column, column.exclusive), sum_of(column, column.inclusive)};
    if (activities.depends_on_thread(event)) activities_[event] = main_activity(activities, event, column);
    for (std::size_t cell = 0; by_thread && cell < column.size(); ++cell) {
      const ThreadIndex thread = column.threads[cell];
      if (!is_counted_.empty() && !is_counted_.at(thread)) continue;
      if (events_[event].kind == EventKind::path) has_paths.at(thread) = true;
      if (has_paths.at(thread) || !(column.inclusive[cell] > column.exclusive[cell])) continue;
      sum.inclusive -= column.inclusive[cell] - column.exclusive[cell];
      lacks_paths[thread] = true;
    }
  };
  const auto add_calls = [&](EventIndex event, const Column& column) {
    sums.at(event).calls = sum_of(column, column.exclusive);
  };
  for (const EventKind kind_read : {EventKind::path, EventKind::region}) {
    measure_.scan(kind_read, add_values);
    measure_.trial().scan_calls(kind_read, add_calls);
    if (kind() == CallTree::complete) break;  // only chains need the regions, for their roots
  }
  if (const auto count = std::count(lacks_paths.begin(), lacks_paths.end(), true); count > 0) {
    note(
        fmt::format("No call paths were measured on {} of {}, where each region counts as a root, with "
                    "its exclusive cost alone.",
                    count, counted(has_paths.size(), "thread")));
  }
  return sums;
}

std::uint32_t TreeBuilder::code_of(EventIndex event) {
  const EventIndex holder = events_[event].is_frame() ? events_[event].region : event;
  if (codes_[holder] == no_node) {
    codes_[holder] = static_cast<std::uint32_t>(tree_.codes.size());
    tree_.codes.push_back({events_[holder], events_[holder].name});
  }
  return codes_[holder];
}

std::uint32_t TreeBuilder::add(CostNode node, EventIndex event) {
  node.code = code_of(event);
  node.role = events_[event].role;
  node.activity = activities_[event];
  if ((!tree_.bottom_up || node.parent == no_node) && !is_derived(events_[event]))
    node.event_id = events_[event].id;
  if (node.parent != no_node) node.depth = tree_.nodes[node.parent].depth + 1;
  if (node.estimated) node.calls = unknown;
  tree_.nodes.push_back(node);
  return static_cast<std::uint32_t>(tree_.nodes.size() - 1);
}

CostTree TreeBuilder::finish() {
  std::ranges::fill(codes_, no_node);
  return finished(std::exchange(tree_, tree_.without_nodes()));
}

CostTree finished(CostTree tree) {
  std::vector<const Event*> regions;
  for (const Code& code : tree.codes) {
    if (code.event.kind == EventKind::region) regions.push_back(&code.event);
  }
  std::vector<std::string> labels = region_labels(regions);
  std::size_t next = 0;
  for (Code& code : tree.codes) {
    if (code.event.kind == EventKind::region) code.label = std::move(labels[next++]);
  }
  tree.nodes = in_reading_order(tree);
  return tree;
}

}  // namespace perfvault
