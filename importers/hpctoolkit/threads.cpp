#include "importers/hpctoolkit/threads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::hpctoolkit {
namespace {

auto identity(const Thread& thread) {
  return std::tie(thread.rank, thread.kind, thread.context, thread.thread);
}

std::string name_of(const Thread& thread, bool threaded) {
  if (thread.kind == ThreadKind::gpu) {
    return fmt::format("rank {} GPU {} stream {}", thread.rank, thread.context, thread.thread);
  }
  return threaded ? fmt::format("rank {} thread {}", thread.rank, thread.thread)
                  : fmt::format("rank {}", thread.rank);
}

}  // namespace

std::vector<ThreadIndex> place_threads(std::vector<Thread> threads, Trial& trial) {
  limits::threads.check(threads.size());
  std::vector<std::size_t> order(threads.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
    return identity(threads[one]) < identity(threads[other]);
  });
  const bool threaded = std::any_of(threads.begin(), threads.end(), [](const Thread& thread) {
    return thread.thread != 0 || thread.kind == ThreadKind::gpu;
  });

  std::vector<ThreadIndex> places(threads.size());
  std::size_t process = 1;
  std::size_t repeats = 0;
  for (const std::size_t index : order) {
    Thread& thread = threads[index];
    const bool repeated = !trial.threads.empty() && identity(trial.threads.back()) == identity(thread);
    process = repeated ? process + 1 : 1;
    thread.name = name_of(thread, threaded);
    if (repeated) {
      thread.name += fmt::format(" (process {})", process);
      ++repeats;
    }
    places[index] = static_cast<ThreadIndex>(trial.threads.size());
    trial.threads.push_back(std::move(thread));
  }
  if (repeats > 0) {
    trial.notes.push_back(
        {Severity::info, fmt::format("Kept apart {} with the rank and number of another, as after a fork.",
                                     counted(repeats, "thread"))});
  }
  return places;
}

}  // namespace perfvault::hpctoolkit
