#include "engine/gpu/gpu_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_named_causes = 3;
constexpr double least_named_cause = 0.05;

Field gpu_time_field(std::string key, std::string heading = "", bool shown = true) {
  const Audience audience = shown_if(shown && !heading.empty());
  return {std::move(key), std::move(heading), Style::quantity, audience, "s"};
}

Field gpu_label_field(std::string heading) { return {"short_name", std::move(heading), Style::name}; }

void keep_first_rows(Table& table, std::size_t limit) {
  if (limit == 0 || table.rows.size() <= limit) return;
  table.notes.push_back(fmt::format("These are the first {} of {}; {} shows all.", limit,
                                    counted(table.rows.size(), "row"), mention("limit", "0")));
  table.rows.resize(limit);
}

void note_sums(Table& table, const GpuUse& use) {
  const double summed = use.mean(&GpuDevice::summed_s), busy = use.mean(&GpuDevice::busy_s);
  if (use.devices.size() > 1)
    table.notes.push_back(fmt::format("Times are summed over {}.", counted(use.devices.size(), "device")));
  if (summed > 1.01 * busy) {
    table.notes.push_back(
        fmt::format("Work overlaps, so these durations add up to {} more than the busy time.",
                    percent_phrase(summed / busy - 1)));
  }
}

std::string host_profile_sentence(const GpuUse& use) {
  std::vector<std::string> parts;
  for (const HostShare& part : use.host_profile) {
    if (parts.size() == most_named_causes || part.share < least_named_cause) break;
    parts.push_back(fmt::format("{} ({})", part.name.label, percent_phrase(part.share)));
  }
  if (parts.empty()) return "";
  return fmt::format("By its profile, the host spends its {} in {}.", use.host_metric, list_phrase(parts));
}

}  // namespace

Table gpu_device_table(const GpuUse& use) {
  const auto any = [&](auto test) { return std::ranges::any_of(use.devices, test); };
  const bool communicates = any([](const GpuDevice& device) { return device.communication_s != 0; });
  const bool has_unknowns = any([](const GpuDevice& device) { return std::isnan(device.busy_s); });
  Table table{trial_fields(Audience::programs,
                           {{"rank", "Rank", Style::id},
                            {"device", "GPU", Style::id},
                            gpu_time_field("window_s", "Window"),
                            gpu_time_field("compute_s", "Compute"),
                            gpu_time_field("exposed_communication_s", "Exposed comm.", communicates),
                            gpu_time_field("exposed_copy_s", "Exposed copies"),
                            gpu_time_field("idle_s", "Idle"),
                            gpu_time_field("busy_s"),
                            {"busy_share", "Busy", Style::percent},
                            gpu_time_field("communication_s"),
                            {"overlap", "Comm. hidden", Style::percent, shown_if(communicates)},
                            gpu_time_field("peer_wait_s", "Wait for peers", use.collectives > 0),
                            gpu_time_field("copy_s"),
                            gpu_time_field("summed_s", "Summed", has_unknowns),
                            gpu_time_field("span_s"),
                            for_programs("streams", Style::count),
                            {"kernels", "Kernels", Style::count, shown_if(!communicates)},
                            for_programs("copies", Style::count),
                            for_programs("launched_kernels", Style::count),
                            gpu_time_field("median_delay_s")})};
  for (const GpuDevice& device : use.devices) {
    table.rows.push_back(trial_row(use.trial, {device.rank,
                                               optional_value(device.number),
                                               device.window_s,
                                               device.compute_s,
                                               device.exposed_communication_s,
                                               device.exposed_copy_s,
                                               device.idle_s,
                                               device.busy_s,
                                               device.busy_s / device.window_s,
                                               device.communication_s,
                                               device.overlap(),
                                               device.peer_wait_s,
                                               device.copy_s,
                                               device.summed_s,
                                               device.span_s,
                                               optional_value(device.streams),
                                               optional_value(device.kernels),
                                               optional_value(device.copies),
                                               optional_value(device.launched_kernels),
                                               device.median_delay_s}));
  }
  table.notes.emplace_back(
      use.from_trace ? "A device's window runs from the start of its first work to the end of its last."
                     : "A profile does not say when work ran, so the window is the rank's whole run.");
  if (has_unknowns) {
    table.notes.emplace_back(
        "Work on several streams may overlap, and only a trace can tell how much. The summed time is the "
        "most "
        "that a device can have been busy.");
  }
  if (use.may_share_devices) {
    table.notes.emplace_back(
        "Ranks of one host have the same device number, and may share a GPU. A row counts only its own "
        "rank's work.");
  }
  return table;
}

Table gpu_kernel_table(const GpuUse& use, std::size_t limit) {
  const bool has_bytes =
      std::ranges::any_of(use.kernels, [](const GpuKernel& kernel) { return kernel.bytes.has_value(); });
  Table table{
      trial_fields(Audience::programs, {for_programs("event"),
                                        gpu_label_field("Kernel or copy"),
                                        {"kind", "Kind"},
                                        gpu_time_field("seconds", "Time"),
                                        {"share", "Share", Style::percent},
                                        {"calls", "Calls", Style::count},
                                        gpu_time_field("mean_s", "Mean"),
                                        gpu_time_field("min_s"),
                                        gpu_time_field("max_s", "Longest", use.from_trace),
                                        {"bytes", "Bytes", Style::quantity, shown_if(has_bytes), "B"}})};
  const double total = sum_over(use.kernels, &GpuKernel::seconds);
  for (const GpuKernel& kernel : use.kernels) {
    table.rows.push_back(
        trial_row(use.trial,
                  {kernel.name.full, kernel.name.label, std::string(word(kernel.work)), kernel.seconds,
                   kernel.seconds / total, optional_value(kernel.calls),
                   kernel.calls ? kernel.seconds / static_cast<double>(*kernel.calls) : unknown, kernel.min_s,
                   kernel.max_s, kernel.bytes ? static_cast<double>(*kernel.bytes) : unknown}));
  }
  keep_first_rows(table, limit);
  note_sums(table, use);
  return table;
}

