#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/gpu/gpu_tables.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Of the run: all idle time, or that between the GPU's work.
constexpr double least_idle_share = 1.0 / 3, least_starved_share = 0.2;
/// Up to this share of the run, a GPU's own speed hardly matters.
constexpr double slight_busy_share = 0.25;
constexpr double fewest_small_kernels = 100;
/// Of all waiting in collectives. Either of two equal ranks causes half of it.
constexpr double least_blame = 0.5, least_blame_of_two = 0.75;
/// A trace's times are exact, so less than `least_seconds` can be told.
constexpr double least_traced_seconds = 0.001;

std::string gpu_seconds(double seconds) { return amount_phrase(seconds, "", "s"); }

/// Of a profile's several streams, the sum is the most that the device can have been busy.
double most_busy_s(const GpuDevice& device) {
  return std::isnan(device.busy_s) ? std::min(device.summed_s, device.span_s) : device.busy_s;
}

/// The most that the average rank can have had some GPU at work, since its devices may take turns.
double most_busy_of_ranks_s(const GpuUse& use) {
  std::map<std::int64_t, double> by_rank;
  for (const GpuDevice& device : use.devices)
    by_rank[device.rank] = std::min(by_rank[device.rank] + most_busy_s(device), device.span_s);
  double sum = 0;
  for (const auto& rank : by_rank) sum += rank.second;
  return sum / static_cast<double>(by_rank.size());
}

/// All figures are those of the average device.
class GpuCase {
 public:
  GpuCase(TrialView& trial, const ActivityRules& rules, const Commands& commands,
          std::vector<Finding>& findings)
      : trial_(trial),
        rules_(rules),
        commands_(commands),
        findings_(findings),
        use_(gpu_use(trial, {.rules = rules, .idle_causes = true})),
        span_s_(use_.mean(&GpuDevice::span_s)),
        busy_s_(use_.mean(most_busy_s)),
        rank_busy_s_(most_busy_of_ranks_s(use_)) {}

  GpuJudgement examine() {
    if (!(span_s_ >= (use_.from_trace ? least_traced_seconds : least_seconds))) return {};
    if (!std::isnan(use_.median_delay_s)) drop_findings_on_host_work();
    const std::optional<Finding> host_wait = take_wait_for_gpu();
    double explained_s = 0;
    for (const Finding& finding : findings_) explained_s += finding.share * span_s_;

    const double late_s = find_late_rank();
    // A profile without kernels may not have measured them, and then cannot say what they hide.
    const bool knows_compute = use_.from_trace || use_.mean(&GpuDevice::compute_s) > 0;
    double exposed_s = late_s;
    if (knows_compute) {
      exposed_s += find_exposed_communication(late_s);
      exposed_s += find_exposed_copies();
    }
    // A wait for one of a rank's GPUs is idle time of its others.
    if (host_wait)
      explained_s += std::max(0.0, restore_wait_for_gpu(*host_wait, exposed_s) + exposed_s - busy_s_);
    explained_s += find_small_kernels(span_s_ - busy_s_ - explained_s);
    find_idle_gpu(explained_s);
    return {gpu_conclusion(use_), use_.from_trace};
  }

 private:
  bool matters(double seconds, double least_share) const {
    return seconds >= std::max(use_.from_trace ? least_traced_seconds : least_seconds, least_share * span_s_);
  }
  std::string_view subject() const { return use_.devices.size() == 1 ? "The GPU" : "The average GPU"; }

  double claim(std::string id, std::string event, double seconds, std::string headline, std::string message,
               const std::string& by) {
    findings_.push_back({std::move(id), Scope::run, trial_.info(), std::move(event), seconds,
                         seconds / span_s_, std::move(headline), std::move(message),
                         commands_.gpu(trial_.info(), by)});
    return seconds;
  }

  const GpuKernel& costliest(GpuWork work) const {
    return *std::ranges::find(use_.kernels, work, &GpuKernel::work);
  }

  /// A GPU tracer sees only a host's ranges and calls, and that host's threads take turns to feed the device.
  void drop_findings_on_host_work() {
    std::erase_if(findings_, [](const Finding& finding) {
      return finding.id == "scattered-losses" || finding.id == "imbalanced-threads" ||
             finding.id == "serial-work";
    });
  }

