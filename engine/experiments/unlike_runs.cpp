#include "engine/experiments/unlike_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <tuple>

#include "engine/parameters.hpp"
#include "engine/regression/gate.hpp"
#include "engine/regression/student.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double least_split = 0.05;
constexpr std::size_t most_pools = 12, most_sampled_repeats = 32, most_sampled_runs = 128;

/// Each run's values of each key: several where its threads differ.
using ValueSets = std::map<std::string, std::vector<std::set<std::string>>>;

struct Items {
  ValueSets tags, metadata;
};

Items read_items(StoreReader& reader, std::span<const RunValue> runs) {
  Items items;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto add = [&](ValueSets& sets, const std::string& key, std::string value) {
      sets.try_emplace(key, runs.size()).first->second[run].insert(std::move(value));
    };
    for (auto& [key, value] : reader.tags(*runs[run].trial)) add(items.tags, key, std::move(value));
    for (MetadataRun& item : reader.metadata_runs(*runs[run].trial)) {
      if (item.digits == 0) add(items.metadata, item.key, std::move(item.value));
    }
  }
  const auto is_constant = [](const auto& item) {
    return std::ranges::count(item.second, item.second[0]) == std::ssize(item.second);
  };
  std::erase_if(items.metadata, [&](const auto& item) {
    const auto& first = item.second[0];
    return is_constant(item) || items.tags.contains(item.first) ||
           is_incidental(item.first, first.empty() ? "" : *first.begin());
  });
  std::erase_if(items.tags, is_constant);
  return items;
}

/// Whether the key tells runs apart without saying how they were set up.
bool numbers_runs(const std::string& key) {
  static const std::set<std::string, std::less<>> whole{
      "r",   "run",     "rep", "repeat", "repetition", "trial", "build",   "night",
      "day", "attempt", "id",  "pr",     "mr",         "seed",  "nightly", "iteration"};
  return whole.contains(lower_case(key)) || is_incidental(key, "") ||
         has_word(key, {"commit", "revision", "rev", "sha", "hash", "pipeline", "run id", "build id",
                        "build number", "date", "accepted"}) ||
         (has_word(key, {"job"}) && !has_word(key, {"nodes", "cpus", "tasks"}));
}

bool describes_the_machine(const std::string& key) {
  return lower_case(key) == "node" ||
         has_word(key, {"host", "hostname", "node name", "nodename", "nodelist", "hostlist", "processor name",
                        "cpu", "os", "cache size", "memory size", "allowed"});
}

/// Numbers runs from 0, the same where they agree.
using Partition = std::vector<std::size_t>;

template <class Key>
Partition partition_of(const std::vector<Key>& keys) {
  std::map<Key, std::size_t> numbers;
  Partition cells;
  for (const Key& key : keys) cells.push_back(numbers.try_emplace(key, numbers.size()).first->second);
  return cells;
}

Partition refined(const Partition& first, const Partition& second) {
  std::vector<std::pair<std::size_t, std::size_t>> both;
  for (std::size_t run = 0; run < first.size(); ++run) both.emplace_back(first[run], second[run]);
  return partition_of(both);
}

std::size_t cell_count(const Partition& cells) { return std::ranges::max(cells) + 1; }

struct RunSetting {
  std::string key;
  std::vector<ParameterValue> values;
  bool deliberate = true;  // surely chosen by someone, so it counts even where no value repeats
  Partition cells = partition_of(values);
};

/// Those that vary, with tags first.
std::vector<RunSetting> read_settings(StoreReader& reader, std::span<const RunValue> runs) {
  std::vector<RunSetting> settings;
  const auto add = [&](const std::string& key, const auto& sets, bool deliberate) {
    std::vector<ParameterValue> values;
    for (const auto& set : sets)
      values.push_back(set.empty() ? ParameterValue() : join({set.begin(), set.end()}, ", "));
    if (!numbers_runs(key)) settings.push_back({key, std::move(values), deliberate});
  };
  const Items items = read_items(reader, runs);
  for (const auto& [key, sets] : items.tags) add(key, sets, !names_a_version(key));
  for (const auto count : {&TrialInfo::processors, &TrialInfo::ranks}) {
    std::vector<ParameterValue> values;
    for (const RunValue& run : runs) values.emplace_back(std::to_string((run.trial->*count).value_or(0)));
    settings.push_back({count == &TrialInfo::ranks ? "ranks" : "processors", std::move(values)});
  }
  std::vector<ParameterValue> experiments;
  for (const RunValue& run : runs) experiments.emplace_back(run.trial->experiment);
  settings.push_back({"experiment", std::move(experiments), false});
  for (const auto& [key, sets] : items.metadata) {
    if (!describes_the_machine(key)) add(key, sets, has_word(key, {"omp", "threads", "ntasks"}));
  }
  std::erase_if(settings, [](const RunSetting& setting) { return cell_count(setting.cells) == 1; });
  // A command line only repeats what a named setting says, if there is one.
  std::stable_partition(settings.begin(), settings.end(), [](const RunSetting& setting) {
    return !has_word(setting.key, {"cmdline", "command"});
  });
  return settings;
}

