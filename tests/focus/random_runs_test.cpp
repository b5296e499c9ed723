// A focus on random runs, against what their true stacks give.
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>

#include "engine/focus/columns.hpp"
#include "engine/profile/repeats.hpp"
#include "engine/tree/cost_tree.hpp"
#include "importers/registry.hpp"
#include "tests/focus/stacks.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::testing {
namespace {

struct Truth {
  std::map<std::string, double> exclusive, inclusive;
  double total = 0;

  void add(const Stack& stack, double seconds, const std::string& within) {
    const auto head = std::ranges::find(stack, within);
    if (head == stack.end() || seconds <= 0) return;
    total += seconds;
    exclusive[stack.back()] += seconds;
    for (const std::string& name : std::set(head, stack.end())) inclusive[name] += seconds;
  }
};

class RandomRuns : public ::testing::Test {
 protected:
  /// The total and the tree must be right always, and each region if the source is `exact`.
  void expect(Trial trial, const FocusRequest& focus, Truth truth, bool exact) {
    const TrialInfo info = add_trial(store_, labelled(std::move(trial), fmt::format("a/e/{}", ++runs_))).info;
    store_.read([&](StoreReader& reader) {
      const auto focused = focus_trials(reader, {info}, std::make_shared<Focus>(focus));
      TrialView view(reader, focused[0]);
      if (truth.total == 0) {
        EXPECT_THROW(Measure(view, ""), NotAvailable);
        return;
      }
      Measure measure(view, "");
      EXPECT_NEAR(measure.sum(), truth.total, 1e-4);
      EXPECT_NEAR(focused[0].runtime_s, truth.total, 1e-4);
      for (const RegionSummary& region : measure.regions()) {
        EXPECT_LE(region.inclusive, truth.total + 1e-4) << region.region->name;
        if (!exact) continue;
        EXPECT_NEAR(region.exclusive, truth.exclusive[region.region->name], 1e-6) << region.region->name;
        EXPECT_NEAR(region.inclusive, truth.inclusive[region.region->name], 1e-6) << region.region->name;
      }
      if (info.call_tree != CallTree::none) expect_tree(view, truth, exact);
    });
  }

  static void expect_tree(TrialView& view, Truth& truth, bool exact) {
    const CostTree tree = top_down(view, {});
    double own = 0;
    for (const CostNode& node : tree.nodes) own += node.exclusive + node.hidden;
    EXPECT_NEAR(own, truth.total, 1e-3);
    if (!exact) return;
    EXPECT_EQ(tree.code(tree.nodes.at(0)).label, view.focus().within);
    EXPECT_NEAR(tree.nodes[0].inclusive, truth.total, 1e-6);
  }

  Scratch scratch_;
  Store store_{{.path = scratch_.path("store.db")}, Access::create};
  int runs_ = 0;
};

TEST_F(RandomRuns, TauKeepsTheTotalAtAnyDepthAndEachCalleeWhereItsPathsAreWhole) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    std::mt19937 random(seed);
    const StackSeconds stacks = random_stacks(random, seed % 2 == 1);
    Truth truth;
    for (const auto& [stack, seconds] : stacks) truth.add(stack, seconds, "b");
    for (const std::size_t depth : {1U, 2U, 3U, 100U}) {
      SCOPED_TRACE(fmt::format("seed {}, depth {}", seed, depth));
      scratch_.write("run/profile.0.0.0", tau_profile(stacks, depth));
      expect(read_source(recognise(scratch_.path("run"))), {.within = "b"}, truth, depth == 100);
    }
  }
}

TEST_F(RandomRuns, ATraceIsExactWithinARegionAndAWindow) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const double from = static_cast<double>(random() % 40) / 2, to = from + 8.25;
    std::string text = paje_definitions() + "1 T 0 Thread\n3 S T State\n7 0 t T 0 one\n11 0 t S main\n";
    Truth whole, window;
    Stack stack{"main"};
    for (int second = 0; second < 40; ++second) {
      if (second > 0 && stack.size() > 1 && random() % 5 < 2) {
        stack.pop_back();
        text += fmt::format("12 {} t S\n", second);
      } else {
        stack.emplace_back(1, second == 0 ? 'b' : static_cast<char>('a' + random() % 3));
        text += fmt::format("11 {} t S {}\n", second, stack.back());
      }
      whole.add(stack, 1, "b");
      window.add(stack, std::min(second + 1.0, to) - std::max<double>(second, from), "b");
    }
    const std::string path = scratch_.write("run.trace", text + "8 40 t T\n");
    expect(read_source(recognise(path)), {.within = "b"}, whole, true);
    expect(read_source(recognise(path)), {"b", from, to}, window, true);
  }
}

RC_GTEST_PROP(FocusColumns, AddUpThreadByThread,
              (const std::vector<std::map<std::uint8_t, std::int16_t>>& parts)) {
  Column sum;
  std::map<ThreadIndex, double> expected, found;
  for (const auto& part : parts) {
    Column column;
    for (const auto& [thread, value] : part) {
      column.add(thread, value, 1);
      expected[thread] += value;
    }
    add_column(sum, column);
  }
  for (std::size_t cell = 0; cell < sum.size(); ++cell) found[sum.threads[cell]] = sum.exclusive[cell];
  RC_ASSERT(found == expected && sum.size() == expected.size() && std::ranges::is_sorted(sum.threads));
}

RC_GTEST_PROP(RunSpread, IsThatOfTheValuesAndAZeroForEachOtherRun, (const std::vector<std::int16_t>& given)) {
  std::vector<double> all(given.begin(), given.end());
  RunValues values;
  for (const double value : all) values.add(value);
  all.resize(all.size() + *rc::gen::inRange<std::size_t>(0, 3));
  RC_PRE(all.size() > 1U);
  const Statistics found = values.over(all.size()), expected = statistics(all);
  RC_ASSERT(found.min == expected.min && found.max == expected.max);
  RC_ASSERT(std::abs(found.mean - expected.mean) + std::abs(found.stddev - sample_stddev(all)) < 1e-6);
}

}  // namespace
}  // namespace perfvault::testing
