#include "engine/regression/run_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <set>

#include "engine/nearest_names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

bool is_hash(const std::string& text) {
  return text.size() >= 7 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

std::optional<std::string> tag_or_metadata(StoreReader& reader, const TrialInfo& trial,
                                           const std::string& key) {
  const Tags tags = reader.tags(trial);
  if (const auto tag = tags.find(key); tag != tags.end()) return tag->second;
  for (const Metadata& entry : reader.metadata(trial, false)) {
    if (entry.key == key) return entry.value;
  }
  return std::nullopt;
}

void expect_key(StoreReader& reader, const std::vector<TrialInfo>& trials, const std::string& key) {
  std::set<std::string> known;
  for (const TrialInfo& trial : trials) {
    if (tag_or_metadata(reader, trial, key)) return;
    for (const auto& tag : reader.tags(trial)) known.insert(tag.first);
  }
  throw Error(fmt::format("none of these trials has a tag or metadata '{}'{}", key,
                          did_you_mean(key, {known.begin(), known.end()})));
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

}  // namespace perfvault
