#include "engine/gpu/streams.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::optional<std::int64_t> number_after(std::string_view name, std::string_view mark) {
  const std::size_t at = name.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  name.remove_prefix(at + mark.size());
  return parse_integer(name.substr(0, name.find_first_not_of("0123456789")));
}

/// From "GPU 1 stream 7", Score-P's "CUDA[1:7]" or StarPU's "CUDA1_0".
std::optional<std::int64_t> device_number(const Thread& thread) {
  if (thread.kind == ThreadKind::worker) return number_after(thread.name, thread.device);
  if (const auto stated = parse_integer(thread.device)) return stated;
  if (const auto named = number_after(thread.name, "GPU ")) return named;
  return number_after(thread.name, "[");
}

/// TAU gives a stream's device in its metadata.
void add_stated_numbers(TrialView& trial, std::map<ThreadIndex, std::optional<std::int64_t>>& numbers) {
  for (const Metadata& item : trial.reader().metadata(trial.info())) {
    if (item.key != "CUDA Device" && item.key != "ROCM_GPU_ID" && item.key != "L0_GPU_ID") continue;
    if (const auto found = numbers.find(item.thread); found != numbers.end() && !found->second)
      found->second = parse_integer(trim(item.value));
  }
}

}  // namespace

bool is_on_gpu(const Thread& thread) {
  return thread.kind == ThreadKind::gpu ||
         (thread.kind == ThreadKind::worker && !thread.device.empty() && thread.device != "CPU");
}

std::vector<DeviceStreams> device_streams(TrialView& trial, std::span<const RankRange> ranks) {
  const std::vector<Thread>& threads = trial.threads();
  std::map<ThreadIndex, std::optional<std::int64_t>> numbers;
  for (ThreadIndex at = 0; at < threads.size(); ++at) {
    if (is_on_gpu(threads[at]) && has_rank(ranks, threads[at].rank)) numbers[at] = device_number(threads[at]);
  }
  if (std::ranges::any_of(numbers, [](const auto& stream) { return !stream.second; }))
    add_stated_numbers(trial, numbers);

  std::map<std::int64_t, std::map<std::optional<std::int64_t>, std::vector<ThreadIndex>>> by_rank;
  for (const auto& [stream, number] : numbers) by_rank[threads[stream].rank][number].push_back(stream);
  std::vector<DeviceStreams> devices;
  for (auto& [rank, by_number] : by_rank) {
    // A stream without a number belongs to its rank's only device.
    if (by_number.size() == 2 && !by_number.begin()->first) {
      std::ranges::copy(by_number.begin()->second, std::back_inserter(by_number.rbegin()->second));
      by_number.erase(by_number.begin());
    }
    for (auto& [number, streams] : by_number) devices.push_back({rank, number, std::move(streams)});
  }
  return devices;
}

const StoredMetric* find_gpu_clock(TrialView& trial) {
  const StoredMetric* found = nullptr;
  for (const StoredMetric& metric : trial.metrics()) {
    if (metric.clock != Clock::other || metric.sums_only) continue;
    if (metric.name.starts_with("GPUOP")) return &metric;  // HPCToolkit's sum of all its others
    if (found == nullptr && (metric.name.starts_with("GKER") || metric.name.find("GPU") != std::string::npos))
      found = &metric;
  }
  return found;
}

}  // namespace perfvault
