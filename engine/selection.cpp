#include "engine/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/nearest_names.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

struct Condition {
  std::string sql = "1";
  std::vector<std::string> parameters;

  void add(std::string_view clause, const std::vector<std::string>& values) {
    sql += fmt::format(" AND {}", clause);
    parameters.insert(parameters.end(), values.begin(), values.end());
  }
};

/// For GLOB, where only * is to be a wildcard: names do hold brackets and question marks.
std::string glob(std::string_view pattern) {
  std::string escaped;
  for (const char letter : pattern) {
    escaped += letter == '[' || letter == '?' ? std::string{'[', letter, ']'} : std::string(1, letter);
  }
  return escaped;
}

Condition filters(const Selection& selection) {
  Condition condition;
  for (const auto& [key, value] : selection.tags) {
    condition.add("EXISTS (SELECT 1 FROM tag WHERE trial_id = trial.id AND key = ? AND value GLOB ?)",
                  {key, glob(value)});
  }
  if (selection.since_us) condition.add("started_at >= ?", {iso_date(*selection.since_us)});
  if (selection.until_us) condition.add("started_at <= ?", {iso_date(*selection.until_us)});
  return condition;
}

std::vector<std::string> ids_in(std::string_view pattern) {
  std::vector<std::string> ids;
  for (std::string_view rest = pattern; !rest.empty();) {
    std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), item.size() + 1));
    item = trim(item);
    const auto id = parse_integer(item.substr(item.starts_with('@') ? 1 : 0));
    if (!id) throw UsageError(fmt::format("'{}' is not a trial's id; write @12, or @12,@15", pattern));
    ids.push_back(std::to_string(*id));
  }
  return ids;
}

Condition matching(std::string_view pattern, Condition condition) {
  if (pattern.starts_with('@')) {
    condition.add(fmt::format("id IN ({})", join(ids_in(pattern), ",")), {});
    return condition;
  }
  if (pattern.empty())
    throw UsageError("the selection is empty; name trials as application/experiment, or @id");
  for (const std::string_view column : {"application", "experiment", "name"}) {
    if (pattern.empty()) break;
    const std::string_view part = column == "name" ? pattern : pattern.substr(0, pattern.find('/'));
    condition.add(fmt::format("{} GLOB ?", column), {glob(part)});
    pattern.remove_prefix(std::min(pattern.size(), part.size() + 1));
  }
  return condition;
}

/// Names as deep as the pattern, or the full names of trials whose later parts are what was typed.
std::string suggestions(StoreReader& reader, std::string_view pattern) {
  const auto depth = std::count(pattern.begin(), pattern.end(), '/');
  std::vector<std::string> names, ending_so;
  for (const TrialInfo& trial : reader.trials()) {
    const std::array levels{trial.application, trial.experiment_name(), trial.full_name()};
    names.push_back(levels[static_cast<std::size_t>(std::min<std::ptrdiff_t>(depth, 2))]);
    for (const auto& level : levels) {
      if (level.ends_with("/" + std::string(pattern))) ending_so.push_back(level);
    }
  }
  if (names.empty()) return "; the store is empty";
  return did_you_mean(pattern, ending_so.empty() ? std::move(names) : std::move(ending_so));
}

void expect_a_match(StoreReader& reader, const std::string& pattern) {
  if (pattern.starts_with('@')) {
    for (const auto& id : ids_in(pattern)) {
      if (reader.trial(TrialId{std::stoll(id)})) continue;
      throw Error(fmt::format("there is no trial @{}; 'perfvault list' shows the ids", id));
    }
    return;
  }
  const Condition condition = matching(pattern, {});
  if (!reader.trials(condition.sql + " LIMIT 1", condition.parameters).empty()) return;
  throw Error(fmt::format("no trial matches '{}'{}", pattern, suggestions(reader, pattern)));
}

}  // namespace

std::vector<TrialInfo> select_trials(StoreReader& reader, const Selection& selection) {
  std::vector<TrialInfo> trials;
  if (selection.patterns.empty()) {
    const Condition condition = filters(selection);
    trials = reader.trials(condition.sql, condition.parameters);
  } else {
    Condition any{"0"};
    for (const auto& pattern : selection.patterns) {
      expect_a_match(reader, pattern);
      const Condition one = matching(pattern, filters(selection));
      any.sql += fmt::format(" OR ({})", one.sql);
      any.parameters.insert(any.parameters.end(), one.parameters.begin(), one.parameters.end());
    }
    trials = reader.trials(any.sql, any.parameters);
    if (trials.empty()) {
      throw Error(fmt::format("no trial of '{}' has those tags and dates; 'perfvault list' shows what it has",
                              join(selection.patterns, "', '")));
    }
  }
  if (selection.last && *selection.last < trials.size()) {
    trials.erase(trials.begin(), trials.end() - static_cast<std::ptrdiff_t>(*selection.last));
  }
  return trials;
}

TrialInfo select_trial(StoreReader& reader, const Selection& selection) {
  const auto trials = select_trials(reader, selection);
  if (trials.size() == 1) return trials.front();
  if (trials.empty()) throw Error("there is no such trial; 'perfvault list' shows what the store has");
  throw Error(fmt::format("'{}' matches {}, and one is wanted; choose by name, @id or --last 1: {}",
                          join(selection.patterns, "', '"), counted(trials.size(), "trial"),
                          some_labels(trials)));
}

std::string some_labels(const std::vector<TrialInfo>& trials) {
  constexpr std::size_t most = 12;
  std::vector<std::string> labels;
  for (std::size_t at = 0; at < std::min(trials.size(), most); ++at) labels.push_back(trials[at].label());
  return join(labels, ", ") + (trials.size() > most ? ", ..." : "");
}

}  // namespace perfvault