/// An analysis of variance of one pool, on a scale where 0.01 is about 1%.
class SplitSearch {
 public:
  SplitSearch(std::span<const RunValue> runs, std::vector<RunSetting> settings, double significance)
      : runs_(runs),
        settings_(std::move(settings)),
        significance_(significance / static_cast<double>(settings_.size() + 1)) {
    std::vector<double> values;
    for (const RunValue& run : runs) values.push_back(run.value);
    const Signal signal(std::move(values));
    for (std::size_t run = 0; run < runs.size(); ++run) scaled_.push_back(signal[run]);
  }

  std::optional<UnlikeRuns> run() {
    if (settings_.empty()) return std::nullopt;
    std::vector<const RunSetting*> chosen = one_by_one();
    if (chosen.empty()) chosen = all_together();
    if (chosen.empty()) return std::nullopt;
    return describe(chosen);
  }

 private:
  std::vector<double> means(const Partition& cells) const {
    std::vector<double> mean(cell_count(cells)), count(mean.size());
    for (std::size_t run = 0; run < cells.size(); ++run)
      mean[cells[run]] += (scaled_[run] - mean[cells[run]]) / ++count[cells[run]];
    return mean;
  }

  double squares(const Partition& cells) const {
    const std::vector<double> mean = means(cells);
    double sum = 0;
    for (std::size_t run = 0; run < cells.size(); ++run) sum += std::pow(scaled_[run] - mean[cells[run]], 2);
    return sum;
  }

  /// That chance alone parts the cells of `coarse` as well as `fine` does; 1 if they lie close together.
  double chance_of(const Partition& coarse, const Partition& fine) const {
    const auto added = static_cast<double>(cell_count(fine) - cell_count(coarse));
    const auto repeats = static_cast<double>(fine.size() - cell_count(fine));
    if (added == 0 || repeats == 0) return 1;
    const std::vector<double> mean = means(fine);
    std::vector<double> low(cell_count(coarse), HUGE_VAL), high(low.size(), -HUGE_VAL);
    double widest = 0;
    for (std::size_t run = 0; run < fine.size(); ++run) {
      low[coarse[run]] = std::min(low[coarse[run]], mean[fine[run]]);
      high[coarse[run]] = std::max(high[coarse[run]], mean[fine[run]]);
      widest = std::max(widest, high[coarse[run]] - low[coarse[run]]);
    }
    if (widest < std::log1p(least_split)) return 1;
    const double within = std::max(squares(fine) / repeats, 1e-10);
    return fisher_tail((squares(coarse) - squares(fine)) / added / within, added, repeats);
  }

  /// Takes the setting that explains most of what is left, while one does so beyond chance.
  std::vector<const RunSetting*> one_by_one() const {
    std::vector<const RunSetting*> chosen;
    for (Partition cells(runs_.size());;) {
      const RunSetting* best = nullptr;
      double least = significance_;
      for (const RunSetting& setting : settings_) {
        const double chance = chance_of(cells, refined(cells, setting.cells));
        if (!(chance < least)) continue;
        best = &setting;
        least = chance;
      }
      if (best == nullptr) return chosen;
      chosen.push_back(best);
      cells = refined(cells, best->cells);
    }
  }

  /// In a grid, each setting's effect hides the others'. And a sweep may have no repeats to show the noise:
  /// then its runs must lie further apart than repeats do, and not just by one slow run.
  std::vector<const RunSetting*> all_together() const {
    std::vector<const RunSetting*> chosen;
    const Partition whole(runs_.size());
    Partition cells = whole;
    for (const RunSetting& setting : settings_) {
      Partition finer = refined(cells, setting.cells);
      if (!setting.deliberate || cell_count(finer) == cell_count(cells)) continue;
      chosen.push_back(&setting);
      cells = std::move(finer);
    }
    std::vector<double> levels = means(cells);
    std::ranges::sort(levels);
    const double spread = levels.back() - levels.front();
    const bool far_apart = spread > std::log(levels.size() < 4 ? 1.5 : 3) ||
                           (levels.size() >= 4 && levels[levels.size() - 2] - levels[1] > std::log(1.25));
    const bool explains =
        far_apart && runs_.size() < levels.size() + 2 && squares(cells) < squares(whole) / 10;
    if (!explains && !(chance_of(whole, cells) < significance_)) chosen.clear();
    return chosen;
  }

