#include "importers/tau/run_metadata.hpp"

#include <algorithm>
#include <unordered_map>

#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr std::int64_t year_10000_us = 253'402'300'800'000'000;

std::optional<std::int64_t> written_date(const Metadata& item) {
  if (item.key != "UTC Time" && item.key != "Local Time") return std::nullopt;
  try {
    return parse_date(item.value).first_us;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

std::optional<std::int64_t> earliest(const std::vector<Metadata>& metadata,
                                     std::optional<std::int64_t> (*time_of)(const Metadata&)) {
  std::optional<std::int64_t> first;
  for (const Metadata& item : metadata) {
    const auto time = time_of(item);
    if (time && (!first || *time < *first)) first = time;
  }
  return first;
}

void describe_thread(Thread& thread, const Metadata& item) {
  const std::string_view key = item.key;
  if (key == host_key || (key == "Node Name" && thread.host.empty())) {
    thread.host = item.value;
  } else if (key == thread_kind_key && item.value == word(ThreadKind::gpu)) {
    thread.kind = ThreadKind::gpu;
  } else if (key == thread_kind_key && item.value == word(ThreadKind::worker)) {
    thread.kind = ThreadKind::worker;
  } else if (key == thread_name_key) {
    thread.name = item.value;
  } else if (key == thread_device_key) {
    thread.device = item.value;
  }
}

}  // namespace

std::optional<std::int64_t> timestamp(const Metadata& item, std::string_view key) {
  if (item.key != key) return std::nullopt;
  const auto time = parse_integer(trim(item.value));
  return time && *time > 0 && *time < year_10000_us ? time : std::nullopt;
}

void share_metadata(Trial& trial) {
  std::unordered_map<std::string, std::string> shared;
  for (const Metadata& item : trial.metadata) {
    if (item.thread == 0) shared.emplace(item.key, item.value);
  }
  for (const Metadata& item : trial.metadata) {
    const auto entry = shared.find(item.key);
    if (entry != shared.end() && entry->second != item.value) shared.erase(entry);
  }
  std::vector<Metadata> kept;
  // Without a main thread the first may be a GPU's, which only its own metadata tells.
  if (trial.threads.front().thread != 0) {
    std::ranges::copy_if(trial.metadata, std::back_inserter(kept), [&](const Metadata& item) {
      return item.thread != whole_trial && shared.contains(item.key);
    });
  }
  std::erase_if(trial.metadata,
                [&](const Metadata& item) { return item.thread != 0 && shared.contains(item.key); });
  for (Metadata& item : trial.metadata) {
    if (shared.contains(item.key)) item.thread = whole_trial;
  }
  trial.metadata.insert(trial.metadata.end(), kept.begin(), kept.end());
  std::stable_partition(trial.metadata.begin(), trial.metadata.end(),
                        [](const Metadata& item) { return item.thread == whole_trial; });
}

void apply_metadata(Trial& trial) {
  trial.started_us =
      earliest(trial.metadata, [](const Metadata& item) { return timestamp(item, start_key); });
  if (!trial.started_us) trial.started_us = earliest(trial.metadata, written_date);

  Thread whole;
  bool merged = false;  // then a rank that names no host shares the first one's
  for (const Metadata& item : trial.metadata) {
    describe_thread(item.thread == whole_trial ? whole : trial.threads[item.thread], item);
    merged = merged || item.key == std::string_view("TAU MetaData Merge Time");
  }
  if (merged && whole.host.empty()) whole.host = trial.threads.front().host;
  const Thread* previous = nullptr;
  for (Thread& thread : trial.threads) {
    if (thread.host.empty())
      thread.host = previous != nullptr && previous->rank == thread.rank ? previous->host : whole.host;
    previous = &thread;
  }
}

}  // namespace perfvault::tau
