// The ranks that an analysis is asked to look at.
#pragma once

#include <span>

#include "engine/registry/parameter.hpp"

namespace perfvault {

struct RankRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// No ranges stand for all ranks.
bool has_rank(std::span<const RankRange> ranges, std::int64_t rank);

/// `ranks`, and its value.
Parameter ranks_parameter();
std::vector<RankRange> ranks_of(const ParameterValues& values);
/// `thread_ids`, whose value has the same form.
Parameter thread_ids_parameter();
std::vector<RankRange> thread_ids_of(const ParameterValues& values);

}  // namespace perfvault
