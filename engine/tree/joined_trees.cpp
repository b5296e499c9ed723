// Adds up the contexts that have the same names from the root down, within one tree or across runs.
#include <map>

#include "engine/profile/repeats.hpp"
#include "engine/tree/joined_contexts.hpp"
#include "engine/tree/tree_builder.hpp"

namespace perfvault {
namespace {

class TreeJoiner {
 public:
  void add(const CostTree& run) {
    const std::vector<std::uint32_t> places = joined_.add(run);
    std::map<std::uint32_t, double> inclusive;
    for (std::size_t at = 0; at < places.size(); ++at) inclusive[places[at]] += run.nodes[at].inclusive;
    inclusive_.resize(joined_.nodes().size());
    for (const auto& [node, value] : inclusive) inclusive_[node].add(value);
    totals_.add(run.total);
    last_ = run.without_nodes();
  }

  CostTree mean(std::vector<std::string> notes) const {
    CostTree tree = last_;
    tree.runs = totals_.count();
    tree.total = totals_.over(tree.runs).mean;
    tree.codes = joined_.codes();
    tree.nodes = joined_.nodes();
    tree.notes = std::move(notes);
    for (std::size_t at = 0; at < tree.nodes.size(); ++at) {
      CostNode& node = tree.nodes[at];
      for (double* sum : {&node.inclusive, &node.exclusive, &node.calls, &node.hidden})
        *sum /= static_cast<double>(tree.runs);
      if (tree.runs > 1) node.inclusive_runs = inclusive_[at].over(tree.runs);
    }
    return finished(std::move(tree));
  }

 private:
  JoinedContexts joined_;
  CostTree last_;
  RunValues totals_;
  std::vector<RunValues> inclusive_;  // by node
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
