#include "engine/scaling/study_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "engine/balance/rank_sums.hpp"
#include "engine/experiments/unlike_runs.hpp"
#include "engine/parameters.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_found_keys = 3;

std::string stretches_of(const ScalingSeries& series, const std::vector<std::string>& values) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < values.size(); first = ++last) {
    while (last + 1 < values.size() && values[last + 1] == values[first]) ++last;
    text += fmt::format("{}{} on {}",
                        first == 0                  ? ""
                        : last + 1 == values.size() ? " and "
                                                    : ", ",
                        values[first], series.points[first].processors);
    if (last > first) text += fmt::format(" to {}", series.points[last].processors);
    if (first == 0) text += " processors";
  }
  return text;
}

}  // namespace

std::vector<std::string> keys_that_part_study(StoreReader& reader, const std::vector<TrialInfo>& trials) {
  std::vector<std::string> keys;
  const auto differs = [&](const TrialInfo& trial) { return trial.ranks != trials[0].ranks; };
  if (!std::ranges::all_of(trials, has_ranks_without_threads) || std::ranges::none_of(trials, differs))
    return keys;
  while (keys.size() < most_found_keys) {
    const std::vector<TrialInfo> grouped = with_groups(reader, trials, keys);
    std::map<std::pair<std::string, std::int64_t>, Pool> by_size;
    for (const TrialInfo& trial : grouped)
      by_size[{trial.series_name(), trial.ranks.value_or(0)}].push_back({&trial, trial.runtime_s});
    std::vector<Pool> pools;
    pools.reserve(by_size.size());
    for (auto& entry : by_size) pools.push_back(std::move(entry.second));
    const auto unlike = find_unlike_repeats(reader, pools);
    // Runs of different versions are a history, which groups would cut up.
    if (!unlike || std::ranges::any_of(unlike->keys, names_a_version)) break;
    std::ranges::copy(unlike->keys, std::back_inserter(keys));
  }
  return keys;
}

std::string changing_threads(StoreReader& reader, const ScalingSeries& series,
                             const ScalingOptions& options) {
  const auto lacks_threads = [](const ScalingPoint& point) { return has_ranks_without_threads(point.trial); };
  if (options.processors_from || !std::ranges::all_of(series.points, lacks_threads)) return {};
  std::set<std::string> keys;
  for (const auto& tag : reader.tags(series.points[0].trial)) keys.insert(tag.first);
  for (const Metadata& item : reader.metadata(series.points[0].trial, false)) keys.insert(item.key);
  ParameterLookup parameters(reader);
  for (const std::string& key : keys) {
    if (!has_word(key, {"threads", "nthreads"})) continue;
    std::vector<std::string> values;
    values.reserve(series.points.size());
    for (const ScalingPoint& point : series.points)
      values.push_back(parameters.value(point.trial, key).value_or(""));
    if (are_numbers(values) && std::ranges::count(values, values[0]) < std::ssize(values))
      return fmt::format("'{}' is {}", key, stretches_of(series, values));
  }
  return {};
}

}  // namespace perfvault
