#include "schema/rules/thread_roles.hpp"

#include <algorithm>

namespace perfvault {

bool has_several_threads_in_a_rank(std::span<const Thread> threads) {
  return std::ranges::adjacent_find(threads, {}, &Thread::rank) != threads.end();
}

void mark_gpu_threads(std::vector<Thread>& threads, std::span<const Metadata> metadata) {
  if (!has_several_threads_in_a_rank(threads)) return;
  for (const Metadata& item : metadata) {
    if (item.thread != whole_trial && item.key == "CUDA Stream") threads[item.thread].kind = ThreadKind::gpu;
  }
}

void assign_roles(Trial& trial, const std::vector<bool>& measured, const MetricValues*) {
  for (std::size_t at = 0; at < trial.threads.size(); ++at) {
    Thread& thread = trial.threads[at];
    thread.role = thread.kind == ThreadKind::gpu ? ThreadRole::gpu_stream
                  : measured[at]                 ? ThreadRole::processor
                                                 : ThreadRole::helper;
  }
}

}  // namespace perfvault
