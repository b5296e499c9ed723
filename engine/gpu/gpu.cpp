#include "engine/gpu/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/gpu/idle_causes.hpp"
#include "engine/gpu/sources.hpp"

namespace perfvault {
namespace {

/// Ranks of one host may each see another GPU under the same number, so this is no proof.
bool may_share_devices(TrialView& trial, const std::vector<GpuDevice>& devices) {
  std::map<std::int64_t, std::string> hosts;
  for (const Thread& thread : trial.threads()) hosts.emplace(thread.rank, thread.host);
  std::set<std::pair<std::string, std::int64_t>> seen;
  for (const GpuDevice& device : devices) {
    const std::string& host = hosts[device.rank];
    if (device.number && !host.empty() && !seen.emplace(host, *device.number).second) return true;
  }
  return false;
}

bool is_mostly_untraced(const std::vector<GpuIdle>& idle) {
  double balance = 0;
  for (const GpuIdle& row : idle)
    balance += row.cause == IdleCause::untraced ? row.seconds() : -row.seconds();
  return balance > 0;
}

}  // namespace

std::string_view word(GpuWork work) {
  constexpr std::array<std::string_view, 3> words{"compute", "communication", "copy"};
  return words[static_cast<std::size_t>(work)];
}

std::string_view word(IdleCause cause) {
  constexpr std::array<std::string_view, 10> words{"host_code",       "launch",  "allocation",    "copy",
                                                   "synchronization", "runtime", "communication", "waiting",
                                                   "untraced",        "queued"};
  return words[static_cast<std::size_t>(cause)];
}

std::string GpuDevice::label() const {
  return number ? fmt::format("rank {} GPU {}", rank, *number) : fmt::format("rank {} GPU", rank);
}

bool has_gpu(TrialView& trial) {
  return std::ranges::any_of(trial.threads(), is_on_gpu) || find_gpu_clock(trial) != nullptr;
}

GpuUse gpu_use(TrialView& trial, const GpuOptions& options) {
  const TrialInfo& info = trial.info();
  if (!has_gpu(trial)) throw NotAvailable(info.label() + " has no GPU streams");
  const GpuEvents events(trial, options.rules);
  GpuUse use{info};
  if (info.has_trace) naming_damage(info, [&] { add_traced_use(trial, events, options, use); });
  if (!use.from_trace && trial.focus().empty()) add_profiled_use(trial, events, options, use);
  if (use.devices.empty()) {
    const bool within = trial.focus().within.has_value();
    throw NotAvailable(fmt::format("{} has no {}{}{}{}", info.label(),
                                   within ? "GPU work that is known to be launched" : "GPU work",
                                   trial.focus().empty() ? "" : " ", trial.focus().phrase(),
                                   options.ranks.empty() ? "" : " on those ranks"));
  }
  // Without launches, the host's trace is sampled or missing, and its profile may know more.
  if (options.idle_causes && trial.focus().empty() &&
      (!use.from_trace || (std::isnan(use.median_delay_s) && is_mostly_untraced(use.idle))))
    add_host_profile(trial, events, use);
  use.may_share_devices = may_share_devices(trial, use.devices);
  return use;
}

}  // namespace perfvault
