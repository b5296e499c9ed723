#include "engine/selection.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstring>
#include <set>
#include <tuple>

#include "engine/nearest_names.hpp"
#include "engine/no_such_trial.hpp"
#include "engine/parameters.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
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

bool is_literal(StoreReader& reader, const TagFilter& filter) {
  if (filter.relation == "=" && filter.value.find(',') == std::string::npos) return true;
  if (!filter.literal) return false;
  Query query(reader.connection(), "SELECT 1 FROM tag WHERE key = ? AND value GLOB ? LIMIT 1");
  return query.with(filter.literal->first, glob(filter.literal->second)).next();
}

bool is_one_of(const std::string& value, std::string_view alternatives) {
  for (std::string_view rest = alternatives; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), item.size() + 1));
    if (fnmatch(glob(trim(item)).c_str(), value.c_str(), FNM_NOESCAPE) == 0) return true;
  }
  return value == alternatives;
}

/// As numbers if the bound is one, and then words are out of any range; otherwise as versions.
bool is_in_range(const std::string& value, const TagFilter& filter) {
  const double bound = number_in(filter.value);
  const bool is_version =
      std::isnan(bound) || has_word(filter.key, {"version", "release"}) || std::ranges::count(value, '.') > 1;
  if (std::isnan(bound) && parse_integer(value) && filter.value.find('.') == std::string::npos) {
    throw Error(
        fmt::format("'{}' is not a number, and so cannot bound {}={}", filter.value, filter.key, value));
  }
  // "v1.2" and "1.2" are the same version.
  const auto digits = [](const std::string& text) {
    return text.c_str() +
           (text.starts_with('v') && std::isdigit(static_cast<unsigned char>(text[1])) != 0 ? 1 : 0);
  };
  const double beyond =
      is_version ? strverscmp(digits(value), digits(filter.value)) : number_in(value) - bound;
  return (filter.relation[0] == '<' ? beyond < 0 : beyond > 0) ||
         (filter.relation.size() == 2 && beyond == 0);
}

bool passes(StoreReader& reader, ParameterLookup& parameters, const TagFilter& filter,
            const TrialInfo& trial) {
  if (filter.relation == "=" && !reader.tags(trial).contains(filter.key)) return false;
  const ParameterValue value = parameters.value(trial, filter.key);
  if (filter.relation == "!=") return !value || !is_one_of(*value, filter.value);
  return value && (filter.relation[0] == '=' ? is_one_of(*value, filter.value) : is_in_range(*value, filter));
}

/// `trials` are TrialInfos or ids.
template <class Item>
void keep_matching(StoreReader& reader, const TagFilter& filter, std::vector<Item>& trials) {
  ParameterLookup parameters(reader);
  if (filter.relation == "!=") parameters.expect(trials, filter.key);  // or a misspelt key would select all
  if (filter.value.empty() && filter.relation.find_first_of("<>") == 0)
    throw UsageError(fmt::format("the range '{}{}' has no bound", filter.key, filter.relation));
  std::erase_if(
      trials, [&](const Item& trial) { return !passes(reader, parameters, filter, info_of(reader, trial)); });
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
      throw NoSuchTrial(fmt::format("there is no trial @{}; {} shows the ids", id, mention_command("list")));
    }
    return;
  }
  const Condition condition = matching(pattern, {});
  if (!reader.trials(condition.sql + " LIMIT 1", condition.parameters).empty()) return;
  throw NoSuchTrial(fmt::format("no trial matches '{}'{}", pattern, suggestions(reader, pattern)));
}

/// A query a pattern, since SQLite limits the depth of a condition.
std::vector<TrialInfo> matching_any(StoreReader& reader, const std::vector<std::string>& patterns,
                                    const Condition& filters) {
  std::vector<TrialInfo> trials;
  std::set<TrialId> taken;
  for (const std::string& pattern : patterns) {
    expect_a_match(reader, pattern);
    const Condition condition = matching(pattern, filters);
    std::vector<TrialInfo> found = reader.trials(condition.sql, condition.parameters);
    if (patterns.size() == 1) return found;
    for (TrialInfo& trial : found) {
      if (taken.insert(trial.id).second) trials.push_back(std::move(trial));
    }
  }
  std::ranges::sort(trials, {}, [](const TrialInfo& trial) { return std::tie(trial.started_at, trial.id); });
  return trials;
}

