// What a KEY is, in --group-by, --pair-by, --over and --order-by: a tag, else a metadata item, or `ranks`,
// `threads`, `processors` or `experiment`.
#pragma once

#include "schema/store/query.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// Nothing where a trial lacks the key.
using ParameterValue = std::optional<std::string>;

/// For code that takes trials either whole or, to save memory, by their ids.
inline const TrialInfo& info_of(StoreReader&, const TrialInfo& trial) { return trial; }
TrialInfo info_of(StoreReader& reader, TrialId id);

/// Looks keys up, for any number of trials.
class ParameterLookup {
 public:
  explicit ParameterLookup(StoreReader& reader);

  /// Where a trial's threads differ in a metadata item, as in their hosts, it is the list of their values.
  ParameterValue value(const TrialInfo& trial, const std::string& key);
  /// Throws Error, with the nearest keys, unless some trial has the key.
  template <class Item>
  void expect(const std::vector<Item>& trials, const std::string& key);

 private:
  StoreReader& reader_;
  Query tag_, metadata_;
};

/// Trials that agree in some keys.
template <class Item>
struct GroupOf {
  std::vector<ParameterValue> values;  // one a key
  std::string label;                   // "compiler=gcc, size=64": the `group` of tables; empty without keys
  std::vector<Item> trials;            // in the order in which they were given
};
using TrialGroup = GroupOf<TrialInfo>;

/// In the order of the first key's values (see `order_of`), then the second's; trials that lack a key are a
/// last group, "KEY=(not set)". Without keys, all are one group. Throws Error if no trial has a key.
template <class Item>
std::vector<GroupOf<Item>> group_trials(StoreReader& reader, std::vector<Item> trials,
                                        const std::vector<std::string>& keys);

/// The trials of one group after another, each with its `group`.
std::vector<TrialInfo> with_groups(StoreReader& reader, std::vector<TrialInfo> trials,
                                   const std::vector<std::string>& keys);

std::string group_label(const std::vector<std::string>& keys, const std::vector<ParameterValue>& values);

bool are_numbers(const std::vector<std::string>& values);

/// The positions of `values`, which are oldest first, in their order: as numbers if all are; commit hashes by
/// their first run; other text as versions, with "v1.9" before "v1.10". Equal ones stay as they are.
std::vector<std::size_t> order_of(const std::vector<std::string>& values);

/// Whether the key holds one of these words or phrases: "SLURM_JOB_ID" holds "job id", and not "jo".
bool has_word(std::string_view key, std::initializer_list<std::string_view> words);

/// Whether a metadata item tells only which process this was, or when it ran.
bool is_incidental(std::string_view key, std::string_view value);

/// Whether the key says which code ran: a commit, a branch or a version.
bool names_a_version(std::string_view key);

}  // namespace perfvault
