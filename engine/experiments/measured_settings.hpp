// The runs of an experiment by their settings: what `sweep` ranks and `model` fits.
#pragma once

#include "engine/regression/followed_value.hpp"

namespace perfvault {

struct SettingsOptions : FollowOptions {
  std::vector<std::string> over;
  std::vector<std::string> group_by;
  std::optional<bool> higher_is_better;  // otherwise told from the metric
};

/// The repeats of one value of each key.
struct MeasuredSetting {
  std::vector<std::string> key_values;
  std::string label;  // "threads=8, size=64"
  std::vector<TrialInfo> trials;
  std::vector<double> values;  // one a trial, and finite
};

struct SettingsGroup {
  std::string label;                      // empty unless the trials were grouped
  std::vector<MeasuredSetting> settings;  // in the order of the first key's values, then the second's
};

struct MeasuredSettings {
  std::vector<std::string> keys;
  std::vector<SettingsGroup> groups;
  std::string name;  // what the trials share: "lulesh/sizes"
  std::optional<Event> region;
  std::string metric, unit;
  std::string quantity;         // what a value is: "Run time"
  std::string region_quantity;  // likewise for any region
  bool additive = true;
  bool summed = false;  // over threads
  std::optional<bool> higher_is_better;
  bool alike = true;  // false if another setting splits some repeats into levels, which a note names
  std::vector<std::string> notes;
};

/// Trials that lack a key or a value are left out, and counted in a note. Throws NotAvailable if that is all
/// of them, or if their values are not the same thing.
MeasuredSettings measure_settings(StoreReader& reader, RegionMatcher& matcher,
                                  const std::vector<TrialInfo>& trials, const SettingsOptions& options);

}  // namespace perfvault
