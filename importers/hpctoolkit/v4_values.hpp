// profile.db, or its transpose cct.db: each thread's values.
#pragma once

#include <map>

#include "importers/hpctoolkit/v4_meta.hpp"

namespace perfvault::hpctoolkit {

/// The thread of each profile index, by which cct.db and trace.db refer to it.
using ProfileThreads = std::map<std::uint32_t, ThreadIndex>;

/// Gives the trial its threads, and the profile their values. Summaries serve only if there is no thread.
ProfileThreads read_profile_db(const V4File& file, const Meta& meta, const ContextTree& tree,
                               Profile& profile, Trial& trial);

/// The same from cct.db, if there is one. It says nothing of ranks, so threads are numbered by profile:
/// those with values, and those of `traced`.
ProfileThreads read_cct_db(const V4File* file, const std::vector<std::uint32_t>& traced, const Meta& meta,
                           const ContextTree& tree, Profile& profile, Trial& trial);

}  // namespace perfvault::hpctoolkit
