#pragma once

#include "tests/benchmark/benchmark.hpp"

namespace perfvault::benchmark {

/// Makes the case's store one of 10,000 trials, in the experiment archive/hourly.
void copy_archive(const Bench& bench);

}  // namespace perfvault::benchmark
