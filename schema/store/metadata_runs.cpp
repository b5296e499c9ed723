#include "schema/store/metadata_runs.hpp"

#include <algorithm>
#include <unordered_map>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Puts `whole_trial`, the highest index, before the threads.
ThreadIndex place(const Metadata& item) { return item.thread + 1; }

void put_in_thread_order(std::vector<Metadata>& items) {
  if (!std::ranges::is_sorted(items, {}, place)) std::ranges::stable_sort(items, {}, place);
}

MetadataRun start_run(Metadata& item) {
  MetadataRun run{std::move(item.key), std::move(item.value), unknown, item.thread};
  make_valid_utf8(run.key);
  make_valid_utf8(run.value);
  run.number = number_in(run.value);
  return run;
}

/// SQLite reads up to 18 digits exactly.
bool is_whole_number(std::string_view value) {
  return !value.empty() && value.size() <= 18 &&
         std::ranges::all_of(value, [](char letter) { return letter >= '0' && letter <= '9'; });
}

bool extend(MetadataRun& run, const Metadata& item) {
  constexpr std::uint32_t most_numbers = 64;  // SQL finds a thread's by counting through the text
  if (run.first_thread + run.threads != item.thread) return false;
  if (run.digits > 0 || run.value != item.value) {
    const std::size_t digits = run.threads == 1 && is_whole_number(run.value) ? run.value.size() : run.digits;
    if (item.value.size() != digits || run.threads == most_numbers || !is_whole_number(item.value))
      return false;
    run.digits = static_cast<std::uint32_t>(digits);
    run.value += item.value;
    run.number = unknown;
  }
  ++run.threads;
  return true;
}

}  // namespace

std::vector<MetadataRun> join_runs(std::vector<Metadata> items) {
  put_in_thread_order(items);
  std::vector<MetadataRun> runs;
  std::vector<std::vector<MetadataRun>> by_key;  // in order of first appearance
  std::unordered_map<std::string, std::size_t> places;
  for (Metadata& item : items) {
    if (item.thread == whole_trial) {
      runs.push_back(start_run(item));
      continue;
    }
    const auto [entry, is_new] = places.try_emplace(item.key, by_key.size());
    std::vector<MetadataRun>& own = is_new ? by_key.emplace_back() : by_key[entry->second];
    if (is_new || !extend(own.back(), item)) own.push_back(start_run(item));
  }
  std::size_t count = runs.size();
  for (const auto& own : by_key) count += own.size();
  runs.reserve(count);
  for (auto& own : by_key) std::ranges::move(own, std::back_inserter(runs));
  return runs;
}

std::vector<Metadata> split_runs(const std::vector<MetadataRun>& runs) {
  std::vector<Metadata> items;
  for (const MetadataRun& run : runs) {
    for (ThreadIndex next = 0; next < run.threads; ++next) {
      items.push_back(
          {run.key,
           run.digits == 0 ? run.value : run.value.substr(std::size_t{next} * run.digits, run.digits),
           run.first_thread + next});
    }
  }
  put_in_thread_order(items);
  return items;
}

}  // namespace perfvault
