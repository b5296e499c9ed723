#include "recorder/sampler/collector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "recorder/proc_files.hpp"
#include "recorder/sampler/blocked_thread.hpp"

namespace perfvault::recorder {
namespace {

using Weights = std::map<StackTree::Node, double>;

double total_weight(const Weights& weights) {
  double sum = 0;
  for (const auto& entry : weights) sum += entry.second;
  return sum;
}

void share_out(double total_ns, const Weights& weights, std::map<std::size_t, double>& times_ns) {
  const double sum = total_weight(weights);
  for (const auto& [path, weight] : weights)
    times_ns[static_cast<std::size_t>(path)] += std::round(total_ns * weight / sum);
}

}  // namespace

void Collector::Slot::enter(State next, std::uint64_t time_ns) {
  if (!is_free && time_ns > since_ns) spent_ns[state] += static_cast<double>(time_ns - since_ns);
  since_ns = std::max(since_ns, time_ns);
  if (next != state) blocked_now_in.reset();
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
  slot.process = process;
  slot.blocked_now_in.reset();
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
  bool leaves_kernel = false;
  if (fields.next<std::uint64_t>() != PERF_SAMPLE_REGS_ABI_NONE) {
    registers::Values values{};
    for (const std::size_t number : registers::dwarf_numbers) values[number] = fields.next<std::uint64_t>();
    const std::span<const char> room = fields.take(fields.next<std::uint64_t>());
    path =
        tree_.path_of(record.process, values, room.first(std::min(room.size(), fields.next<std::size_t>())));
    leaves_kernel =
        !samples_kernel_ && tree_.follows_system_call(record.process, values[registers::program_counter]);
  }
  if (in_kernel || path == StackTree::top) path = tree_.labelled(path, sampled::kernel_region);

  Slot& slot = slot_of(record.process, record.thread, record.time_ns);
  slot.enter(running, record.time_ns);
  ++slot.samples[path];
  if (leaves_kernel) ++slot.system_calls[tree_.labelled(path, sampled::kernel_region)];
  ++taken_;
  // A runtime binds a thread soon after its start, so it is asked ever more rarely.
  if (std::has_single_bit(++slot.taken)) {
    if (std::string cpus = allowed_cpus(record.thread); !cpus.empty()) slot.cpus = std::move(cpus);
  }
  constexpr double long_gap = 64;  // in periods; brief system calls would have let a sample through
  const double gap_ns = slot.spent_ns[running] - slot.running_at_last_sample_ns;
  if (gap_ns > long_gap * period_ns_) slot.long_gaps_ns += gap_ns;
  slot.running_at_last_sample_ns = slot.spent_ns[running];
}

std::uint64_t Collector::look_at_blocked_threads(std::uint64_t now_ns) {
  if (now_ns < last_look_ns_ + look_interval_ns_) return last_look_ns_ + look_interval_ns_;
  constexpr std::uint64_t usual_interval_ns = 23'000'000;
  std::uint64_t stacks_read = 0;
  for (const auto& [thread, index] : slot_indexes_) {
    Slot& slot = slots_[index];
    if (slot.state != blocked) continue;
    if (slot.blocked_now_in) {
      slot.blocked_in[*slot.blocked_now_in] += static_cast<double>(now_ns - last_look_ns_);
    } else if (const std::optional<BlockedThread> found = read_blocked_thread(thread)) {
      const Node caller = tree_.path_of(slot.process, found->values, found->stack);
      const Node path = tree_.labelled(caller, sampled::blocked_region);
      const std::uint64_t so_far_ns = now_ns - std::min(now_ns, slot.since_ns);
      slot.blocked_in[path] +=
          static_cast<double>(std::max({so_far_ns, look_interval_ns_, usual_interval_ns}));
      slot.blocked_now_in = path;
      ++stacks_read;
    }
  }
  last_look_ns_ = now_ns;
  look_interval_ns_ = usual_interval_ns * (1 + stacks_read / 4);  // many threads must not make it costly
  return last_look_ns_ + look_interval_ns_;
}

/// Switches give a thread's time exactly, so estimates are cut down to the time that there was.
double Collector::add_cpu_time(const Slot& slot, sampled::ThreadSamples& thread) {
  const double sampled_ns = std::min(total_weight(slot.samples) * period_ns_, slot.spent_ns[running]);
  share_out(sampled_ns, slot.samples, thread.cpu_ns);
  const double rest_ns = slot.spent_ns[running] - sampled_ns;

  // A runtime that waits by polling or yielding spends most of that wait in the kernel, where it would pass
  // for work. A timer that comes due as a brief system call ends is served on its return, and so stands for
  // the samples that such calls hid.
  constexpr double most_hidden = 50;
  const double in_calls_ns = std::min(most_hidden * total_weight(slot.system_calls) * period_ns_,
                                      std::max(rest_ns - slot.long_gaps_ns, 0.0));
  share_out(in_calls_ns, slot.system_calls, thread.cpu_ns);

  const bool is_kernel = !samples_kernel_ && !sampled::lost_many(lost_records_, taken_);
  if (rest_ns - in_calls_ns >= 1) {
    const Node root =
        tree_.labelled(StackTree::top, is_kernel ? sampled::kernel_region : sampled::unsampled_region);
    share_out(rest_ns - in_calls_ns, {{root, 1}}, thread.cpu_ns);
  }
  return is_kernel ? rest_ns : 0;
}

void Collector::add_blocked_time(const Slot& slot, sampled::ThreadSamples& thread) {
  // One lucky look must not claim many waits that it never saw.
  constexpr double most_unseen = 2;
  const double placed_ns = std::min(most_unseen * total_weight(slot.blocked_in), slot.spent_ns[blocked]);
  share_out(placed_ns, slot.blocked_in, thread.blocked_ns);
  if (const double rest_ns = slot.spent_ns[blocked] - placed_ns; rest_ns >= 1)
    share_out(rest_ns, {{tree_.labelled(StackTree::top, sampled::blocked_region), 1}}, thread.blocked_ns);
}

sampled::Samples Collector::samples(std::uint64_t now_ns) {
  sampled::Samples result{.taken = taken_, .lost_records = lost_records_};
  for (Slot& slot : slots_) {
    slot.enter(slot.state, now_ns);
    sampled::ThreadSamples thread{
        .name = slot.name, .cpus = slot.cpus, .preempted_ns = slot.spent_ns[preempted]};
    result.hidden_kernel_ns += add_cpu_time(slot, thread);
    add_blocked_time(slot, thread);
    result.threads.push_back(std::move(thread));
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