  UnlikeRuns describe(const std::vector<const RunSetting*>& chosen) const {
    UnlikeRuns unlike;
    for (const RunSetting* setting : chosen) unlike.keys.push_back(setting->key);
    std::map<std::string, std::vector<double>> levels;
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      std::vector<ParameterValue> values;
      for (const RunSetting* setting : chosen) values.push_back(setting->values[run]);
      levels[group_label(unlike.keys, values)].push_back(runs_[run].value);
    }
    for (const auto& [label, values] : levels) {
      const double median = quantile(values, 0.5);
      if (!(median >= unlike.low)) std::tie(unlike.low, unlike.lowest) = std::pair(median, label);
      if (!(median <= unlike.high)) std::tie(unlike.high, unlike.highest) = std::pair(median, label);
    }
    return unlike;
  }

  std::span<const RunValue> runs_;
  std::vector<RunSetting> settings_;
  double significance_;
  std::vector<double> scaled_;
};

/// From the lowest to the highest value, as a fraction of the larger's size.
double range_of(std::span<const RunValue> runs) {
  double low = unknown, high = unknown;
  for (const RunValue& run : runs) {
    low = std::fmin(low, run.value);
    high = std::fmax(high, run.value);
  }
  return high > low ? (high - low) / std::max(std::abs(low), std::abs(high)) : 0;
}

bool could_split(std::span<const RunValue> runs) { return range_of(runs) >= least_split / (1 + least_split); }

Pool sample_by_value(Pool pool) {
  std::erase_if(pool, [](const RunValue& run) { return !std::isfinite(run.value); });
  std::vector<double> values(pool.size());
  std::ranges::transform(pool, values.begin(), &RunValue::value);
  Pool sample;
  for (const std::size_t run : spread_by_value(values, most_sampled_repeats)) sample.push_back(pool[run]);
  return sample;
}

/// Whether two values each come back after another.
bool takes_turns(const Partition& cells) {
  std::vector<int> turns(cell_count(cells));
  for (std::size_t run = 0; run < cells.size(); ++run)
    turns[cells[run]] += run == 0 || cells[run] != cells[run - 1] ? 1 : 0;
  return std::ranges::count_if(turns, [](int count) { return count > 1; }) > 1;
}

/// Whether three or more values follow one another as a sweep's do, and not as upgrades: they are sizes, or
/// plain words, or numbers that go both up and down.
bool is_swept(const RunSetting& setting) {
  const std::size_t count = cell_count(setting.cells);
  if (!setting.deliberate || count < 3) return false;
  if (has_word(setting.key,
               {"size", "n", "np", "threads", "ranks", "nodes", "ntasks", "tile", "block", "cells"}))
    return true;
  if (2 * count > setting.cells.size()) return false;
  std::vector<double> numbers;
  bool has_digits = false;
  for (const ParameterValue& value : setting.values) {
    if (!value) return false;
    numbers.push_back(number_in(*value));
    has_digits = has_digits || value->find_first_of("0123456789") != std::string::npos;
  }
  if (std::isnan(statistics(numbers).sum)) return !has_digits;
  return !std::ranges::is_sorted(numbers) && !std::ranges::is_sorted(numbers, std::greater{});
}

std::vector<RunSetting> settings_of_a_sweep(const std::vector<RunSetting>& settings, Stretch window) {
  std::vector<RunSetting> found;
  for (const RunSetting& setting : settings) {
    const auto values = std::span(setting.values).subspan(window.begin, window.size());
    RunSetting part{setting.key, {values.begin(), values.end()}, setting.deliberate};
    if (takes_turns(part.cells) || is_swept(part)) found.push_back(std::move(part));
  }
  return found;
}

}  // namespace

std::vector<std::size_t> spread_by_value(const std::vector<double>& values, std::size_t most) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() <= most) return order;
  std::ranges::stable_sort(order, {}, [&](std::size_t at) { return std::fmin(values[at], HUGE_VAL); });
  std::vector<std::size_t> sample;
  sample.reserve(most);
  for (std::size_t at = 0; at < most; ++at) sample.push_back(order[at * (order.size() - 1) / (most - 1)]);
  std::ranges::sort(sample);
  return sample;
}

Pool pool_of(const std::vector<TrialInfo>& trials, const std::vector<double>& values) {
  Pool pool;
  pool.reserve(trials.size());
  for (std::size_t run = 0; run < trials.size(); ++run) pool.push_back({&trials[run], values[run]});
  return pool;
}

