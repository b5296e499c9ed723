#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

/// What one --tag asks for: "compiler=gcc*", "compiler=gcc,clang", "size>=64".
struct TagFilter {
  std::string key;
  std::string relation;  // = on tags; or ==, !=, <, <=, > or >= on any parameter
  std::string value;

  /// Throws UsageError unless the text has one of those forms.
  explicit TagFilter(std::string_view text);
  TagFilter(const std::pair<const std::string, std::string>& tag) : TagFilter(tag.first + "=" + tag.second) {}

  /// As a tag's key and value, which it is if the store has such a tag: "size>" and "64" for "size>=64".
  std::optional<std::pair<std::string, std::string>> literal;
};

/// Throws UsageError also if a tag is given two values, which no trial has.
std::vector<TagFilter> parse_tag_filters(const std::vector<std::string>& texts);

struct Selection {
  /// Each is "@12", "@3,@5", or "application[/experiment[/name]]" with * wildcards. None selects every trial.
  std::vector<std::string> patterns;
  std::vector<TagFilter> tags;  // all must match
  std::optional<std::int64_t> since_us;
  std::optional<std::int64_t> until_us;
  std::optional<std::size_t> last;
};

/// Oldest first. Throws Error, with the nearest names, for a pattern that matches nothing, and if the
/// filters leave nothing. Only a selection without patterns may come back empty.
std::vector<TrialInfo> select_trials(StoreReader& reader, const Selection& selection);

/// Their ids alone, which take far less memory. The selection must have exactly one pattern.
std::vector<TrialId> select_trial_ids(StoreReader& reader, const Selection& selection);

/// Throws Error that lists the trials if there are several.
TrialInfo select_trial(StoreReader& reader, const Selection& selection);

/// The first few, for a message.
std::string some_labels(const std::vector<TrialInfo>& trials);

}  // namespace perfvault
