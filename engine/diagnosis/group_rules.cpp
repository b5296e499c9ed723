#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_named_regions = 3;

std::string group_phrase(const RankGroup& group) {
  std::vector<std::string> labels;
  for (const DistinctRegion& region : group.regions) {
    if (labels.size() < most_named_regions) labels.push_back(region.label);
  }
  const std::size_t size = group.ranks.size();
  if (labels.empty())
    return fmt::format("{} {} nothing that the others lack", size, size == 1 ? "has" : "have");
  return fmt::format("{} {} {}", size, size == 1 ? "runs" : "run", list_phrase(labels));
}

std::string kind_name(std::ptrdiff_t position) {
  if (position < 2) return position == 0 ? "the first kind" : "the second kind";
  return fmt::format("kind {}", position + 1);
}

std::string sizes_phrase(const std::vector<RankGroup>& groups) {
  std::vector<std::string> sizes;
  for (const RankGroup& group : groups) sizes.push_back(std::to_string(group.ranks.size()));
  return join(sizes, " + ");
}

}  // namespace

void find_groups(RunCase& run, const std::string& elsewhere) {
  if (run.groups.empty()) return;
  const auto [lightest, heaviest] = std::minmax_element(
      run.groups.begin(), run.groups.end(), [](auto& a, auto& b) { return a.work.mean < b.work.mean; });
  const double cost =
      std::clamp(heaviest->work.mean - statistics(run.profile.work).mean, 0.0, run.unexplained_waiting());
  std::vector<std::string> kinds;
  for (const RankGroup& group : run.groups) kinds.push_back(group_phrase(group));
  const std::string count = run.groups.size() == 2 ? "two" : std::to_string(run.groups.size());
  const std::string balance =
      heaviest->work.mean <= lightest->work.mean * (1 + least_named_share)
          ? "The kinds have equal work, so the split suits them."
          : fmt::format(
                "A rank of {} works {} on average, and one of {} only {}; another split would even that out.",
                kind_name(heaviest - run.groups.begin()), run.amount(heaviest->work.mean),
                kind_name(lightest - run.groups.begin()), run.amount(lightest->work.mean));
  run.claim_waiting({"rank-groups", heaviest->regions.empty() ? "" : heaviest->regions[0].event, cost,
                     fmt::format("the split between {} kinds of rank", count),
                     fmt::format("The {} ranks are of {} kinds: {}. {}{}", run.profile.ranks.size(), count,
                                 join(kinds, "; "), balance, elsewhere),
                     run.commands.groups(run.trial.info())});
}

std::string groups_at_smaller_counts(StoreReader& reader, const ScalingSeries& study,
                                     const AnalysisOptions& options) {
  std::vector<std::string> splits;
  std::int64_t since = study.points.back().processors;
  for (auto point = study.points.rbegin() + 1; point != study.points.rend(); ++point) {
    TrialView trial(reader, point->trial);
    Measure measure(trial, options.metric);
    const auto groups = find_rank_groups(rank_profile(measure, options.rules, "diagnosis"));
    if (groups.empty()) break;
    since = point->processors;
    splits.insert(splits.begin(), fmt::format("{} at {}", sizes_phrase(groups), since));
  }
  if (splits.empty()) return " The next smaller run has no such groups.";
  return fmt::format(" There are groups from {} processors on: {}.", since, list_phrase(splits));
}

}  // namespace perfvault
