#include "engine/regression/followed_value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/kernel_names.hpp"

namespace perfvault {

FollowedValue::FollowedValue(RegionMatcher& matcher, const std::vector<TrialInfo>& trials,
                             FollowOptions options)
    : matcher_(matcher), options_(std::move(options)) {
  if (options_.event.empty()) return;
  functions_ = matcher.named(options_.event, trials);
  const auto is_kernel = [&](std::size_t function) { return matcher.region(function).module == gpu_module; };
  if (options_.metric.empty() && std::ranges::all_of(functions_, is_kernel))
    options_.metric = gpu_time_metric;
}

/// A name may stand for one function after another, as when its file is renamed, but not for two at once.
std::optional<MatchedRegion> FollowedValue::find_region(Measure& measure) {
  std::optional<MatchedRegion> found;
  for (const std::size_t function : functions_) {
    const auto one = matcher_.find(measure, function);
    if (!one) continue;
    if (found) {
      throw Error(fmt::format("'{}' names several regions of {}; choose one, such as '{}'", options_.event,
                              measure.trial().info().label(),
                              join(matcher_.labels({found->function, function}), "' or '")));
    }
    found = one;
  }
  return found;
}

FollowedValue::Reading FollowedValue::read(Measure& measure) {
  if (options_.event.empty()) {
    const double total = measure.total();
    return std::isnan(total) && measure.sums_only() ? Reading{measure.sum(), true} : Reading{total};
  }
  const bool summed = std::isnan(processors_sharing(measure));
  const auto found = find_region(measure);
  if (!found) return {unknown, summed};
  if (!region_ || found->function != named_function_) region_ = matcher_.region(found->function);
  named_function_ = found->function;
  return {
      (options_.inclusive ? found->inclusive : found->exclusive) / (summed ? 1 : processors_sharing(measure)),
      summed};
}

std::string FollowedValue::quantity(Measure& measure, bool summed) const {
  const bool is_time = measure.unit() == "s" && measure.additive();
  const std::string kind = options_.event.empty() ? "" : options_.inclusive ? "Inclusive " : "Exclusive ";
  const bool is_default = options_.metric.empty() || options_.metric == "time";
  if (!is_time) return kind + measure.name();
  const std::string name = !is_default               ? measure.name()
                           : kind.empty() && !summed ? "Run time"
                           : kind.empty()            ? "Time"
                                                     : "time";
  return kind + name +
         (summed                                         ? " summed over threads"
          : kind.empty() || has_wall_times_only(measure) ? ""
                                                         : " per processor");
}

const std::optional<Event>& FollowedValue::region() const {
  if (options_.event.empty() || region_) return region_;
  throw NotAvailable(fmt::format("none of these trials has the region '{}'; {} shows a trial's regions",
                                 options_.event, mention_command("top")));
}

}  // namespace perfvault