  std::optional<Finding> take_wait_for_gpu() {
    const auto found = std::ranges::find_if(findings_, [&](const Finding& finding) {
      const auto region = std::ranges::find(trial_.events(), finding.event, &Event::name);
      return finding.id == "waiting-cost" && region != trial_.events().end() &&
             classify_events({&*region, 1}, rules_)[0].has(trait::gpu_wait);
    });
    if (found == findings_.end()) return std::nullopt;
    Finding wait = std::move(*found);
    findings_.erase(found);
    return wait;
  }

  /// The GPU sets the pace only while it is busy, and other findings may have told with what.
  double restore_wait_for_gpu(Finding wait, double exposed_s) {
    const double waited_s = wait.share * span_s_;
    const double left_s = std::min(waited_s, rank_busy_s_ - exposed_s);
    if (left_s < 0.95 * waited_s) {
      if (!matters(left_s, least_usual_share)) return 0;
      wait.message +=
          fmt::format(" The GPU's {} account for at most {} of the wait.",
                      exposed_s > 0 ? "other kernels" : "kernels and copies", gpu_seconds(left_s));
      wait.seconds *= left_s / waited_s;
      wait.share *= left_s / waited_s;
    }
    wait.command = commands_.gpu(trial_.info(), "kernel");
    findings_.push_back(std::move(wait));
    return left_s;
  }

  /// By compute, never by busy time: a communication kernel is busy while it waits.
  std::string why_late(const GpuDevice& late, double wait_s) const {
    const auto count = static_cast<double>(use_.devices.size());
    const double others_s = (use_.mean(&GpuDevice::compute_s) * count - late.compute_s) / (count - 1);
    return fmt::format(
        "It computes for {} and the others for {}, {}.", gpu_seconds(late.compute_s), gpu_seconds(others_s),
        late.compute_s - others_s >= wait_s / 2
            ? "so even out their work"
            : "which does not explain that: look at its host, and at when its profiler started");
  }

  double find_late_rank() {
    if (use_.collectives == 0) return 0;
    const GpuDevice& late = *std::ranges::max_element(use_.devices, {}, &GpuDevice::caused_wait_s);
    const double blame = late.caused_wait_s / use_.mean(&GpuDevice::peer_wait_s);
    // A wait that computing hides costs nothing.
    const double seconds = late.caused_wait_s * use_.mean(&GpuDevice::exposed_communication_s) /
                           use_.mean(&GpuDevice::communication_s);
    if (!matters(seconds, least_named_share) ||
        blame < (use_.devices.size() == 2 ? least_blame_of_two : least_blame))
      return 0;
    return claim(
        "late-gpu-rank", costliest(GpuWork::communication).name.full, seconds,
        fmt::format("waiting for rank {} in collectives", late.rank),
        fmt::format("{} is the last to reach {} of {}, where the average GPU waits {} for it. That is "
                    "{} of all waiting in them. {}",
                    capitalised(late.label()), late.times_last,
                    counted(static_cast<std::size_t>(use_.collectives), "collective"),
                    gpu_seconds(late.caused_wait_s), percent_phrase(blame),
                    why_late(late, late.caused_wait_s)),
        "device");
  }

  double find_exposed_communication(double late_s) {
    const double exposed_s = use_.mean(&GpuDevice::exposed_communication_s);
    if (!matters(exposed_s - late_s, least_diffuse_share)) return 0;
    const GpuKernel& first = costliest(GpuWork::communication);
    const double all_s = use_.mean(&GpuDevice::communication_s);
    std::string message =
        fmt::format("{} communicates for {}, most of all in {}, and computing hides {} of that.", subject(),
                    gpu_seconds(all_s), first.name.label,
                    exposed_s < all_s ? "only " + percent_phrase(1 - exposed_s / all_s) : "none");
    if (const double wait_s = use_.mean(&GpuDevice::peer_wait_s); wait_s >= least_diffuse_share * all_s)
      message += fmt::format(" About {} of it is waiting for other ranks to arrive.", gpu_seconds(wait_s));
    if (use_.collectives == 0)
      message += " It may hold waiting for other ranks, which only traces of all of them can tell.";
    if (late_s > 0) message += fmt::format(" The late rank's {} are counted apart.", gpu_seconds(late_s));
    return claim("exposed-communication", first.name.full, exposed_s - late_s,
                 "GPU communication that nothing hides", std::move(message), "device");
  }

