// Which setting is best, by how much, and whether that is beyond noise.
#pragma once

#include "engine/experiments/measured_settings.hpp"
#include "engine/experiments/repeats.hpp"
#include "engine/table.hpp"

namespace perfvault {

enum class Standing : std::uint8_t {
  best,
  tied,      // within the noise of the best
  worse,     // beyond noise
  untested,  // there are no repeats, or they are not alike
};

struct SweptSetting {
  std::vector<std::string> key_values;
  std::string label;
  std::size_t runs = 0;
  Estimate median;
  double relative_to_best = unknown;  // its median over the best one
  double p_value = unknown;           // of its difference from the best, corrected for the number of settings
  Standing standing = Standing::untested;
};

struct SweptGroup {
  std::string label;
  std::vector<SweptSetting> settings;  // in the order of the keys' values
  std::size_t best = 0;
};

struct Sweep {
  MeasuredSettings of;  // without its groups
  std::vector<SweptGroup> groups;
  bool higher_is_better = false;
};

/// Throws UsageError if it is unknown which way is better.
Sweep sweep(StoreReader& reader, const std::vector<TrialInfo>& trials, const SettingsOptions& options);

/// A row a setting.
Table sweep_table(const Sweep& sweep);
/// For each of the first few groups: the best setting, and what stands nearest to it.
std::vector<std::string> sweep_conclusion(const Sweep& sweep);

}  // namespace perfvault
