// What --fail-above decides.
#pragma once

#include <cstdint>
#include <string>

#include "engine/regression/signal.hpp"

namespace perfvault {

struct Verdict {
  bool failed = false;
  std::vector<std::string> reasons;  // whole sentences
};

/// A series' present state against the best level that it has held.
struct PresentState {
  enum class Kind : std::uint8_t {
    alone,         // there is one run, and nothing to judge it by
    within_limit,  // passes
    within_noise,  // passes: the newest run is over the limit, but no further off than runs usually are
    mended,        // passes: the level is over the limit, and the newest run is clearly back
    worse_level,   // fails
    worse_newest,  // fails: the newest run, by itself, is over the limit and beyond noise
  };
  Kind kind = Kind::alone;
  double worsening = 0;  // of what was judged, as a fraction of `best`
  double value = 0;      // the present level's, or the newest run's
  double best = 0;
  Stretch best_runs;
  std::size_t since = 0;  // the first run of the present level

  bool fails() const { return kind == Kind::worse_level || kind == Kind::worse_newest; }
};

/// `steps` are the series' changes. Smaller ones are looked for too, since they may add up to `limit`.
PresentState judge_present(const Signal& signal, const std::vector<std::size_t>& steps, double limit,
                           bool higher_is_better);

/// Whether a worsening is over the limit by more than rounding.
inline bool is_over(double worsening, double limit) { return worsening > limit + 1e-12; }

/// "133.3 s"
std::string with_unit(double value, std::string_view unit);
/// "5.1% worse than", "0.30% better than" or "the same as".
std::string worse_or_better(double worsening);

}  // namespace perfvault
