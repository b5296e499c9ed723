#include "engine/tree/tree_difference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include "engine/profile/repeats.hpp"
#include "engine/regression/measured_history.hpp"
#include "engine/tree/joined_contexts.hpp"
#include "engine/tree/outline.hpp"
#include "engine/tree/tree_builder.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

class TreeComparer {
 public:
  TreeComparer(StoreReader& reader, const TreeOptions& options) : reader_(reader), options_(options) {}

  /// For both sides, before either is read. One trial with sums only makes all times sums.
  void survey(const std::vector<TrialInfo>& trials) {
    std::vector<std::string> said_later;
    std::unique_ptr<MeasuredTrial> unlike;
    for_each_available(reader_, trials, said_later, [&](TrialView& view) {
      auto trial = std::make_unique<MeasuredTrial>(reader_, view.info(), options_);
      summed_ = summed_ || std::isnan(processors_sharing(trial->measure));
      if (!first_) {
        first_ = std::move(trial);
      } else if (!unlike && !are_comparable(first_->measure, trial->measure)) {
        unlike = std::move(trial);
      }
    });
    if (unlike) expect_comparable(first_->measure, unlike->measure, notes_);
  }

  void read(std::size_t side, const std::vector<TrialInfo>& trials) {
    for_each_available(reader_, trials, notes_, [&](TrialView& trial) {
      Measure measure(trial, options_.metric);
      expect_comparable(first_->measure, measure, notes_);
      add(side, top_down(trial, options_), summed_ ? 1 : processors_sharing(measure));
    });
  }

  TreeDifference finish(double least_share) {
    CostTree tree = last_;
    tree.codes = joined_.codes();
    tree.nodes = joined_.nodes();
    tree.notes = notes_;
    tree.notes.insert(tree.notes.begin(), note_on_values());
    for (std::size_t at = 0; at < tree.nodes.size(); ++at) {
      const MeanDifference inclusive = difference_of(at).inclusive;
      tree.nodes[at].inclusive = std::fmax(inclusive.a, inclusive.b);
      tree.nodes[at].event_id = static_cast<std::int64_t>(at);  // finds its values again, once it has moved
    }
    TreeDifference result{without_small(finished(std::move(tree)), least_share), {}, runs(0) + runs(1) > 2};
    for (CostNode& node : result.tree.nodes) {
      result.contexts.push_back(difference_of(static_cast<std::size_t>(node.event_id.value_or(0))));
      node.event_id.reset();
    }
    return result;
  }

 private:
  /// Over the trials that have the context.
  struct ContextMoments {
    std::array<Moments, 2> inclusive, exclusive;
  };

  double runs(std::size_t side) const { return totals_[side].count; }

  void add(std::size_t side, const CostTree& run, double divisor) {
    const std::vector<std::uint32_t> places = joined_.add(run);
    std::map<std::uint32_t, EventSums> sums;
    for (std::size_t at = 0; at < places.size(); ++at) {
      sums[places[at]].inclusive += run.nodes[at].inclusive;
      sums[places[at]].exclusive += run.nodes[at].exclusive;
    }
    moments_.resize(joined_.nodes().size());
    for (const auto& [place, sum] : sums) {
      moments_[place].inclusive[side].add(sum.inclusive / divisor);
      moments_[place].exclusive[side].add(sum.exclusive / divisor);
    }
    totals_[side].add(run.total / divisor);
    divided_ = divided_ || divisor != 1;
    if (notes_.size() < most_notes_on_runs) {
      // Such a note offers a parameter that a comparison does not take.
      std::vector<std::string> notes = run.notes;
      std::erase_if(notes,
                    [](const std::string& note) { return note.find(mention("processors")) != note.npos; });
      add_notes(notes_, notes);
    }
    last_ = run.without_nodes();
  }

  ContextDifference difference_of(std::size_t place) const {
    const ContextMoments& context = moments_[place];
    const auto compared = [&](const std::array<Moments, 2>& sides) {
      return mean_difference(sides[0].padded(runs(0)), sides[1].padded(runs(1)));
    };
    return {context.inclusive[0].count == 0   ? Presence::added
            : context.inclusive[1].count == 0 ? Presence::vanished
                                              : Presence::both,
            compared(context.inclusive), compared(context.exclusive)};
  }

  std::string note_on_values() const {
    return std::string("A and B are inclusive, and ") +
           (divided_ ? "means per processor." : "sums over all threads.") +
           " The own difference leaves out what a context calls.";
  }

