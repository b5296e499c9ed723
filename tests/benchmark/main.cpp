#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "schema/base/text.hpp"
#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {
namespace {

constexpr std::string_view usage = R"(perfvault-benchmark [CASE...]

Runs the cases whose names begin with a CASE, or all of them. Times are medians of whole processes.

  PERFVAULT_BENCHMARK_RUNS    runs of each command (5)
  PERFVAULT_BENCHMARK_INPUTS  keeps generated inputs between runs (benchmark-inputs in the build folder)
  PERFVAULT_BENCHMARK_EVENTS  millions of events in otf2-many-ranks (100)
  PERFVAULT_BENCHMARK_JSON_MB the size of the trace that kineto-large writes (5000)
  PERFVAULT_CORPUS            real profiles, for the cases that need them

Cases:
)";

std::map<std::string_view, void (*)(Bench&)>& cases() {
  static std::map<std::string_view, void (*)(Bench&)> all;
  return all;
}

std::string setting(const char* name, const std::string& usual) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? usual : value;
}

bool names_a_case(std::string_view prefix) {
  return std::ranges::any_of(cases(), [&](const auto& entry) { return entry.first.starts_with(prefix); });
}

int run_cases(const std::vector<std::string_view>& prefixes) {
  if (!std::ranges::all_of(prefixes, names_a_case)) {
    fmt::print("{}", usage);
    for (const auto& entry : cases()) fmt::print("  {}\n", entry.first);
    return prefixes.front() == "--help" ? 0 : 2;
  }
  const std::string inputs = std::filesystem::absolute(
      setting("PERFVAULT_BENCHMARK_INPUTS", testing::build_path("benchmark-inputs")));
  const auto runs =
      std::clamp<std::int64_t>(parse_integer(setting("PERFVAULT_BENCHMARK_RUNS", "")).value_or(5), 1, 1000);
  std::size_t failed = 0;
  std::size_t missed = 0;
  for (const auto& entry : cases()) {
    const auto selects = [&](std::string_view prefix) { return entry.first.starts_with(prefix); };
    if (!prefixes.empty() && std::ranges::none_of(prefixes, selects)) continue;
    fmt::print("{}\n", entry.first);
    Bench bench(inputs, static_cast<int>(runs));
    try {
      entry.second(bench);
    } catch (const std::exception& error) {
      fmt::print("  FAILED: {}\n", error.what());
      ++failed;
    }
    missed += static_cast<std::size_t>(bench.missed_targets());
  }
  fmt::print("\n{} missed, {} failed\n", counted(missed, "target"), counted(failed, "case"));
  return failed == 0 ? 0 : 1;
}

}  // namespace

Case::Case(std::string_view name, void (*run)(Bench&)) { cases().emplace(name, run); }

}  // namespace perfvault::benchmark

int main(int count, char** arguments) {
  return perfvault::benchmark::run_cases({arguments + 1, arguments + count});
}
