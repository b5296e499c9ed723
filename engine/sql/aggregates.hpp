#pragma once

struct sqlite3;

namespace perfvault {

/// median(x), percentile(x, 0 to 100), stddev(x) in the sample form, and stddev_pop(x). Each skips NULL.
void add_aggregates(sqlite3* connection);

}  // namespace perfvault
