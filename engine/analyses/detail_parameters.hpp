// `loops` and `lines`, which `tree` and `threads` share.
#pragma once

#include "engine/registry/analysis.hpp"
#include "engine/tree/call_graph.hpp"

namespace perfvault {

inline Parameters detail_parameters() {
  return {flag_parameter("loops", "keep loops apart, which otherwise count for their function"),
          flag_parameter("lines", "keep loops, call sites and source lines apart")};
}

inline Detail detail_of(const ParameterValues& values) {
  return values.has("lines") ? Detail::lines : values.has("loops") ? Detail::loops : Detail::frames;
}

}  // namespace perfvault
