// Which formats hold samples, as opposed to timers.
#pragma once

#include <string_view>

namespace perfvault {

/// Whether a trial's `format` says that a sampler measured it. An export does not say, so it is none.
inline bool is_sampling_format(std::string_view format) {
  return format.starts_with("hpctoolkit") || format == "perf" || format == "folded" || format == "record";
}

}  // namespace perfvault
