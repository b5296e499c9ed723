#pragma once

#include "tests/benchmark/benchmark.hpp"
#include "tests/support/hpctoolkit_run.hpp"

namespace perfvault::benchmark {

inline constexpr testing::RunShape ten_million_records{.threads = 1024, .functions = 200, .records = 9766};

/// Imports `shape`, and then one with ten times its records. Returns the seconds that the first one lasts.
double import_sampled(Bench& bench, testing::RunShape shape);

}  // namespace perfvault::benchmark
