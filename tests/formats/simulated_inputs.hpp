// Simulated `perf script` text, folded stacks and tables, for the tests, the fuzzers and the benchmark.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace perfvault::testing {

struct PerfSample {
  std::string command = "solver";
  int pid = 100;
  int tid = 100;
  double time_s = 10;
  std::vector<std::string> stack;  // outermost first
  long period = 2'000'000;
  std::string event = "cpu-clock:u";
};

/// Which of perf's optional fields are printed.
struct PerfLayout {
  bool pid = true;
  bool cpu = false;
  bool offsets = true;
  bool modules = true;
  bool stacks = true;
};

inline std::string perf_heading(const PerfSample& sample, const PerfLayout& layout = {}) {
  return fmt::format(
      "{:>{}} {} {}{:12.6f}: ", sample.command, layout.stacks ? 1 : 16,
      layout.pid ? fmt::format("{:5}/{:<5}", sample.pid, sample.tid) : fmt::format("{:5}", sample.tid),
      layout.cpu ? "[003] " : "", sample.time_s);
}

inline std::string perf_text(const PerfSample& sample, const PerfLayout& layout = {}) {
  const auto frame = [&](const std::string& symbol) {
    return fmt::format("{:16x} {}{}{}\n", 0x401000 + symbol.size(), symbol, layout.offsets ? "+0x2c" : "",
                       layout.modules ? " (/opt/my app (2)/solver)" : "");
  };
  std::string text = perf_heading(sample, layout) + fmt::format("{:10} {}: ", sample.period, sample.event);
  if (!layout.stacks) return text + " " + frame(sample.stack.back());
  text += "\n";
  for (auto symbol = sample.stack.rbegin(); symbol != sample.stack.rend(); ++symbol)
    text += "\t" + frame(*symbol);
  return text + "\n";
}

/// `what` is "IN", "OUT" or "OUT preempt".
inline std::string perf_switch(int tid, double time_s, std::string_view what) {
  return perf_heading({.tid = tid, .time_s = time_s}) + fmt::format("PERF_RECORD_SWITCH {:11}\n", what);
}

/// One of 4,096 stacks, 12 deep.
inline std::vector<std::string> simulated_stack(unsigned number) {
  std::vector<std::string> stack{"main"};
  for (unsigned depth = 1; depth < 12; ++depth)
    stack.push_back(
        fmt::format("mesh::Level<{}>::step_{}", depth, (number * 2654435761U >> 20) >> (11 - depth)));
  return stack;
}

inline std::string simulated_perf_text(unsigned samples, const PerfLayout& layout = {}) {
  std::string text;
  for (unsigned at = 0; at < samples; ++at) {
    text += perf_text(
        {.tid = 100 + static_cast<int>(at % 4), .time_s = 10 + 0.0005 * at, .stack = simulated_stack(at)},
        layout);
  }
  return text;
}

/// A row for each run, rank and region.
inline std::string simulated_timer_table(int runs, int ranks, int regions) {
  std::string text = "run,compiler,rank,region,calls,time_ms\n";
  for (int run = 0; run < runs; ++run) {
    for (int rank = 0; rank < ranks; ++rank) {
      for (int region = 0; region < regions; ++region)
        text += fmt::format("r{},gcc,{},step {},10,{}.25\n", run, rank, region, 100 + run + rank + region);
    }
  }
  return text;
}

}  // namespace perfvault::testing