std::string UnlikeRuns::describe(std::string_view subject, std::string_view unit,
                                 std::string_view option) const {
  std::vector<std::string> options;
  options.reserve(keys.size());
  for (const std::string& key : keys) options.push_back(mention(option, key));
  return fmt::format(
      "{} are not alike: {} split{} them into levels, from {} at {} to {} at {}. Keep them apart with {}.",
      subject, join(keys, " and "), keys.size() == 1 ? "s" : "", with_unit(low, unit), lowest,
      with_unit(high, unit), highest, join(options, " "));
}

std::optional<UnlikeRuns> find_unlike_repeats(StoreReader& reader, const std::vector<Pool>& pools) {
  std::vector<std::pair<double, std::size_t>> widest;
  for (std::size_t pool = 0; pool < pools.size(); ++pool) {
    if (could_split(pools[pool])) widest.emplace_back(-range_of(pools[pool]), pool);
  }
  std::ranges::sort(widest);
  widest.resize(std::min(widest.size(), most_pools));
  for (const auto& [range, pool] : widest) {
    const Pool sample = sample_by_value(pools[pool]);
    const double significance = 0.01 / static_cast<double>(widest.size());
    if (auto unlike = SplitSearch(sample, read_settings(reader, sample), significance).run()) {
      unlike->pool = pool;
      return unlike;
    }
  }
  return std::nullopt;
}

std::optional<UnlikeRuns> find_unlike_series(StoreReader& reader, const Pool& series) {
  const auto newest = std::span(series).last(std::min(series.size(), most_sampled_runs));
  if (!could_split(newest)) return std::nullopt;
  const std::vector<RunSetting> settings = read_settings(reader, newest);
  // A step blurs the levels of a window that holds it, so shorter and shorter windows are tried.
  for (std::size_t windows = 1; windows == 1 || newest.size() / windows >= 8; windows *= 2) {
    for (std::size_t at = 0; at < windows; ++at) {
      const Stretch window{at * newest.size() / windows, (at + 1) * newest.size() / windows};
      SplitSearch search(newest.subspan(window.begin, window.size()), settings_of_a_sweep(settings, window),
                         0.001 / static_cast<double>(windows * windows));
      if (auto unlike = search.run()) return unlike;
    }
  }
  return std::nullopt;
}

std::string setting_of(const Tags& tags, const std::vector<MetadataRun>& metadata) {
  Tags items = tags;
  for (const MetadataRun& item : metadata) {
    if (item.first_thread == whole_trial &&
        has_word(item.key, {"command", "cmdline", "omp", "threads", "ntasks", "size", "input", "problem",
                            "iterations", "steps"}))
      items.emplace(item.key, item.value);
  }
  std::vector<std::string> parts;
  for (const auto& [key, value] : items) {
    if (!numbers_runs(key) && !is_incidental(key, value) && !names_a_version(key) &&
        !describes_the_machine(key))
      parts.push_back(fmt::format("{}={}", key, value));
  }
  return join(parts, ", ");
}

std::string metadata_of_marked_runs(StoreReader& reader, const Pool& runs, const std::vector<bool>& marked) {
  const std::size_t first = runs.size() - std::min(runs.size(), most_sampled_runs);
  const Items items = read_items(reader, std::span(runs).subspan(first));
  const auto all_marked = static_cast<std::size_t>(
      std::count(marked.begin() + static_cast<std::ptrdiff_t>(first), marked.end(), true));
  std::vector<std::string> found;
  for (const ValueSets* kind : {&items.tags, &items.metadata}) {
    for (const auto& [key, sets] : *kind) {
      std::map<std::string, std::pair<std::size_t, std::size_t>> counts;  // of marked runs, and of all
      for (std::size_t run = 0; run < sets.size(); ++run) {
        for (const std::string& value : sets[run]) {
          counts[value].first += marked[first + run] ? 1U : 0U;
          ++counts[value].second;
        }
      }
      std::erase_if(counts, [](const auto& value) {
        return value.second.first < 3 || 10 * value.second.first < 9 * value.second.second;
      });
      std::size_t explained = 0;
      for (std::size_t run = 0; run < sets.size(); ++run) {
        const auto is_counted = [&](const std::string& value) { return counts.contains(value); };
        explained += marked[first + run] && std::ranges::any_of(sets[run], is_counted) ? 1U : 0U;
      }
      if (counts.empty() || counts.size() > 8 || 5 * explained < 4 * all_marked || found.size() == 3)
        continue;
      std::vector<std::string> values;
      for (const auto& value : counts) values.push_back(value.first);
      found.push_back(key + "=" + join(values, " or "));
    }
  }
  return join(found, "; ");
}

}  // namespace perfvault
