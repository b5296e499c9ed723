#include "engine/regression/metadata_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "engine/parameters.hpp"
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
    for (const auto& [key, value] : reader.tags(runs[run])) {
      if (key != "accepted") set({false, key}, value);
    }
    std::map<std::string, std::set<std::string>> metadata;
    for (Metadata& entry : reader.metadata(runs[run])) metadata[entry.key].insert(std::move(entry.value));
    for (const auto& [key, values] : metadata) {
      if (!is_incidental(key, *values.begin())) set({true, key}, listed({values.begin(), values.end()}, 8));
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

void put_steady_first(std::vector<MetadataChange>& found) {
  std::stable_partition(found.begin(), found.end(), [](const MetadataChange& one) { return one.steady; });
}

}  // namespace

std::vector<MetadataChange> metadata_that_differ(StoreReader& reader, const std::vector<TrialInfo>& a,
                                                 const std::vector<TrialInfo>& b) {
  std::vector<TrialInfo> runs = a;
  runs.insert(runs.end(), b.begin(), b.end());
  const std::size_t runs_a = a.size(), runs_b = b.size();

  std::vector<MetadataChange> found;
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

std::vector<MetadataChange> metadata_that_changed(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                                  std::size_t step) {
  std::vector<MetadataChange> found;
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

std::string describe_metadata_change(const MetadataChange& item) {
  return fmt::format("{}: {} -> {}", item.key, item.before.value_or("(not set)"),
                     item.after.value_or("(not set)"));
}

std::vector<Field> metadata_change_fields(const Field& before, const Field& after) {
  return {{"kind", "Kind"}, {"key", "Key", Style::name}, before, after, for_programs("steady", Style::id)};
}

std::vector<Value> metadata_change_row(const MetadataChange& item) {
  const auto value = [](const Setting& text) { return text ? Value(*text) : Value(); };
  return {item.is_tag ? "tag" : "metadata", item.key, value(item.before), value(item.after),
          std::int64_t{item.steady ? 1 : 0}};
}

}  // namespace perfvault
