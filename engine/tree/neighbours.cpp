#include "engine/tree/neighbours.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/event_names.hpp"
#include "engine/tree/tree_builder.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

constexpr double slack = 1e-3;  // TAU times a path and its timer apart

struct Callee {
  EventIndex event = no_event;  // of one of its calls
  EventSums sums{.calls = 0};

  void add(const Call& call, double inclusive) {
    event = call.event;
    sums.inclusive += inclusive;
    sums.exclusive += call.exclusive;
    sums.calls += call.calls;
  }
};
using Callees = std::map<EventIndex, Callee>;  // by region

/// Where a callee calls the region again, the cost of that call is the region's to divide, and not the
/// callee's.
Callees callees_in_tree(const TreeBuilder& builder, EventIndex region) {
  const CallGraph& graph = builder.graph();
  std::vector<EventIndex> owners(graph.outgoing.size(), no_event);  // by junction: the region, or its callee
  Callees callees;
  for (const Call& call : graph.calls) {
    const EventIndex called = region_of(builder.events(), call.event);
    const EventIndex owner = owners[call.from];
    owners[call.to] = called == region || owner == region ? called : owner;
    if (called != region && owner == region) callees[called].add(call, call.inclusive);
    if (called == region && owner != region && owner != no_event)
      callees[owner].sums.inclusive -= call.inclusive;
  }
  return callees;
}

/// As far as the chains show a recursion.
Callees callees_in_chains(const TreeBuilder& builder, EventIndex region) {
  const std::vector<Event>& events = builder.events();
  Callees callees;
  for (const Call& call : builder.graph().calls) {
    EventIndex below = call.event;
    while (events[below].parent != no_event && events[events[below].parent].region != region)
      below = events[below].parent;
    if (events[below].parent == no_event || events[below].region == region) continue;
    // A timer's callees stand beside it in its phase.
    if (below == call.event)
      callees[events[below].region].add(
          call, builder.kind() == CallTree::phases ? call.inclusive : call.measured_inclusive);
    else if (events[call.event].region == region)
      callees[events[below].region].sums.inclusive -= call.measured_inclusive;
  }
  return callees;
}

void add_callees_of(TreeBuilder& builder, EventIndex region) {
  const EventSums own = builder.sums_of_region(region);
  builder.add({.inclusive = own.inclusive, .exclusive = own.exclusive, .calls = own.calls}, region);
  const Callees callees = builder.kind() == CallTree::complete ? callees_in_tree(builder, region)
                                                               : callees_in_chains(builder, region);
  double parts = own.exclusive;
  for (const auto& [called, callee] : callees) {
    const EventSums& sums = callee.sums;
    if (callee.event == no_event || (sums.inclusive == 0 && sums.exclusive == 0 && !(sums.calls > 0)))
      continue;
    builder.add({.parent = 0, .inclusive = sums.inclusive, .exclusive = sums.exclusive, .calls = sums.calls},
                callee.event);
    parts += sums.inclusive;
  }
  if (parts > own.inclusive * (1 + slack))
    builder.note(
        "These callees overlap: the region is part of a recursion that the chains are too short to show.");
  if (parts < own.inclusive * (1 - slack))
    builder.note("Some of the region's calls have no call path, so the callees do not add up to its cost.");
}

}  // namespace

Neighbours neighbours(TrialView& trial, const TreeOptions& options, std::string_view region) {
  TreeBuilder builder(trial, options);
  const EventIndex root = find_region(builder.events(), region);
  add_callees_of(builder, root);
  CostTree callees = builder.finish();
  add_callers_of(builder, root, HUGE_VAL);
  return {pruned(builder.finish(), 0, 2), std::move(callees)};
}

Table neighbours_table(const Neighbours& found) {
  const CostTree& callers = found.callers;
  const Style quantity = callers.unit.empty() ? Style::number : Style::quantity;
  const bool has_calls = !callers.nodes.empty() && !std::isnan(callers.nodes.front().calls);
  const bool of_samples = callers.trial.focus && callers.trial.focus->request().samples;
  Table table{trial_fields(Audience::programs,
                           {{"relation", "Relation"},
                            for_programs("event"),
                            {"label", "Region", Style::name},
                            for_programs("activity"),
                            for_programs("metric"),
                            for_programs("unit"),
                            {"inclusive", "Inclusive", quantity, Audience::all, callers.unit},
                            {"share", "Share", Style::percent},
                            {"exclusive", "Exclusive", quantity, Audience::all, callers.unit},
                            {"calls", of_samples ? "Samples" : "Calls", Style::count, shown_if(has_calls)},
                            for_programs("estimated", Style::id)}),
              {},
              callers.notes};
  const auto add = [&](const CostTree& tree, std::size_t first, const char* relation) {
    for (std::size_t at = first; at < tree.nodes.size(); ++at) {
      const CostNode& node = tree.nodes[at];
      table.rows.push_back(
          trial_row(tree.trial, {at == 0 ? "region" : relation, tree.code(node).event.name,
                                 tree.code(node).label, std::string(word(node.activity)), tree.metric,
                                 tree.unit, node.inclusive, node.inclusive / callers.whole(), node.exclusive,
                                 node.calls, count_value(node.estimated ? 1 : 0)}));
    }
  };
  add(callers, 0, "caller");
  add(found.callees, 1, "callee");
  if (std::ranges::any_of(callers.nodes, &CostNode::estimated)) {
    table.notes.emplace_back(
        "The callers' exclusive costs are estimates: the chains do not say under which "
        "of them the recursion ran.");
  }
  if (callers.of_one_region()) {
    double called = 0;
    for (const CostNode& node : callers.nodes) called += node.depth == 1 ? node.inclusive : 0;
    if (const double rest = 1 - called / callers.whole(); rest > slack) {
      table.notes.push_back(fmt::format(
          "{:.1f}% of the region's cost has no recorded caller, as when a thread starts in it.", 100 * rest));
    }
  }
  return table;
}

}  // namespace perfvault
