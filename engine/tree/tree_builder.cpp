#include "engine/tree/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/event_names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// On a thread without paths, nothing says whom a region called, so its inclusive cost there is its own.
std::vector<EventSums> read_sums(Measure& measure, std::vector<std::string>& notes) {
  TrialView& trial = measure.trial();
  std::vector<EventSums> sums(trial.events().size());
  const bool by_thread = trial.info().call_tree != CallTree::complete && !measure.sums_only();
  std::vector<bool> has_paths(by_thread ? trial.threads().size() : 0);
  std::vector<bool> lacks_paths(has_paths.size());
  const auto add_values = [&](EventIndex event, const Column& column) {
    EventSums& sum = sums.at(event) = {true, sum_of(column.exclusive), sum_of(column.inclusive)};
    for (std::size_t cell = 0; by_thread && cell < column.size(); ++cell) {
      const ThreadIndex thread = column.threads[cell];
      if (trial.events()[event].kind == EventKind::path) has_paths.at(thread) = true;
      if (has_paths.at(thread) || !(column.inclusive[cell] > column.exclusive[cell])) continue;
      sum.inclusive -= column.inclusive[cell] - column.exclusive[cell];
      lacks_paths[thread] = true;
    }
  };
  const auto add_calls = [&](EventIndex event, const Column& column) {
    sums.at(event).calls = sum_of(column.exclusive);
  };
  for (const EventKind kind : {EventKind::path, EventKind::region}) {
    measure.scan(kind, add_values);
    trial.scan_calls(kind, add_calls);
    if (trial.info().call_tree == CallTree::complete) break;  // only chains need the regions, for their roots
  }
  if (const auto count = std::count(lacks_paths.begin(), lacks_paths.end(), true); count > 0) {
    notes.push_back(
        fmt::format("No call paths were measured on {} of {}, where each region counts as a root, with "
                    "its exclusive cost alone.",
                    count, counted(has_paths.size(), "thread")));
  }
  return sums;
}

/// Depth first, the costliest child first. Equal costs go by label, so that the order is the same each time.
std::vector<CostNode> in_reading_order(const CostTree& tree) {
  const std::vector<CostNode>& nodes = tree.nodes;
  std::vector<std::uint32_t> by_cost(nodes.size());
  std::iota(by_cost.begin(), by_cost.end(), 0);
  std::stable_sort(by_cost.begin(), by_cost.end(), [&](std::uint32_t one, std::uint32_t other) {
    const double first = cost_order(nodes[one].inclusive);
    const double second = cost_order(nodes[other].inclusive);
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

TreeBuilder::TreeBuilder(TrialView& trial, const AnalysisOptions& options, Detail detail)
    : measure_(trial, options.metric), events_(trial.events()), codes_(events_.size(), no_node) {
  const TrialInfo& info = trial.info();
  if (info.call_tree == CallTree::none) {
    throw NotAvailable(fmt::format("{} is a flat profile, without call paths; {} shows its regions",
                                   info.label(), mention_command("top")));
  }
  measure_.require_additive("a call tree");
  tree_ = {.trial = info,
           .metric = measure_.name(),
           .unit = measure_.unit(),
           .total = measure_.sum(),
           .notes = measure_.notes()};
  activities_ = event_activities(trial, options.rules);
  const std::vector<EventSums> sums = read_sums(measure_, tree_.notes);
  std::vector<bool> included(events_.size());
  for (EventIndex event = 0; event < events_.size(); ++event) included[event] = trial.includes(event);
  graph_ = info.call_tree == CallTree::complete ? graph_of_tree(events_, sums, included, detail)
                                                : graph_of_chains(events_, sums);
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
  if (node.parent != no_node) {
    const CostNode& parent = tree_.nodes[node.parent];
    node.depth = parent.depth + 1;
    // A chain may have lost the MPI call above it.
    if (!tree_.bottom_up && kind() == CallTree::chains && parent.activity == Activity::communication) {
      node.activity = parent.activity;
    }
  }
  if (node.estimated) node.calls = unknown;
  tree_.nodes.push_back(node);
  return static_cast<std::uint32_t>(tree_.nodes.size() - 1);
}

void TreeBuilder::label_codes() {
  std::vector<const Event*> regions;
  for (const Code& code : tree_.codes) {
    if (code.event.kind == EventKind::region) regions.push_back(&code.event);
  }
  std::vector<std::string> labels = region_labels(regions);
  std::size_t next = 0;
  for (Code& code : tree_.codes) {
    if (code.event.kind == EventKind::region) code.label = std::move(labels[next++]);
  }
}

CostTree TreeBuilder::finish() {
  label_codes();
  tree_.nodes = in_reading_order(tree_);
  return std::move(tree_);
}

}  // namespace perfvault
