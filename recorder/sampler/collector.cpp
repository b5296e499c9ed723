#include "recorder/sampler/collector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "recorder/proc_files.hpp"

namespace perfvault::recorder {

void Collector::Slot::enter(State next, std::uint64_t time_ns) {
  if (!is_free && time_ns > since_ns) spent_ns[state] += static_cast<double>(time_ns - since_ns);
  since_ns = std::max(since_ns, time_ns);
  state = next;
}

Collector::Slot& Collector::slot_of(pid_t process, pid_t thread, std::uint64_t time_ns) {
  if (const auto known = slot_indexes_.find(thread); known != slot_indexes_.end())
    return slots_[known->second];
  const auto index = static_cast<std::size_t>(std::ranges::find_if(slots_, &Slot::is_free) - slots_.begin());
  if (index == slots_.size()) slots_.emplace_back();
  slot_indexes_[thread] = index;
  ++thread_counts_[process];
  Slot& slot = slots_[index];
  slot.is_free = false;
  slot.had_main_thread |= process == thread;
  slot.state = running;
  slot.since_ns = time_ns;
  slot.taken = 0;
  slot.last_path = StackTree::top;
  return slot;
}

void Collector::add(PerfRecord& record) {
  const auto slot = [&]() -> Slot& { return slot_of(record.process, record.thread, record.time_ns); };
  const std::uint16_t flags = record.header.misc;
  switch (record.header.type) {
    case PERF_RECORD_SAMPLE:
      return add_sample(record);
    case PERF_RECORD_SWITCH:
      if (!slot_indexes_.contains(record.thread)) return;  // it has ended
      return slot().enter((flags & PERF_RECORD_MISC_SWITCH_OUT) == 0           ? running
                          : (flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) == 0 ? blocked
                                                                               : preempted,
                          record.time_ns);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      return add_task(record);
    case PERF_RECORD_MMAP2:
      return add_mapping(record);
    case PERF_RECORD_COMM: {
      const auto process = record.fields.next<pid_t>();
      const auto thread = record.fields.next<pid_t>();
      if ((flags & PERF_RECORD_MISC_COMM_EXEC) != 0) tree_.forget(process);
      Slot& named = slot_of(process, thread, record.time_ns);
      // A script's short steps must not rename the slot of its long one.
      if (named.taken > 0 || named.samples.size() < 8) named.name = record.fields.text();
      return;
    }
    case PERF_RECORD_LOST:
      record.fields.next<std::uint64_t>();
      lost_records_ += record.fields.next<std::int64_t>();
      return;
    default:
      return;
  }
}

void Collector::add_task(PerfRecord& record) {
  const auto process = record.fields.next<pid_t>();
  const auto parent = record.fields.next<pid_t>();
  const auto thread = record.fields.next<pid_t>();
  Slot& slot = slot_of(process, thread, record.time_ns);
  if (record.header.type == PERF_RECORD_FORK) {
    slot.state = preempted;  // it waits for its first CPU
    if (process != parent) tree_.fork(parent, process);
    return;
  }
  slot.enter(blocked, record.time_ns);
  slot.is_free = true;
  slot_indexes_.erase(thread);
  if (--thread_counts_[process] > 0) return;
  thread_counts_.erase(process);
  tree_.forget(process);
}

void Collector::add_mapping(PerfRecord& record) {
  RecordFields& fields = record.fields;
  fields.take(8);  // the ids
  StackTree::Mapping mapping{fields.next<std::uint64_t>(), fields.next<std::uint64_t>(),
                             fields.next<std::uint64_t>()};
  fields.take(8);  // the device
  mapping.inode = fields.next<std::uint64_t>();
  fields.take(16);  // the inode's generation, the protection and the flags
  mapping.path = fields.text();
  tree_.map(record.process, std::move(mapping));
}

void Collector::add_sample(PerfRecord& record) {
  const bool in_kernel = (record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  if (in_kernel && !slot_indexes_.contains(record.thread)) return;  // it has ended
  RecordFields& fields = record.fields;
  Node path = StackTree::top;
  if (fields.next<std::uint64_t>() != PERF_SAMPLE_REGS_ABI_NONE) {
    registers::Values values{};
    for (const std::size_t number : registers::dwarf_numbers) values[number] = fields.next<std::uint64_t>();
    const std::span<const char> room = fields.take(fields.next<std::uint64_t>());
    path =
        tree_.path_of(record.process, values, room.first(std::min(room.size(), fields.next<std::size_t>())));
  }
  if (in_kernel || path == StackTree::top) path = tree_.labelled(path, sampled::kernel_region);

  Slot& slot = slot_of(record.process, record.thread, record.time_ns);
  slot.enter(running, record.time_ns);
  ++slot.samples[path];
  ++taken_;
  // A runtime binds a thread soon after its start, so it is asked ever more rarely.
  if (std::has_single_bit(++slot.taken)) {
    if (std::string cpus = allowed_cpus(record.thread); !cpus.empty()) slot.cpus = std::move(cpus);
  }
  constexpr double longest_gap = 32;  // in periods; a longer one is a call of its own
  const double missed =
      std::round((slot.spent_ns[running] - slot.running_at_last_sample_ns) / period_ns_) - 1;
  if (!samples_kernel_ && missed > 0 && missed <= longest_gap)
    slot.gaps_ns[tree_.common_caller(slot.last_path, path)] += missed * period_ns_;
  slot.running_at_last_sample_ns = slot.spent_ns[running];
  slot.last_path = path;
}

/// For each path: whether sched_yield was seen under it.
std::vector<bool> Collector::yielding_paths() const {
  const std::vector<sampled::StackNode>& nodes = tree_.nodes();
  std::vector<bool> yields(nodes.size());
  for (std::size_t node = nodes.size(); node-- > 0;) {
    if (tree_.functions()[nodes[node].function].symbol.starts_with("sched_yield")) yields[node] = true;
    if (yields[node] && nodes[node].parent != StackTree::top)
      yields[static_cast<std::size_t>(nodes[node].parent)] = true;
  }
  return yields;
}

sampled::ThreadSamples Collector::thread_samples(const Slot& slot, const std::vector<bool>& yields) {
  sampled::ThreadSamples thread{.name = slot.name,
                                .cpus = slot.cpus,
                                .blocked_ns = slot.spent_ns[blocked],
                                .preempted_ns = slot.spent_ns[preempted]};
  double rest_ns = slot.spent_ns[running];
  // Switches are exact, so estimates are cut down to the time that there was.
  const auto share_out = [&](const std::map<Node, double>& weights, double unit_ns) {
    double sum = 0;
    for (const auto& entry : weights) sum += entry.second;
    if (sum == 0) return;
    const double total_ns = std::min(sum * unit_ns, rest_ns);
    for (const auto& [path, weight] : weights)
      thread.cpu_ns[static_cast<std::size_t>(path)] += std::round(total_ns * weight / sum);
    rest_ns -= total_ns;
  };
  share_out(slot.samples, period_ns_);

  // A runtime that waits by yielding spends much of that wait in the kernel, where it would pass for work.
  const auto does_yield = [&](Node path) {
    return path != StackTree::top && yields[static_cast<std::size_t>(path)];
  };
  std::map<Node, double> waits_ns;
  for (auto [path, time] : slot.gaps_ns) {
    Node wait = path;
    if (wait != StackTree::top && !does_yield(wait))
      wait = tree_.nodes()[static_cast<std::size_t>(wait)].parent;
    if (does_yield(wait)) waits_ns[tree_.labelled(wait, sampled::kernel_region)] += time;
  }
  share_out(waits_ns, 1);

  const bool is_kernel = !samples_kernel_ && lost_records_ == 0;
  if (rest_ns >= 1)
    share_out(
        {{tree_.labelled(StackTree::top, is_kernel ? sampled::kernel_region : sampled::unsampled_region), 1}},
        rest_ns);
  return thread;
}

sampled::Samples Collector::samples(std::uint64_t now_ns) {
  const std::vector<bool> yields = yielding_paths();
  sampled::Samples result{.taken = taken_, .lost_records = lost_records_};
  for (Slot& slot : slots_) {
    slot.enter(slot.state, now_ns);
    result.threads.push_back(thread_samples(slot, yields));
  }
  // A script that starts the program is not the rank's main thread.
  const auto main = std::ranges::max_element(
      slots_, {}, [](const Slot& slot) { return std::pair(slot.had_main_thread, slot.spent_ns[running]); });
  if (main != slots_.end()) {
    const auto first = result.threads.begin() + (main - slots_.begin());
    std::rotate(result.threads.begin(), first, first + 1);
  }
  result.functions = tree_.functions();
  result.nodes = tree_.nodes();
  return result;
}

}  // namespace perfvault::recorder
