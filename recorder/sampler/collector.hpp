// Follows a rank's threads through the kernel's records, and adds up where their time went.
#pragma once

#include "recorder/sampler/perf_events.hpp"
#include "recorder/sampler/stack_tree.hpp"

namespace perfvault::recorder {

class Collector {
 public:
  Collector(std::uint64_t period_ns, bool samples_kernel)
      : period_ns_(static_cast<double>(period_ns)), samples_kernel_(samples_kernel) {}

  void add(PerfRecord& record);
  /// Notes where the blocked threads are, if it is time to. Returns when it next is.
  std::uint64_t look_at_blocked_threads(std::uint64_t now_ns);
  void find_sources() { tree_.find_sources(); }
  /// All up to `now_ns`. Collecting may go on afterwards.
  sampled::Samples samples(std::uint64_t now_ns);

 private:
  using Node = StackTree::Node;
  enum State : std::uint8_t { running, blocked, preempted };

  /// One thread of the trial. A new system thread takes the slot of one that has ended, so that threads which
  /// never ran side by side do not count as several processors.
  struct Slot {
    bool is_free = false;
    bool had_main_thread = false;
    State state = running;
    std::uint64_t since_ns = 0;
    std::array<double, 3> spent_ns{};  // by state
    pid_t process = 0;
    std::string name;
    std::string cpus;
    std::uint64_t taken = 0;  // by the thread at hand
    std::map<Node, double> samples;
    std::map<Node, double> system_calls;  // the samples that were taken as one returned
    double running_at_last_sample_ns = 0;
    double long_gaps_ns = 0;             // long stretches of CPU time without a sample
    std::map<Node, double> blocked_in;   // weights, by the looks that found it there
    std::optional<Node> blocked_now_in;  // known from a look until it wakes

    void enter(State next, std::uint64_t time_ns);
  };

  Slot& slot_of(pid_t process, pid_t thread, std::uint64_t time_ns);
  void add_sample(PerfRecord& record);
  void add_task(PerfRecord& record);
  void add_mapping(PerfRecord& record);
  /// Returns the time in the kernel that could not be sampled.
  double add_cpu_time(const Slot& slot, sampled::ThreadSamples& thread);
  void add_blocked_time(const Slot& slot, sampled::ThreadSamples& thread);

  double period_ns_;
  bool samples_kernel_;
  StackTree tree_;
  std::vector<Slot> slots_;
  std::unordered_map<pid_t, std::size_t> slot_indexes_;   // by living thread
  std::unordered_map<pid_t, std::size_t> thread_counts_;  // by living process
  std::uint64_t last_look_ns_ = 0;
  std::uint64_t look_interval_ns_ = 0;
  std::int64_t taken_ = 0;
  std::int64_t lost_records_ = 0;
};

}  // namespace perfvault::recorder