  CostTree without_small(const CostTree& tree, double least_share) const {
    std::vector<bool> chosen(tree.nodes.size());
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      const CostNode& node = tree.nodes[at];
      const MeanDifference values =
          difference_of(static_cast<std::size_t>(node.event_id.value_or(0))).inclusive;
      const bool is_small = std::abs(values.a) < least_share * std::abs(totals_[0].mean) &&
                            std::abs(values.b) < least_share * std::abs(totals_[1].mean);
      chosen[at] = !is_small && (node.parent == no_node || chosen[node.parent]);
    }
    CostTree part = subtree(tree, chosen);
    if (const std::size_t small = tree.nodes.size() - part.nodes.size(); small > 0) {
      part.notes.push_back(fmt::format("Left out {} under {:g}% of the total on both sides; {} shows all.",
                                       counted(small, "context"), 100 * least_share,
                                       mention("threshold", "0")));
    }
    return part;
  }

  StoreReader& reader_;
  const TreeOptions& options_;
  std::unique_ptr<MeasuredTrial> first_;
  bool summed_ = false, divided_ = false;
  // One build may inline what another calls.
  JoinedContexts joined_{JoinedContexts::Roles::ignored};
  std::vector<ContextMoments> moments_;  // by joined node
  std::array<Moments, 2> totals_;
  CostTree last_;
  std::vector<std::string> notes_;
};

std::vector<Field> difference_fields(const TreeDifference& difference) {
  const std::string& unit = difference.tree.unit;
  const Style quantity = unit.empty() ? Style::number : Style::quantity;
  const Audience interval = shown_if(difference.has_repeats);
  const Audience unmatched = shown_if(std::ranges::any_of(
      difference.contexts, [](const ContextDifference& one) { return one.presence != Presence::both; }));
  return {for_programs("node", Style::id),
          for_programs("parent", Style::id),
          for_programs("depth", Style::id),
          for_programs("event"),
          for_programs("label"),
          for_programs("activity"),
          for_programs("metric"),
          for_programs("unit"),
          {"inclusive_a", "A", quantity, Audience::all, unit},
          {"inclusive_b", "B", quantity, Audience::all, unit},
          {"inclusive_difference", "Difference", quantity, Audience::all, unit},
          {"inclusive_ci_low", "95% from", quantity, interval, unit},
          {"inclusive_ci_high", "to", quantity, interval, unit},
          {"inclusive_change", "Change", Style::change},
          {"exclusive_a", "", quantity, Audience::programs, unit},
          {"exclusive_b", "", quantity, Audience::programs, unit},
          {"exclusive_difference", "Own difference", quantity, Audience::all, unit},
          {"exclusive_ci_low", "", quantity, Audience::programs, unit},
          {"exclusive_ci_high", "", quantity, Audience::programs, unit},
          for_programs("exclusive_change", Style::change),
          {"status", "Status", Style::text, unmatched},
          for_programs("estimated", Style::id),
          {"context", "Calling context", Style::name, Audience::people}};
}

}  // namespace

TreeDifference tree_difference(StoreReader& reader, const std::array<std::vector<TrialInfo>, 2>& sides,
                               const TreeOptions& options, double least_share) {
  TreeComparer comparer(reader, options);
  for (const std::vector<TrialInfo>& trials : sides) comparer.survey(trials);
  for (std::size_t side = 0; side < sides.size(); ++side) comparer.read(side, sides[side]);
  return comparer.finish(least_share);
}

Table tree_difference_table(const TreeDifference& difference) {
  constexpr std::array statuses{"both", "new", "vanished"};
  const CostTree& tree = difference.tree;
  Table table{difference_fields(difference), {}, tree.notes};
  Outline outline(tree.nodes);
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    const CostNode& node = tree.nodes[index];
    const ContextDifference& context = difference.contexts[index];
    std::vector<Value> row{count_value(index + 1),
                           node.parent == no_node ? Value() : count_value(node.parent + 1),
                           count_value(node.depth),
                           tree.code(node).event.name,
                           tree.code(node).label,
                           std::string(word(node.activity)),
                           tree.metric,
                           tree.unit};
    for (const MeanDifference& values : {context.inclusive, context.exclusive})
      row.insert(row.end(),
                 {values.a, values.b, values.difference(), values.low, values.high, values.change()});
    row.insert(row.end(), {std::string(statuses[static_cast<std::size_t>(context.presence)]),
                           count_value(node.estimated ? 1 : 0), outline.line(tree, index)});
    table.rows.push_back(std::move(row));
  }
  if (std::ranges::any_of(tree.nodes, &CostNode::estimated)) table.notes.emplace_back(note_on_estimates);
  return table;
}

}  // namespace perfvault
