#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

struct Selection {
  /// Each is "@12", "@3,@5", or "application[/experiment[/name]]" with * wildcards. None selects every trial.
  std::vector<std::string> patterns;
  std::vector<std::pair<std::string, std::string>> tags;  // all must match; a value may hold *
  std::optional<std::int64_t> since_us;
  std::optional<std::int64_t> until_us;
  std::optional<std::size_t> last;
};

/// Oldest first. Throws Error, with the nearest names, for a pattern that matches nothing, and if the
/// filters leave nothing. Only a selection without patterns may come back empty.
std::vector<TrialInfo> select_trials(StoreReader& reader, const Selection& selection);

/// Throws Error that lists the trials if there are several.
TrialInfo select_trial(StoreReader& reader, const Selection& selection);

/// The first few, for a message.
std::string some_labels(const std::vector<TrialInfo>& trials);

}  // namespace perfvault
