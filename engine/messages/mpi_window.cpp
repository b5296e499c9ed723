#include "engine/messages/mpi_window.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "schema/base/text.hpp"

namespace perfvault {

std::vector<ThreadIndex> mpi_threads(const MpiTrace& trace, const MessageCoverage& coverage,
                                     std::string_view result) {
  const auto refuse = [&](const std::string& reason) {
    throw NotAvailable(
        fmt::format("the {} of {} is not available: {}", result, trace.trial().info().label(), reason));
  };
  if (coverage.unmatched > 0)
    refuse(fmt::format("its trace has {}", counted(coverage.unmatched, "unmatched message")));
  for (std::size_t kind = 0; kind < wait_kinds.size(); ++kind) {
    if (coverage.is_hidden[kind] && kind != index_of(WaitKind::late_receiver))
      refuse(fmt::format("its trace does not show when a rank waits {}", wait_kinds[kind].awaited));
  }

  const std::vector<Thread>& threads = trace.trial().threads();
  std::map<std::int64_t, ThreadIndex> by_rank;
  for (ThreadIndex thread = 0; thread < threads.size(); ++thread) {
    if (!coverage.communicates[thread]) continue;
    if (!by_rank.emplace(threads[thread].rank, thread).second)
      refuse(fmt::format("rank {} communicates on several threads", threads[thread].rank));
  }
  for (const ThreadIndex thread : trace.lines().threads()) {
    if (threads[thread].kind != ThreadKind::gpu) by_rank.emplace(threads[thread].rank, thread);
  }
  std::vector<ThreadIndex> chosen;
  chosen.reserve(by_rank.size());
  for (const auto& [rank, thread] : by_rank) chosen.push_back(thread);
  return chosen;
}

TimeSpan mpi_window(const MpiTrace& trace, const MpiCalls& calls) {
  const auto first_call = [&](std::string_view one, std::string_view other) {
    return std::ranges::find_if(calls.all, [&](const MpiCall& call) {
      return trace.function(call.path) == one || trace.function(call.path) == other;
    });
  };
  TimeSpan window = calls.active;
  if (const auto init = first_call("init", "init_thread"); init != calls.all.end())
    window.from_ns = init->leave_ns;
  if (const auto last = first_call("finalize", "abort"); last != calls.all.end())
    window.to_ns = last->enter_ns;
  return {window.from_ns, std::max(window.from_ns, window.to_ns)};
}

}  // namespace perfvault