/// `fetch` gives the trials, oldest first, that match the patterns and the filters that SQL can apply.
template <class Item, class Fetch>
std::vector<Item> selected(StoreReader& reader, const Selection& selection, Fetch fetch) {
  Condition filters;
  std::vector<const TagFilter*> others;
  for (const TagFilter& filter : selection.tags) {
    if (!is_literal(reader, filter)) {
      others.push_back(&filter);
    } else if (const auto& tag = filter.literal) {
      filters.add("EXISTS (SELECT 1 FROM tag WHERE trial_id = trial.id AND key = ? AND value GLOB ?)",
                  {tag->first, glob(tag->second)});
    }
  }
  if (selection.since_us) filters.add("started_at >= ?", {iso_date(*selection.since_us)});
  if (selection.until_us) filters.add("started_at <= ?", {iso_date(*selection.until_us)});

  std::vector<Item> trials = fetch(filters);
  for (const TagFilter* filter : others) keep_matching(reader, *filter, trials);
  if (trials.empty() && !selection.patterns.empty()) {
    throw NoSuchTrial(fmt::format("no trial of '{}' has those tags and dates; {} shows what it has",
                                  join(selection.patterns, "', '"), mention_command("list")));
  }
  if (selection.last && *selection.last < trials.size()) {
    trials.erase(trials.begin(), trials.end() - static_cast<std::ptrdiff_t>(*selection.last));
  }
  return trials;
}

}  // namespace

TagFilter::TagFilter(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals != std::string_view::npos)
    literal = {valid_utf8(trim(text.substr(0, equals))), valid_utf8(trim(text.substr(equals + 1)))};
  std::size_t begin = equals == std::string_view::npos ? text.find_first_of("<>") : equals, end = begin + 1;
  if (literal && equals > 0 && std::string_view("<>!").find(text[equals - 1]) != std::string_view::npos) {
    --begin;
  } else if (literal && text.substr(end).starts_with('=')) {
    ++end;
  }
  if (begin == std::string_view::npos || (literal ? literal->first : trim(text.substr(0, begin))).empty()) {
    throw UsageError(fmt::format(
        "the tag '{}' is not of the form KEY=VALUE, such as compiler=gcc-13, or a range, such as 'size>=64' "
        "in quotes",
        text));
  }
  key = valid_utf8(trim(text.substr(0, begin)));
  relation = text.substr(begin, end - begin);
  value = valid_utf8(trim(text.substr(end)));
}

std::vector<TagFilter> parse_tag_filters(const std::vector<std::string>& texts) {
  std::vector<TagFilter> filters;
  std::set<std::string> fixed;
  for (const std::string& text : texts) {
    const TagFilter& filter = filters.emplace_back(text);
    if (filter.relation == "=" && !fixed.insert(filter.key).second) {
      throw UsageError(fmt::format(
          "the tag '{0}' is given twice, and takes one value; for either, write {0}=A,B", filter.key));
    }
  }
  return filters;
}

std::vector<TrialInfo> select_trials(StoreReader& reader, const Selection& selection) {
  return selected<TrialInfo>(reader, selection, [&](const Condition& filters) {
    return selection.patterns.empty() ? reader.trials(filters.sql, filters.parameters)
                                      : matching_any(reader, selection.patterns, filters);
  });
}

std::vector<TrialId> select_trial_ids(StoreReader& reader, const Selection& selection) {
  return selected<TrialId>(reader, selection, [&](const Condition& filters) {
    expect_a_match(reader, selection.patterns.at(0));
    const Condition condition = matching(selection.patterns[0], filters);
    Query query(reader.connection(),
                "SELECT id FROM main.trial WHERE " + condition.sql + " ORDER BY started_at, id");
    int position = 0;
    for (const std::string& parameter : condition.parameters) query.bind(++position, parameter);
    std::vector<TrialId> ids;
    while (query.next()) ids.push_back(TrialId{query.integer(0)});
    return ids;
  });
}

TrialInfo select_trial(StoreReader& reader, const Selection& selection) {
  const auto trials = select_trials(reader, selection);
  if (trials.size() == 1) return trials.front();
  if (trials.empty())
    throw NoSuchTrial("there is no such trial; " + mention_command("list") + " shows what the store has");
  throw Error(fmt::format("'{}' matches {}, and one is wanted; choose by name, @id or {}: {}",
                          join(selection.patterns, "', '"), counted(trials.size(), "trial"),
                          mention("last", "1"), some_labels(trials)));
}

std::string some_labels(const std::vector<TrialInfo>& trials) {
  constexpr std::size_t most = 12;
  std::vector<std::string> labels;
  for (std::size_t at = 0; at < std::min(trials.size(), most); ++at) labels.push_back(trials[at].label());
  return join(labels, ", ") + (trials.size() > most ? ", ..." : "");
}

}  // namespace perfvault
