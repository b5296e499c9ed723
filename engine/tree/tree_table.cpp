#include <algorithm>
#include <cmath>

#include "engine/profile/repeats.hpp"
#include "engine/tree/cost_tree.hpp"
#include "engine/tree/outline.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

std::vector<Field> tree_fields(const CostTree& tree) {
  const bool has_calls = std::any_of(tree.nodes.begin(), tree.nodes.end(),
                                     [](const CostNode& node) { return !std::isnan(node.calls); });
  const bool has_ids = !tree.bottom_up && std::ranges::any_of(tree.nodes, [](const CostNode& node) {
    return node.event_id.has_value();
  });
  const bool of_samples = tree.trial.focus && tree.trial.focus->request().samples;
  const Style quantity = tree.unit.empty() ? Style::number : Style::quantity;
  return trial_fields(Audience::programs,
                      {for_programs("node", Style::id),
                       for_programs("parent", Style::id),
                       for_programs("depth", Style::id),
                       {"event_id", "Id", Style::id, shown_if(has_ids)},
                       for_programs("event"),
                       for_programs("label"),
                       for_programs("role"),
                       for_programs("file"),
                       for_programs("line", Style::id),
                       for_programs("activity"),
                       for_programs("metric"),
                       for_programs("unit"),
                       {"inclusive", "Inclusive", quantity, Audience::all, tree.unit},
                       {"inclusive_share", "Share", Style::percent, shown_if(!tree.of_all_regions)},
                       {"exclusive", "Exclusive", quantity, Audience::all, tree.unit},
                       {"exclusive_share", "Share", Style::percent, shown_if(tree.of_all_regions)},
                       {"hidden", "Not shown", quantity, Audience::all, tree.unit},
                       {"calls", of_samples ? "Samples" : "Calls", Style::count, shown_if(has_calls)},
                       for_programs("estimated", Style::id),
                       {"inclusive_run_min", "Least incl.", quantity, shown_if(tree.runs > 1), tree.unit},
                       {"inclusive_run_max", "Most incl.", quantity, shown_if(tree.runs > 1), tree.unit},
                       for_programs("inclusive_run_stddev", Style::number),
                       {"spread", "Spread", Style::percent, shown_if(tree.runs > 1)},
                       for_programs("runs", Style::count),
                       {"context", tree.bottom_up ? "Region and its callers" : "Calling context", Style::name,
                        Audience::people}});
}

}  // namespace

Table tree_table(const CostTree& tree) {
  Table table{tree_fields(tree), {}, tree.notes};
  Outline outline(tree.nodes);
  bool has_estimates = false;
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    const CostNode& node = tree.nodes[index];
    const Code& code = tree.code(node);
    table.rows.push_back(runs_row(tree.trial, tree.runs,
                                  {count_value(index + 1),
                                   node.parent == no_node ? Value() : count_value(node.parent + 1),
                                   count_value(node.depth),
                                   optional_value(node.event_id),
                                   code.event.name,
                                   code.label,
                                   std::string(word(node.role)),
                                   text_or_null(code.event.file),
                                   code.event.line > 0 ? Value(code.event.line) : Value(),
                                   std::string(word(node.activity)),
                                   tree.metric,
                                   tree.unit,
                                   node.inclusive,
                                   node.inclusive / tree.total,
                                   node.exclusive,
                                   node.exclusive / tree.total,
                                   node.hidden,
                                   node.calls,
                                   count_value(node.estimated ? 1 : 0),
                                   node.inclusive_runs.min,
                                   node.inclusive_runs.max,
                                   node.inclusive_runs.stddev,
                                   node.inclusive_runs.stddev / std::abs(node.inclusive),
                                   count_value(tree.runs),
                                   outline.line(tree, index)}));
    has_estimates |= node.estimated;
  }
  if (has_estimates) table.notes.emplace_back(note_on_estimates);
  return table;
}

}  // namespace perfvault
