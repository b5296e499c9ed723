#include "engine/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

#include "engine/nearest_names.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

bool is_hash(const std::string& text) {
  return text.size() >= 7 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Starts like "2025-03-31T14:05".
bool is_moment(std::string_view value) {
  constexpr std::string_view form = "0000-00-00T00:00";
  return value.size() >= form.size() &&
         std::equal(form.begin(), form.end(), value.begin(), [](char wanted, char letter) {
           return wanted == '0' ? letter >= '0' && letter <= '9' : letter == wanted || letter == ' ';
         });
}

/// Puts the groups, which are oldest first, in the order of one key's values.
template <class Group>
void sort_groups(std::vector<Group>& groups, std::size_t key) {
  const auto unset = std::stable_partition(groups.begin(), groups.end(),
                                           [&](const Group& group) { return group.values[key].has_value(); });
  std::vector<std::string> values;
  for (auto group = groups.begin(); group != unset; ++group) values.push_back(*group->values[key]);
  std::vector<Group> sorted;
  for (const std::size_t at : order_of(values)) sorted.push_back(std::move(groups[at]));
  std::ranges::move(sorted, groups.begin());
}

}  // namespace

TrialInfo info_of(StoreReader& reader, TrialId id) {
  std::optional<TrialInfo> trial = reader.trial(id);
  if (!trial) throw Error(fmt::format("there is no trial @{}", number(id)));
  return std::move(*trial);
}

ParameterLookup::ParameterLookup(StoreReader& reader)
    : reader_(reader),
      tag_(reader.connection(), "SELECT value FROM tag WHERE trial_id = ? AND key = ?"),
      metadata_(reader.connection(),
                "SELECT value, thread_id IS NULL FROM main.metadata WHERE trial_id = ? AND key = ?") {}

ParameterValue ParameterLookup::value(const TrialInfo& trial, const std::string& key) {
  const auto found_in = [](Query& query) {
    std::string value = query.text(0);
    query.reset();
    return value;
  };
  if (tag_.with(trial.id, KeptText{key}).next()) return found_in(tag_);
  std::set<std::string> of_threads;
  for (metadata_.with(trial.id, KeptText{key}); metadata_.next();) {
    if (metadata_.integer(1) != 0) return found_in(metadata_);
    of_threads.insert(metadata_.text(0));
  }
  if (!of_threads.empty()) return join({of_threads.begin(), of_threads.end()}, ", ");
  if (key == "experiment") return trial.experiment;
  const auto count = key == "ranks"        ? trial.ranks
                     : key == "threads"    ? trial.threads
                     : key == "processors" ? trial.processors
                                           : std::nullopt;
  return count ? ParameterValue(std::to_string(*count)) : std::nullopt;
}

template <class Item>
void ParameterLookup::expect(const std::vector<Item>& trials, const std::string& key) {
  if (trials.empty() || std::ranges::any_of(trials, [&](const Item& trial) {
        return value(info_of(reader_, trial), key).has_value();
      }))
    return;
  std::set<std::string> known{"ranks", "threads", "processors", "experiment"};
  known.erase(key);
  for (const Item& trial : trials) {
    for (const auto& tag : reader_.tags(info_of(reader_, trial))) known.insert(tag.first);
  }
  for (const Metadata& item : reader_.metadata(info_of(reader_, trials.back()), false))
    known.insert(item.key);
  throw Error(fmt::format("none of these trials has a tag or metadata '{}'{}", key,
                          did_you_mean(key, {known.begin(), known.end()})));
}

template void ParameterLookup::expect(const std::vector<TrialInfo>&, const std::string&);
template void ParameterLookup::expect(const std::vector<TrialId>&, const std::string&);

std::string group_label(const std::vector<std::string>& keys, const std::vector<ParameterValue>& values) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < keys.size(); ++at)
    parts.push_back(keys[at] + "=" + values[at].value_or("(not set)"));
  return join(parts, ", ");
}