  double find_exposed_copies() {
    const double exposed_s = use_.mean(&GpuDevice::exposed_copy_s);
    if (!matters(exposed_s, least_diffuse_share)) return 0;
    const GpuKernel& first = costliest(GpuWork::copy);
    const double compute_s = use_.mean(&GpuDevice::compute_s);
    return claim(
        "exposed-copies", first.name.full, exposed_s, "copies that nothing hides",
        fmt::format("{} copies for {} while no kernel runs, most of all in {}, and computes for {}. "
                    "Keep the data on the device{}.",
                    subject(), gpu_seconds(exposed_s), first.name.label, gpu_seconds(compute_s),
                    compute_s >= exposed_s / 4 ? ", or copy on another stream while kernels run" : ""),
        "kernel");
  }

  double find_small_kernels(double unclaimed_s) {
    const double count = use_.mean(&GpuDevice::small_kernels), gaps_s = use_.mean(&GpuDevice::small_gaps_s);
    const double all = use_.mean([](const GpuDevice& device) { return device.kernels.value_or(0); });
    const double seconds = std::min(gaps_s, unclaimed_s);
    if (count < std::max(fewest_small_kernels, all / 2) || !matters(seconds, least_diffuse_share)) return 0;
    return claim("small-kernels", "", seconds, "kernels too small for their launches",
                 fmt::format("{} runs {}, of which {} take under {} µs. It idles for {} in the short gaps "
                             "before those. Fuse them, or launch them as a graph.",
                             subject(), counted(static_cast<std::size_t>(std::llround(all)), "kernel"),
                             percent_phrase(count / all), small_kernel_ns / 1000, gpu_seconds(gaps_s)),
                 "kernel");
  }

  /// While its first work waits in the queue, a GPU may be running what was launched before the trace began.
  double queued_at_start_s() const {
    const auto queued = std::ranges::find(use_.idle, IdleCause::queued, &GpuIdle::cause);
    return queued == use_.idle.end() ? 0 : queued->outside_s / static_cast<double>(use_.devices.size());
  }

  void find_idle_gpu(double explained_s) {
    const double idle_s = span_s_ - busy_s_ - queued_at_start_s();
    const double between_s = use_.from_trace ? use_.mean(&GpuDevice::idle_s) : unknown;
    if (!(idle_s >= least_idle_share * span_s_ || between_s >= least_starved_share * span_s_) ||
        !matters(idle_s - explained_s, least_named_share))
      return;
    std::vector<std::string> sentences{fmt::format(
        "{} is busy for {} {} of the {} measured{}.", subject(),
        std::isnan(use_.mean(&GpuDevice::busy_s)) ? "at most" : "only", gpu_seconds(busy_s_),
        gpu_seconds(span_s_),
        rank_busy_s_ <= slight_busy_share * span_s_ ? ", so faster kernels would gain little" : "")};
    if (between_s < idle_s / 3)
      sentences.emplace_back("Most of the idle time lies before its first work or after its last.");
    if (std::string host = idle_conclusion(use_); !host.empty()) sentences.push_back(std::move(host));
    if (explained_s >= 0.01 * idle_s)
      sentences.push_back(fmt::format("Other findings claim {} of the idle time.", gpu_seconds(explained_s)));
    if (use_.may_share_devices) sentences.emplace_back("Ranks that share a GPU may fill each other's gaps.");
    claim("idle-gpu", "", idle_s - explained_s, "an idle GPU", join(sentences, " "),
          use_.from_trace ? "idle" : "device");
  }

  TrialView& trial_;
  const ActivityRules& rules_;
  const Commands& commands_;
  std::vector<Finding>& findings_;
  const GpuUse use_;
  const double span_s_;
  const double busy_s_;
  const double rank_busy_s_;
};

}  // namespace

GpuJudgement add_gpu_findings(TrialView& trial, const ActivityRules& rules, const Commands& commands,
                              std::vector<Finding>& findings) {
  const auto is_worker = [](const Thread& thread) { return thread.kind == ThreadKind::worker; };
  if (trial.focus().within || !has_gpu(trial) || std::ranges::any_of(trial.threads(), is_worker)) return {};
  return GpuCase(trial, rules, commands, findings).examine();
}

}  // namespace perfvault
