#include "engine/regression/circumstances.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

struct Key {
  bool is_metadata = false;
  std::string name;
  auto operator<=>(const Key&) const = default;
};
using Setting = std::optional<std::string>;
using Settings = std::map<Key, std::vector<Setting>>;  // a value a run

/// "SLURM_JOB_ID" gives " slurm job id ", in which whole words can be searched for.
bool has_word(std::string_view key, std::initializer_list<std::string_view> words) {
  std::string spaced = " " + lower_case(key) + " ";
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  return std::ranges::any_of(words, [&](std::string_view word) {
    return spaced.find(fmt::format(" {} ", word)) != std::string::npos;
  });
}

bool names_a_version(std::string_view key) {
  return has_word(key, {"commit", "revision", "rev", "git", "svn", "sha", "version", "branch"});
}

/// Starts like "2025-03-31T14:05".
bool is_moment(std::string_view value) {
  constexpr std::string_view form = "0000-00-00T00:00";
  return value.size() >= form.size() &&
         std::equal(form.begin(), form.end(), value.begin(), [](char wanted, char letter) {
           return wanted == '0' ? letter >= '0' && letter <= '9' : letter == wanted || letter == ' ';
         });
}

/// Whether it tells only which process this was, or when it ran.
bool is_incidental(const std::string& key, const std::set<std::string>& values) {
  if (has_word(key, {"pid", "ppid", "tid", "uuid", "timestamp", "jobid", "job id", "process id", "thread id",
                     "step id", "stepid", "session id", "local time", "utc time", "start time", "end time",
                     "merge time", "elapsed"})) {
    return true;
  }
  return !names_a_version(key) && (lower_case(key) == "date" || is_moment(*values.begin()));
}

/// A clock rate or a memory size is a reading, which wavers on one machine.
bool are_same(const Key& key, const Setting& a, const Setting& b) {
  if (a == b) return true;
  if (!a || !b || !key.is_metadata || !has_word(key.name, {"mhz", "memory size"})) return false;
  const auto reading = [](const std::string& text) {
    return parse_real(text.substr(0, text.find_first_not_of("0123456789."))).value_or(unknown);
  };
  return std::abs(reading(*b) / reading(*a) - 1) < 0.02;
}

std::string listed(const std::vector<std::string>& values, std::size_t most) {
  if (values.size() <= most) return join(values, ", ");
  return fmt::format("{} and {} more",
                     join({values.begin(), values.begin() + static_cast<std::ptrdiff_t>(most)}, ", "),
                     values.size() - most);
}

/// Where threads differ, as in their hosts, a trial's value is the list of theirs.
Settings settings_of(StoreReader& reader, const std::vector<TrialInfo>& runs) {
  Settings settings;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto set = [&](Key key, std::string value) {
      settings.try_emplace(std::move(key), runs.size()).first->second[run] = std::move(value);
    };
    for (const auto& [key, value] : reader.tags(runs[run])) set({false, key}, value);
    std::map<std::string, std::set<std::string>> metadata;
    for (Metadata& entry : reader.metadata(runs[run])) metadata[entry.key].insert(std::move(entry.value));
    for (const auto& [key, values] : metadata) {
      if (!is_incidental(key, values)) set({true, key}, listed({values.begin(), values.end()}, 8));
    }
  }
  return settings;
}

/// What varies from run to run is noise, unless a person set it or it says which code ran.
bool matters_though_unsteady(const Key& key) { return !key.is_metadata || names_a_version(key.name); }

std::vector<Setting> distinct(const Key& key, std::span<const Setting> values) {
  std::vector<Setting> found;
  for (const Setting& value : values) {
    if (std::ranges::none_of(found, [&](const Setting& other) { return are_same(key, value, other); }))
      found.push_back(value);
  }
  return found;
}

Setting joined(const std::vector<Setting>& values) {
  if (values.size() == 1) return values[0];
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const Setting& value : values) texts.push_back(value.value_or("(not set)"));
  return listed(texts, 4);
}

void put_steady_first(std::vector<Circumstance>& found) {
  std::stable_partition(found.begin(), found.end(), [](const Circumstance& one) { return one.steady; });
}

/// Up to 50 trials, evenly spread, which bounds the metadata that is read.
void add_sample(std::vector<TrialInfo>& sample, const std::vector<TrialInfo>& trials) {
  const std::size_t count = std::min<std::size_t>(trials.size(), 50);
  for (std::size_t at = 0; at < count; ++at)
    sample.push_back(trials[count == 1 ? 0 : at * (trials.size() - 1) / (count - 1)]);
}

}  // namespace

std::vector<Circumstance> differing_circumstances(StoreReader& reader, const std::vector<TrialInfo>& a,
                                                  const std::vector<TrialInfo>& b) {
  std::vector<TrialInfo> runs;
  add_sample(runs, a);
  const std::size_t runs_a = runs.size();
  add_sample(runs, b);
  const std::size_t runs_b = runs.size() - runs_a;

  std::vector<Circumstance> found;
  for (const auto& [key, values] : settings_of(reader, runs)) {
    const auto of_a = distinct(key, std::span(values).first(runs_a));
    const auto of_b = distinct(key, std::span(values).last(runs_b));
    const std::size_t in_all = distinct(key, values).size();
    const bool shares_a_value = in_all < of_a.size() + of_b.size();
    // A tag on some of a side's runs is still worth showing; hosts that both sides draw from are not.
    if (shares_a_value && (key.is_metadata || (in_all == of_a.size() && in_all == of_b.size()))) continue;
    const bool repeats =
        (runs_a > 1 && 2 * of_a.size() <= runs_a) || (runs_b > 1 && 2 * of_b.size() <= runs_b);
    const bool steady = of_a.size() == 1 && of_b.size() == 1;
    if (steady || repeats || matters_though_unsteady(key))
      found.push_back({!key.is_metadata, key.name, joined(of_a), joined(of_b), steady});
  }
  put_steady_first(found);
  return found;
}

std::vector<Circumstance> changed_circumstances(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                                std::size_t step) {
  std::vector<Circumstance> found;
  for (const auto& [key, values] : settings_of(reader, runs)) {
    if (are_same(key, values[step - 1], values[step])) continue;
    std::size_t other_changes = 0;
    for (std::size_t run = 1; run < runs.size(); ++run)
      other_changes += run != step && !are_same(key, values[run - 1], values[run]) ? 1U : 0U;
    const bool steady = 5 * other_changes < runs.size();
    if (steady || matters_though_unsteady(key))
      found.push_back({!key.is_metadata, key.name, values[step - 1], values[step], steady});
  }
  put_steady_first(found);
  return found;
}

std::string describe_circumstance(const Circumstance& circumstance) {
  return fmt::format("{}: {} -> {}", circumstance.key, circumstance.before.value_or("(not set)"),
                     circumstance.after.value_or("(not set)"));
}

std::vector<Field> circumstance_fields(const Field& before, const Field& after) {
  return {{"kind", "Kind"}, {"key", "Key", Style::name}, before, after, for_programs("steady", Style::id)};
}

std::vector<Value> circumstance_row(const Circumstance& circumstance) {
  const auto value = [](const Setting& text) { return text ? Value(*text) : Value(); };
  return {circumstance.is_tag ? "tag" : "metadata", circumstance.key, value(circumstance.before),
          value(circumstance.after), std::int64_t{circumstance.steady ? 1 : 0}};
}

}  // namespace perfvault
