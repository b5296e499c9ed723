#include "engine/regression/detector.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/regression/steps.hpp"
#include "engine/regression/student.hpp"
#include "schema/statistics.hpp"

namespace perfvault {
namespace {

/// For the total, and again for the followed regions together.
constexpr double significance = 0.002;
constexpr std::size_t runs_a_side = 12;
constexpr std::size_t most_followed = 8;
constexpr std::size_t most_causes = 5;

/// One region's values in the runs around a step.
struct Track {
  std::vector<double> values, peaks, weights;
};

struct Shift : RegionShift {
  double peak_contribution = 0;
  bool beyond_noise = false;
};

bool is_known(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// A ratio such as instructions per cycle is the weighted mean of its regions' ratios. One such as
/// `cells / time` is not, and is far from that mean.
bool is_weighted_mean(const std::map<std::size_t, Track>& tracks, double first_total) {
  double mean = 0;
  for (const auto& entry : tracks) mean += entry.second.weights[0] * entry.second.values[0];
  return std::abs(relative_change(first_total, mean)) < 0.5;
}

/// Values whose step is the region's part in the total's. A region pulls a weighted mean by its distance
/// from it, so one that grows without changing its own ratio is a cause too.
std::vector<double> parts_of_ratio(const Track& track, bool weighted_mean, double total_before,
                                   double own_before) {
  std::vector<double> parts;
  const double weight = statistics(track.weights).mean;
  for (std::size_t at = 0; at < track.values.size(); ++at) {
    parts.push_back(total_before +
                    (weighted_mean ? track.weights[at] * (track.values[at] - total_before)
                                   : weight * relative_change(own_before, track.values[at]) * total_before));
  }
  return parts;
}

class Detector {
 public:
  Detector(const RunData& data, double least_change)
      : data_(data), total_(data.totals), least_change_(least_change) {}

  std::vector<DetectedChange> run() {
    add_steps(steps_in_total(total_, total_.whole(), least_change_), total_.whole(), total_);
    if (data_.profile && data_.additive && total_.size() >= 2 * shortest_level) search_large_regions();

    const auto parts = stretches(total_.whole(), steps());
    std::vector<DetectedChange> changes;
    for (std::size_t index = 1; index < parts.size(); ++index)
      changes.push_back(describe(parts[index - 1], parts[index]));
    return changes;
  }

 private:
  std::vector<std::size_t> steps() const {
    std::vector<std::size_t> runs;
    for (const auto& step : p_values_) runs.push_back(step.first);
    return runs;
  }

  /// Keeps the steps that `signal` shows within `runs`, each where the regions place it.
  void add_steps(const std::vector<std::size_t>& found, Stretch runs, const Signal& signal,
                 double tests = 1) {
    std::vector<std::size_t> placed;
    std::size_t begin = runs.begin;
    for (std::size_t index = 0; index < found.size(); ++index) {
      const Stretch both{begin, index + 1 < found.size() ? found[index + 1] : runs.end};
      const std::size_t step = found[index] > begin ? place(found[index], both) : begin;
      if (step < both.begin + shortest_level || step + shortest_level > both.end) continue;
      placed.push_back(begin = step);
    }
    const std::vector<double> p_values = corrected_p_values(signal, stretches(runs, placed));
    for (std::size_t index = 0; index < placed.size(); ++index)
      p_values_[placed[index]] = std::min(p_values[index] * tests, 1.0);
  }

  /// Those that are largest in a sample of runs from the first to the last.
  std::vector<std::size_t> large_regions() {
    constexpr std::size_t samples = 8;
    std::map<std::size_t, double> shares;
    for (std::size_t sample = 0; sample <= samples; ++sample) {
      const std::size_t run = sample * (total_.size() - 1) / samples;
      for (const RegionValue& one : profile(run)) {
        const double share = one.value / total_.value(run);
        if (share >= least_change_) shares[one.region] = std::max(shares[one.region], share);
      }
    }
    std::vector<std::size_t> regions;
    for (const auto& share : shares) regions.push_back(share.first);
    std::ranges::stable_sort(regions, std::greater{}, [&](std::size_t region) { return shares[region]; });
    regions.resize(std::min(regions.size(), most_followed));
    return regions;
  }

  /// Looks only between the steps that are known, so that none is found twice.
  void search_large_regions() {
    const std::vector<std::size_t> regions = large_regions();
    if (regions.empty()) return;
    const auto tests = static_cast<double>(regions.size());
    const double usual_total = std::abs(quantile(data_.totals, 0.5));
    for (std::vector<double>& values : data_.follow(regions)) {
      const Signal region(std::move(values), 0.01 * usual_total);
      for (const Stretch runs : stretches(total_.whole(), steps())) {
        const StepRule rule{significance / tests, least_change_,
                            least_change_ * std::abs(total_.level(runs).value)};
        add_steps(find_steps(region, runs, rule), runs, region, tests);
      }
    }
  }

  const std::vector<RegionValue>& profile(std::size_t run) {
    const auto [entry, is_new] = profiles_.try_emplace(run);
    if (is_new) entry->second = data_.profile(run);
    return entry->second;
  }

  /// Of the regions that are known throughout, and large enough to account for any of a change.
  std::map<std::size_t, Track> tracks(Stretch window) {
    std::erase_if(profiles_, [&](const auto& entry) { return entry.first + runs_a_side < window.begin; });
    const std::vector<double> absent(window.size(), data_.additive ? 0 : unknown);
    std::map<std::size_t, Track> tracks;
    for (std::size_t run = window.begin; run < window.end; ++run) {
      for (const RegionValue& one : profile(run)) {
        const double size = data_.additive
                                ? std::fmax(std::abs(one.value), one.peak) / std::abs(total_.value(run))
                                : one.weight;
        if (size > least_change_ / 100) tracks.try_emplace(one.region, Track{absent, absent, absent});
      }
    }
    for (std::size_t run = window.begin; run < window.end; ++run) {
      for (const RegionValue& one : profile(run)) {
        const auto track = tracks.find(one.region);
        if (track == tracks.end()) continue;
        track->second.values[run - window.begin] = one.value;
        track->second.peaks[run - window.begin] = one.peak;
        track->second.weights[run - window.begin] = one.weight;
      }
    }
    std::erase_if(tracks, [](const auto& entry) { return !is_known(entry.second.values); });
    return tracks;
  }

  /// The machine's noise moves all regions alike, and leaves their shares of the total as they are. So the
  /// share that moves most clearly is a second witness, and mostly a far better one than the total. Empty if
  /// none moves.
  std::vector<double> evidence_of_shares(std::size_t step, Stretch window) {
    std::vector<double> best;
    double best_clarity = 4;  // in standard errors; less may be chance
    for (auto& entry : tracks(window)) {
      std::vector<double>& shares = entry.second.values;
      for (std::size_t at = 0; at < shares.size(); ++at) shares[at] /= total_.value(window.begin + at);
      if (!is_known(shares)) continue;
      const Signal share(std::move(shares));
      // At its own best place, since a step that is off by a few runs blurs both levels.
      const std::size_t at = settled_step(share, share.whole(), step - window.begin);
      const Level before = share.level({0, at}), after = share.level({at, share.size()});
      const double clarity = share.standard_errors_between(before, after);
      if (clarity <= best_clarity || std::min(before.runs, after.runs) < shortest_level - 1 ||
          std::abs(after.value - before.value) < least_change_ / 4)
        continue;
      best_clarity = clarity;
      best = evidence(share, share.whole(), before, after);
    }
    return best;
  }

  std::size_t place(std::size_t step, Stretch both) {
    for (int round = 0; data_.profile && round < 2; ++round) {
      const Stretch window = runs_around(step, both);
      std::vector<double> favour = evidence_of_shares(step, window);
      if (favour.empty()) break;
      const auto of_total =
          evidence(total_, window, total_.level({both.begin, step}), total_.level({step, both.end}));
      for (std::size_t at = 0; at < favour.size(); ++at) favour[at] += of_total[at];
      const std::size_t likeliest = window.begin + likeliest_step(favour);
      if (likeliest == step || likeliest == window.begin || likeliest == window.end) break;
      step = likeliest;
    }
    return step;
  }

  /// As if each run had taken just the time of its level. That takes out the machine's noise, and makes the
  /// regions' parts add up to the change, though they rest on fewer runs.
  std::vector<double> at_levels(std::vector<double> values, Stretch window,
                                const DetectedChange& change) const {
    for (std::size_t run = window.begin; run < window.end; ++run) {
      const double factor = (run < change.run ? change.before : change.after) / total_.value(run);
      if (std::isfinite(factor) && factor > 0) values[run - window.begin] *= factor;
    }
    return values;
  }

  std::vector<Shift> shifts(const DetectedChange& change, Stretch window) {
    const Stretch left{0, change.run - window.begin}, right{left.end, window.size()};
    std::vector<Shift> shifts;
    const std::map<std::size_t, Track> all = tracks(window);
    const bool weighted_mean = !data_.additive && is_weighted_mean(all, total_.value(window.begin));
    const auto step_in = [&](const Signal& signal) {
      return (signal.level(right).value - signal.level(left).value) / std::abs(change.before);
    };
    for (const auto& [region, track] : all) {
      const Track steady{at_levels(track.values, window, change), {}, track.weights};
      const Signal own(steady.values);
      Shift shift{{region, own.level(left).value, own.level(right).value}};
      const auto parts_of = [&](const Track& one) {
        return data_.additive ? one.values : parts_of_ratio(one, weighted_mean, change.before, shift.before);
      };
      if (!is_known(parts_of(track))) continue;
      const Signal part(parts_of(track));
      shift.contribution = step_in(Signal(parts_of(steady)));
      shift.beyond_noise = part.p_value(part.level(left), part.level(right)) < 0.01;
      if (is_known(track.peaks)) shift.peak_contribution = step_in(Signal(track.peaks));
      if (!std::isnan(shift.contribution) && shift.contribution != 0) shifts.push_back(shift);
    }
    return shifts;
  }

  /// The region that moved most in `direction`. But when one thread is held up and the others wait for it,
  /// the wait grows most; the cause is then the work whose slowest thread accounts for the change.
  std::vector<Shift>::iterator main_cause(std::vector<Shift>& shifts, double direction, double change) const {
    const auto largest =
        std::ranges::max_element(shifts, {}, [&](const Shift& one) { return one.contribution * direction; });
    if (!data_.waits || !data_.waits(largest->region)) return largest;
    const auto delay = [&](const Shift& one) {
      return one.beyond_noise && !data_.waits(one.region) ? one.peak_contribution * direction : 0;
    };
    const auto work = std::ranges::max_element(shifts, {}, delay);
    return delay(*work) > std::max(std::abs(change), largest->contribution * direction) / 2 ? work : largest;
  }

  /// Where the total hardly moves, a region that got worse is of more note than one that got better.
  double direction_of_note(const std::vector<Shift>& shifts) const {
    const double worse = data_.higher_is_better ? -1 : 1;
    const auto worsened = [&](const Shift& one) { return one.contribution * worse > least_change_ / 2; };
    return std::ranges::any_of(shifts, worsened) ? worse : -worse;
  }

  DetectedChange describe(Stretch left, Stretch right) {
    const Level before = total_.level(left), after = total_.level(right);
    DetectedChange change{right.begin, before.value, after.value, p_values_[right.begin]};
    if (!data_.profile) return change;
    std::vector<Shift> found = shifts(change, runs_around(change.run, {left.begin, right.end}));
    if (found.empty()) return change;

    const double size = relative_change(before.value, after.value);
    const bool shows = is_large_enough(before, after, {.least_change = least_change_}) &&
                       total_.p_value(before, after) < 0.05;
    const double direction = shows ? std::copysign(1, size) : direction_of_note(found);
    std::iter_swap(found.begin(), main_cause(found, direction, size));
    change.hidden = !shows && size * direction < std::abs(found[0].contribution) / 2;
    std::stable_sort(found.begin() + 1, found.end(), [](const Shift& a, const Shift& b) {
      return std::abs(a.contribution) > std::abs(b.contribution);
    });
    for (const Shift& shift : found) {
      const bool matters =
          shift.beyond_noise && std::abs(shift.contribution) >= std::abs(found[0].contribution) / 10;
      if (change.causes.empty() || (matters && change.causes.size() < most_causes))
        change.causes.push_back(shift);
    }
    return change;
  }

  const RunData& data_;
  Signal total_;
  double least_change_;
  std::map<std::size_t, double> p_values_;  // by the first run after each step
  std::map<std::size_t, std::vector<RegionValue>> profiles_;
};

}  // namespace

std::vector<std::size_t> steps_in_total(const Signal& total, Stretch runs, double least_change) {
  return find_steps(total, runs, {significance, least_change});
}

Stretch runs_around(std::size_t step, Stretch within) {
  return {step - std::min(step - within.begin, runs_a_side), std::min(step + runs_a_side, within.end)};
}

std::vector<DetectedChange> detect_changes(const RunData& data, double least_change) {
  return Detector(data, least_change).run();
}

}  // namespace perfvault