Table gpu_launch_table(const GpuUse& use, std::size_t limit) {
  Table table{trial_fields(Audience::programs, {for_programs("event"),
                                                gpu_label_field("Launched from"),
                                                gpu_time_field("seconds", "GPU time"),
                                                {"share", "Share", Style::percent},
                                                gpu_time_field("inclusive_s", "With callees"),
                                                {"kernels", "Kernels", Style::count},
                                                gpu_time_field("kernel_s"),
                                                {"copies", "Copies", Style::count},
                                                gpu_time_field("copy_s"),
                                                gpu_time_field("median_delay_s", "Median delay",
                                                               !std::isnan(use.median_delay_s))})};
  const double total = sum_over(use.launch_sites, &GpuLaunchSite::seconds);
  for (const GpuLaunchSite& site : use.launch_sites) {
    table.rows.push_back(
        trial_row(use.trial, {site.name.full, site.name.label, site.seconds(), site.seconds() / total,
                              site.inclusive_s, optional_value(site.kernels), site.kernel_s,
                              optional_value(site.copies), site.copy_s, site.median_delay_s}));
  }
  keep_first_rows(table, limit);
  note_sums(table, use);
  if (!std::isnan(use.median_delay_s)) {
    table.notes.push_back(fmt::format(
        "The median kernel starts {} after its launch. A long delay only means that the host is ahead.",
        amount_phrase(use.median_delay_s, "", "s")));
  }
  return table;
}

std::string idle_label(const GpuIdle& idle) {
  if (idle.cause == IdleCause::queued) return "<work was queued>";
  return idle.cause == IdleCause::untraced ? std::string(untraced_host_code) : idle.name.label;
}

Table gpu_idle_table(const GpuUse& use, std::size_t limit) {
  Table table{trial_fields(Audience::programs, {for_programs("event"),
                                                gpu_label_field("The host was in"),
                                                {"cause", "Cause"},
                                                gpu_time_field("seconds", "GPU idle"),
                                                {"share", "Share", Style::percent},
                                                gpu_time_field("idle_s", "In the window"),
                                                gpu_time_field("outside_s", "Before or after")})};
  const double total = sum_over(use.idle, &GpuIdle::seconds);
  for (const GpuIdle& idle : use.idle) {
    table.rows.push_back(
        trial_row(use.trial, {text_or_null(idle.name.full), idle_label(idle), std::string(word(idle.cause)),
                              idle.seconds(), idle.seconds() / total, idle.idle_s, idle.outside_s}));
  }
  keep_first_rows(table, limit);
  if (use.devices.size() > 1)
    table.notes.push_back(fmt::format("Times are summed over {}.", counted(use.devices.size(), "device")));
  return table;
}

std::string gpu_conclusion(const GpuUse& use) {
  const double window = use.mean(&GpuDevice::window_s), busy = use.mean(&GpuDevice::busy_s);
  if (!(window > 0) || std::isnan(busy)) return "";
  std::vector<std::string> parts;
  const auto add = [&](std::string_view verb, double GpuDevice::*part) {
    if (use.mean(part) >= 0.0005 * window)
      parts.push_back(fmt::format("{} for {}", verb, percent_phrase(use.mean(part) / window)));
  };
  add("computes", &GpuDevice::compute_s);
  add("only communicates", &GpuDevice::exposed_communication_s);
  add("only copies", &GpuDevice::exposed_copy_s);
  add("is idle", &GpuDevice::idle_s);
  const double span = use.mean(&GpuDevice::span_s);
  return fmt::format("{} {} of its window of {}.{}", use.devices.size() == 1 ? "The GPU" : "The average GPU",
                     list_phrase(parts), amount_phrase(window, "", "s"),
                     span < 1.05 * window
                         ? ""
                         : fmt::format(" It is busy for {} of the {} that were traced.",
                                       percent_phrase(busy / span), amount_phrase(span, "", "s")));
}

std::string idle_conclusion(const GpuUse& use) {
  if (std::string profile = host_profile_sentence(use); !profile.empty())
    return use.from_trace ? "The host's trace has no record of most of the idle time. " + profile : profile;
  if (use.idle.size() == 1 && use.idle[0].cause == IdleCause::untraced)
    return "The trace does not show what the host did meanwhile.";
  const double total = sum_over(use.idle, &GpuIdle::seconds);
  std::vector<std::string> parts;
  double queued = 0;
  for (const GpuIdle& idle : use.idle) {
    const double share = idle.seconds() / total;
    if (idle.cause == IdleCause::queued) {
      queued = share;
    } else if (parts.size() < most_named_causes && share >= least_named_cause) {
      parts.push_back(fmt::format(
          "{} ({})", idle.cause == IdleCause::untraced ? "code that is not traced" : idle.name.label,
          percent_phrase(share)));
    }
  }
  std::vector<std::string> sentences;
  if (!parts.empty()) {
    sentences.push_back(fmt::format("While the GPU is idle, the host is in {}.", list_phrase(parts)));
  } else if (total > 0 && queued < 0.5) {
    sentences.emplace_back("While the GPU is idle, the host is in many short calls.");
  }
  if (queued >= 2 * least_named_cause) {
    sentences.push_back(fmt::format("For {} of the idle time, the next work had already been launched.",
                                    percent_phrase(queued)));
  }
  return join(sentences, " ");
}

}  // namespace perfvault
