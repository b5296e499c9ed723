// Where a job's lanes go among a trial's ranks, threads and gauges, and on its clock.
#pragma once

#include "importers/gpu/job.hpp"

namespace perfvault::gpu {

struct Layout {
  struct Place {
    ThreadIndex index = 0;      // of the thread, or of a counter's gauge
    std::int64_t shift_ns = 0;  // from the lane's clock to the trial's, which starts at 0
    std::int64_t rank_first_ns = 0, rank_last_ns = 0;
  };
  std::vector<Place> places;  // by lane
  std::int64_t length_ns = 0;
};

/// Gives `trial` its threads, gauges and start, and notes on its ranks. Throws Error if no thread has a span.
Layout lay_out(const Job& job, Trial& trial);

}  // namespace perfvault::gpu
