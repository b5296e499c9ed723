// Simulated noise of real machines, as a factor for each run.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

namespace perfvault::testing {

/// The standard's engines give the same numbers everywhere, and its distributions do not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  double uniform() { return (static_cast<double>(engine_() >> 11) + 0.5) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  /// A factor around 1.
  double jitter(double deviation) { return 1 + deviation * normal(); }

 private:
  std::mt19937_64 engine_;
};

struct MachineNoise {
  const char* name = "";
  double plain = 0;        // the deviation of independent normal noise
  double lasting = 0;      // the deviation of AR(1) noise
  double correlation = 0;  // of that noise, from run to run
  double slow_chance = 0, slow_by = 0;
  double delay = 0;       // the mean of an exponential one
  double slow_again = 0;  // the chance that a slow run is followed by another, besides `slow_chance`
  double weekend = 0;     // how much slower two runs of every seven are

  std::vector<double> factors(std::size_t runs, Dice& dice) const {
    std::vector<double> all;
    bool is_slow = false;
    for (double drift = dice.normal(); all.size() < runs;) {
      drift = correlation * drift + std::sqrt(1 - correlation * correlation) * dice.normal();
      is_slow = dice.uniform() < slow_chance + (is_slow ? slow_again : 0);
      const double slow = (is_slow ? 1 + slow_by : 1) * (all.size() % 7 < 5 ? 1 : 1 + weekend);
      const double late = -delay * std::log(dice.uniform());
      all.push_back(slow * (dice.jitter(plain) + lasting * drift + late));
    }
    return all;
  }
};

inline constexpr MachineNoise plain_noise{"plain", 0.015};
inline constexpr MachineNoise two_level_noise{"two_levels", 0.005, 0, 0, 0.3, 0.08};
inline constexpr MachineNoise correlated_noise{"correlated", 0, 0.015, 0.6};
inline constexpr MachineNoise heavy_tailed_noise{"heavy_tails", 0.015, 0, 0, 0.02, 0.3};
inline constexpr MachineNoise slow_spells{"slow_spells", 0.005, 0, 0, 0.15, 0.08, 0, 0.45};
inline constexpr MachineNoise rare_slow_spells{"rare_slow_spells", 0.01, 0, 0, 0.04, 0.1, 0, 0.5};

inline constexpr std::array all_machine_noise{plain_noise,
                                              two_level_noise,
                                              correlated_noise,
                                              heavy_tailed_noise,
                                              MachineNoise{"loud", 0.08},
                                              MachineNoise{"seldom_slow", 0.005, 0, 0, 0.1, 0.15},
                                              MachineNoise{"sometimes_slow", 0.005, 0, 0, 0.2, 0.08},
                                              MachineNoise{"half_slow", 0.005, 0, 0, 0.5, 0.2},
                                              MachineNoise{"close_levels", 0.01, 0, 0, 0.3, 0.04},
                                              MachineNoise{"weakly_correlated", 0, 0.03, 0.3},
                                              MachineNoise{"loud_correlated", 0, 0.04, 0.6},
                                              MachineNoise{"long_correlated", 0, 0.02, 0.8},
                                              MachineNoise{"drift_under_plain", 0.01, 0.015, 0.8},
                                              MachineNoise{"correlated_two_levels", 0, 0.015, 0.6, 0.2, 0.1},
                                              MachineNoise{"delays", 0.002, 0, 0, 0, 0, 0.04},
                                              MachineNoise{"weekends", 0.01, 0, 0, 0, 0, 0, 0, 0.06},
                                              MachineNoise{"very_long_correlated", 0, 0.02, 0.9}};

}  // namespace perfvault::testing
