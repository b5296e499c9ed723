// Joins the contexts that have the same names from the root down, within one tree or across runs.
#include <cmath>
#include <map>
#include <tuple>

#include "engine/event_names.hpp"
#include "engine/profile/repeats.hpp"
#include "engine/tree/tree_builder.hpp"

namespace perfvault {
namespace {

class TreeJoiner {
 public:
  void add(const CostTree& run) {
    std::vector<std::uint32_t> codes, places;
    codes.reserve(run.codes.size());
    places.reserve(run.nodes.size());
    for (const Code& code : run.codes) codes.push_back(code_of(code));
    std::map<std::uint32_t, double> inclusive;
    for (CostNode node : run.nodes) {
      if (node.parent != no_node) node.parent = places[node.parent];
      node.code = codes[node.code];
      inclusive[places.emplace_back(add_node(node))] += node.inclusive;
    }
    inclusive_.resize(tree_.nodes.size());
    for (const auto& [node, value] : inclusive) inclusive_[node].add(value);
    totals_.add(run.total);
    tree_ = {run.trial,
             run.metric,
             run.unit,
             run.bottom_up,
             0,
             std::move(tree_.codes),
             std::move(tree_.nodes),
             {},
             totals_.count(),
             run.processors_only};
  }

  CostTree mean(std::vector<std::string> notes) {
    tree_.total = totals_.over(tree_.runs).mean;
    tree_.notes = std::move(notes);
    for (std::size_t at = 0; at < tree_.nodes.size(); ++at) {
      CostNode& node = tree_.nodes[at];
      for (double* sum : {&node.inclusive, &node.exclusive, &node.calls, &node.hidden})
        *sum /= static_cast<double>(tree_.runs);
      if (tree_.runs > 1) node.inclusive_runs = inclusive_[at].over(tree_.runs);
    }
    return finished(std::move(tree_));
  }

 private:
  std::uint32_t code_of(const Code& code) {
    const std::string key = code.event.kind == EventKind::region ? match_key(code.event) : code.event.name;
    const auto [entry, is_new] = codes_.try_emplace(key, tree_.codes.size());
    if (is_new) tree_.codes.push_back(code);
    return entry->second;
  }

  std::uint32_t add_node(const CostNode& node) {
    const auto [entry, is_new] = nodes_.try_emplace({node.parent, node.code, node.role}, tree_.nodes.size());
    if (is_new) {
      tree_.nodes.push_back(node);
      return entry->second;
    }
    CostNode& sum = tree_.nodes[entry->second];
    sum.inclusive += node.inclusive;
    sum.exclusive += node.exclusive;
    sum.calls += node.calls;
    sum.hidden += node.hidden;
    sum.estimated = sum.estimated || node.estimated;
    if (sum.event_id != node.event_id) sum.event_id.reset();
    return entry->second;
  }

  CostTree tree_;
  RunValues totals_;
  std::vector<RunValues> inclusive_;  // by node
  std::map<std::string, std::uint32_t> codes_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, PathRole>, std::uint32_t> nodes_;
};

}  // namespace

CostTree with_equal_contexts_joined(const CostTree& tree) {
  TreeJoiner joiner;
  joiner.add(tree);
  return joiner.mean(tree.notes);
}

CostTree tree_of_repeats(StoreReader& reader, const std::vector<TrialInfo>& trials, const std::string& metric,
                         const std::function<CostTree(TrialView&)>& tree_of) {
  TreeJoiner joiner;
  std::vector<std::string> notes;
  for_each_repeat(reader, trials, metric, notes, [&](TrialView& trial) {
    const CostTree run = tree_of(trial);
    joiner.add(run);
    if (notes.size() < most_notes_on_runs) add_notes(notes, run.notes);
  });
  return joiner.mean(std::move(notes));
}

}  // namespace perfvault
