// --loops and --lines, which `tree` and `threads` share.
#pragma once

#include "cli/common/command.hpp"
#include "engine/tree/call_graph.hpp"

namespace perfvault {

inline Options detail_options() {
  return {{"loops", "", "keep loops apart, which otherwise count for their function"},
          {"lines", "", "keep loops, call sites and source lines apart"}};
}

inline Detail detail_of(const Arguments& arguments) {
  return arguments.has("lines") ? Detail::lines : arguments.has("loops") ? Detail::loops : Detail::frames;
}

}  // namespace perfvault
