// Stores the links between threads, as messages where they stand for such.
#pragma once

#include "importers/paje/replay.hpp"

namespace perfvault::paje {

/// `calls` are by lane. Returns the number of links that join no threads, and so are not stored.
std::size_t write_links(const Contents& contents, Producer producer, const std::vector<Lane>& lanes,
                        const std::vector<std::vector<Call>>& calls, TimeScale scale, Trial& trial);

}  // namespace perfvault::paje