template <class Item>
std::vector<GroupOf<Item>> group_trials(StoreReader& reader, std::vector<Item> trials,
                                        const std::vector<std::string>& keys) {
  ParameterLookup parameters(reader);
  for (const std::string& key : keys) parameters.expect(trials, key);
  std::vector<GroupOf<Item>> groups;
  if (keys.empty()) {
    if (!trials.empty()) groups.emplace_back().trials = std::move(trials);
    return groups;
  }
  std::map<std::vector<ParameterValue>, std::vector<Item*>> members;
  std::vector<ParameterValue> values(keys.size());
  for (Item& trial : trials) {
    reader.throw_if_cancelled();
    const TrialInfo& info = info_of(reader, trial);
    for (std::size_t at = 0; at < keys.size(); ++at) values[at] = parameters.value(info, keys[at]);
    const auto [entry, is_new] = members.try_emplace(values);
    if (is_new) groups.push_back({values, group_label(keys, values)});
    entry->second.push_back(&trial);
  }
  for (GroupOf<Item>& group : groups) {
    const std::vector<Item*>& own = members[group.values];
    group.trials.reserve(own.size());
    for (Item* trial : own) group.trials.push_back(std::move(*trial));
  }
  for (std::size_t key = keys.size(); key-- > 0;) sort_groups(groups, key);
  return groups;
}

template std::vector<GroupOf<TrialInfo>> group_trials(StoreReader&, std::vector<TrialInfo>,
                                                      const std::vector<std::string>&);
template std::vector<GroupOf<TrialId>> group_trials(StoreReader&, std::vector<TrialId>,
                                                    const std::vector<std::string>&);

std::vector<TrialInfo> with_groups(StoreReader& reader, std::vector<TrialInfo> trials,
                                   const std::vector<std::string>& keys) {
  if (keys.empty()) return trials;
  std::vector<TrialInfo> labelled;
  for (TrialGroup& group : group_trials(reader, std::move(trials), keys)) {
    for (TrialInfo& trial : group.trials) labelled.emplace_back(std::move(trial)).group = group.label;
  }
  return labelled;
}

bool are_numbers(const std::vector<std::string>& values) {
  return std::ranges::all_of(values, [](const std::string& text) { return std::isfinite(number_in(text)); });
}

std::vector<std::size_t> order_of(const std::vector<std::string>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  if (are_numbers(values)) {
    std::ranges::stable_sort(order, {}, [&](std::size_t at) { return number_in(values[at]); });
  } else if (std::ranges::all_of(values, is_hash)) {
    std::map<std::string, std::size_t> first_run;
    for (const std::size_t at : order) first_run.emplace(values[at], at);
    std::ranges::stable_sort(order, {}, [&](std::size_t at) { return first_run[values[at]]; });
  } else {
    std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
      return strverscmp(values[a].c_str(), values[b].c_str()) < 0;
    });
  }
  return order;
}

bool has_word(std::string_view key, std::initializer_list<std::string_view> words) {
  std::string spaced = " " + lower_case(key) + " ";
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  return std::ranges::any_of(words, [&](std::string_view word) {
    for (std::size_t at = spaced.find(word); at != std::string::npos; at = spaced.find(word, at + 1)) {
      if (spaced[at - 1] == ' ' && spaced[at + word.size()] == ' ') return true;
    }
    return false;
  });
}

bool names_a_version(std::string_view key) {
  return has_word(key, {"commit", "revision", "rev", "git", "svn", "sha", "version", "branch"});
}

bool is_incidental(std::string_view key, std::string_view value) {
  if (has_word(key, {"pid",        "ppid",       "tid",
                     "uuid",       "timestamp",  "jobid",
                     "job id",     "process id", "thread id",
                     "step id",    "stepid",     "session id",
                     "local time", "utc time",   "start time",
                     "end time",   "merge time", "elapsed",
                     "launchdate", "launchday",  "figure of merit"})) {
    return true;
  }
  return !names_a_version(key) && (lower_case(key) == "date" || is_moment(value));
}

}  // namespace perfvault
