#include "engine/regression/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/regression/detector.hpp"
#include "engine/regression/student.hpp"
#include "schema/base/digits.hpp"

namespace perfvault {
namespace {

std::vector<Stretch> finer_stretches(const Signal& signal, const std::vector<std::size_t>& steps,
                                     double limit) {
  std::vector<Stretch> parts;
  for (const Stretch runs : stretches(signal.whole(), steps)) {
    for (const Stretch part : stretches(runs, steps_in_total(signal, runs, limit / 4))) parts.push_back(part);
  }
  return parts;
}

/// Whether earlier runs were so often as far off, in `direction`, that the newest ones tell nothing.
bool has_precedent(const Signal& signal, Stretch earlier, const Level& level, double direction) {
  const double far = 0.75 * (signal[signal.size() - 1] - level.mean) * direction;
  const auto is_far = [&](std::size_t run) { return (signal[run] - level.mean) * direction >= far; };
  double in_a_row = 1, before = 0;
  for (; earlier.size() > 0 && is_far(earlier.end - 1); --earlier.end) ++in_a_row;
  for (std::size_t run = earlier.begin; run < earlier.end; ++run) before += is_far(run) ? 1 : 0;
  return before >= 2 && std::pow(before / static_cast<double>(earlier.size()), in_a_row) > 0.025;
}

/// Whether the newest run lies further from the `earlier` ones, in `direction`, than one run in 400 would; or
/// the newest two do together. The bound stops at 4 deviations, or a short series could never fail.
bool stands_out(const Signal& signal, Stretch earlier, double direction) {
  const Level level = signal.level(earlier);
  if (has_precedent(signal, earlier, level, direction)) return false;
  const Spread spread = signal.spread(level);
  const double bound = std::min(student_critical(0.0025, spread.freedom), 4.0) * spread.deviation;
  const double newest = (signal[signal.size() - 1] - level.mean) * direction;
  const double previous = (signal[signal.size() - 2] - level.mean) * direction;
  return newest > bound * std::sqrt(1 + 1 / level.runs) ||
         std::min(newest, previous) > bound * std::sqrt(0.5 + 1 / level.runs);
}

}  // namespace

PresentState judge_present(const Signal& signal, const std::vector<std::size_t>& steps, double limit,
                           bool higher_is_better) {
  using Kind = PresentState::Kind;
  const std::size_t size = signal.size();
  if (size < 2) return {};
  const double worse = higher_is_better ? -1 : 1;

  // A series too short for two levels is judged by its first half.
  std::vector<Stretch> parts =
      size < 2 * shortest_level ? std::vector<Stretch>{{0, size / 2}} : finer_stretches(signal, steps, limit);
  const Stretch before_newest{parts.back().begin, std::min(parts.back().end, size - 1)};
  if (parts.size() == 1) parts = {before_newest};
  const Stretch best_runs =
      std::ranges::min(parts, {}, [&](Stretch runs) { return signal.level(runs).value * worse; });
  const double best = signal.level(best_runs).value;
  const auto state = [&](Kind kind, double value) {
    return PresentState{
        kind, relative_change(best, value) * worse, value, best, best_runs, parts.back().begin};
  };
  const auto over = [&](double value) { return is_over(relative_change(best, value) * worse, limit); };

  const double present = signal.level(parts.back()).value, newest = signal.value(size - 1);
  if (over(present)) {
    return !over(newest) && stands_out(signal, before_newest, -worse) ? state(Kind::mended, newest)
                                                                      : state(Kind::worse_level, present);
  }
  if (!over(newest)) return state(Kind::within_limit, newest);
  const bool noise_is_unknown = size == 2;
  return state(
      noise_is_unknown || stands_out(signal, before_newest, worse) ? Kind::worse_newest : Kind::within_noise,
      newest);
}

std::string with_unit(double value, std::string_view unit) {
  const bool is_long = std::abs(value) >= 999.95 && std::abs(value) < 1e9;
  const std::string number =
      is_long ? with_separators(fmt::format("{:.0f}", value)) : fmt::format("{:.4g}", value);
  return unit.empty() || unit == "count" ? number : fmt::format("{} {}", number, unit);
}

std::string worse_or_better(double worsening) {
  if (worsening == 0) return "the same as";
  const double percent = std::abs(worsening) * 100;
  const std::string size =
      std::isinf(percent) ? "infinitely" : fmt::format("{:.{}f}%", percent, percent < 1 ? 2 : 1);
  return size + (worsening > 0 ? " worse than" : " better than");
}

}  // namespace perfvault
