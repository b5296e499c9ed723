#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/profile/repeats.hpp"
#include "engine/tree/cost_tree.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

/// Draws the lines of the tree. An only child steps in by one column, which keeps long chains narrow.
class Outline {
 public:
  explicit Outline(const std::vector<CostNode>& nodes) : children_(nodes.size()), is_last_(nodes.size()) {
    for (std::size_t index = nodes.size(); index-- > 0;) {
      if (nodes[index].parent != no_node) is_last_[index] = children_[nodes[index].parent]++ == 0;
    }
  }

  /// For each node in turn.
  std::string prefix(std::size_t index, const CostNode& node) {
    margins_.resize(node.depth);
    if (node.parent == no_node) {
      margins_.push_back({});
      return {};
    }
    Margin margin = margins_.back();
    const bool only_child = children_[node.parent] == 1;
    if (margin.columns >= widest) {
      margins_.push_back(margin);
      return fmt::format("{}[{}] ", margin.text, node.depth);
    }
    std::string text = margin.text + (only_child ? "└" : is_last_[index] ? "└ " : "├ ");
    margin.text += only_child ? " " : is_last_[index] ? "  " : "│ ";
    margin.columns += only_child ? 1 : 2;
    margins_.push_back(std::move(margin));
    return text;
  }

 private:
  struct Margin {
    std::string text;
    std::size_t columns = 0;
  };
  /// Beyond this, a node shows its depth as a number.
  static constexpr std::size_t widest = 32;
  std::vector<std::uint32_t> children_;
  std::vector<bool> is_last_;
  std::vector<Margin> margins_;  // of the children of the latest node and of its ancestors
};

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
                       {"inclusive_share", "Share", Style::percent},
                       {"exclusive", "Exclusive", quantity, Audience::all, tree.unit},
                       for_programs("exclusive_share", Style::number),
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
    const std::string context =
        fmt::format("{}{}{}{}", outline.prefix(index, node), node.estimated ? "~" : "", code.label,
                    node.role == PathRole::inlined ? " (inlined)" : "");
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
                                   context}));
    has_estimates |= node.estimated;
  }
  if (has_estimates) {
    table.notes.emplace_back(
        "Rows marked ~ are estimates: the source keeps only the last names of each call path, so the callees "
        "of a function were split among its callers in proportion.");
  }
  return table;
}

}  // namespace perfvault
