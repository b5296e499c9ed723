#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/gpu/gpu_tables.hpp"
#include "reports/chart/bars.hpp"
#include "reports/presentation.hpp"
#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_gpu_bars = 12;
constexpr std::size_t gpu_text_width = 96;

Colour gpu_work_colour(GpuWork work) {
  return activity_colour(work == GpuWork::compute         ? Activity::working
                         : work == GpuWork::communication ? Activity::communication
                                                          : Activity::overhead);
}

/// Leaves out the series that have nothing to show.
Figure stacked_gpu_bars(Bars bars) {
  std::erase_if(bars.series, [](const BarSeries& series) {
    return std::ranges::none_of(series.values, [](double value) { return value > 0; });
  });
  bars.stacked = true;
  return bars_figure(std::move(bars));
}

Bars gpu_bars(const GpuUse& use, std::string title, std::string axis, std::vector<BarSeries> series) {
  if (use.devices.size() > 1) axis += fmt::format(", summed over {} devices", use.devices.size());
  return {.title = std::move(title),
          .subtitle = use.trial.full_name(),
          .axis = {std::move(axis), "s"},
          .series = std::move(series)};
}

/// The rows of the result's table that its chart shows.
template <class Row>
std::span<const Row> charted_rows(const AnalysisResult& result, const std::vector<Row>& rows) {
  return std::span(rows).first(std::min(result.table.rows.size(), most_gpu_bars));
}

Figure draw_gpu_devices(const AnalysisResult& result) {
  const auto& use = result.data_as<GpuUse>();
  Bars bars{.title = "What each GPU did (more compute is better)",
            .subtitle = use.trial.full_name(),
            .axis = {use.from_trace ? "Time from a device's first work to its last" : "Time", "s"},
            .series = {{"Compute", {}, gpu_work_colour(GpuWork::compute)},
                       {"Exposed communication", {}, gpu_work_colour(GpuWork::communication)},
                       {"Exposed copies", {}, gpu_work_colour(GpuWork::copy)},
                       {"Idle", {}, activity_colour(Activity::idle)},
                       {"All work, summed over streams", {}, colours::other}}};
  for (const GpuDevice& device : use.devices) {
    const bool divides = !std::isnan(device.busy_s);
    const std::array parts{device.compute_s, device.exposed_communication_s, device.exposed_copy_s,
                           device.idle_s};
    for (std::size_t at = 0; at < parts.size(); ++at)
      bars.series[at].values.push_back(divides ? parts[at] : 0);
    bars.series.back().values.push_back(divides ? 0 : device.summed_s);
    bars.labels.push_back(device.label());
    const double share = device.busy_s / device.window_s;
    bars.notes.push_back(std::isnan(share) ? "" : format_percent(share) + " busy");
  }
  return stacked_gpu_bars(std::move(bars));
}

Figure draw_gpu_kernels(const AnalysisResult& result) {
  const auto& use = result.data_as<GpuUse>();
  Bars bars = gpu_bars(use, "The costliest kernels and copies", "GPU time",
                       {{"Compute", {}, gpu_work_colour(GpuWork::compute)},
                        {"Communication", {}, gpu_work_colour(GpuWork::communication)},
                        {"Copy", {}, gpu_work_colour(GpuWork::copy)}});
  for (const GpuKernel& kernel : charted_rows(result, use.kernels)) {
    bars.labels.push_back(kernel.name.label);
    for (std::size_t at = 0; at < bars.series.size(); ++at)
      bars.series[at].values.push_back(static_cast<GpuWork>(at) == kernel.work ? kernel.seconds : 0);
    bars.notes.push_back(format_percent(kernel.seconds / sum_over(use.kernels, &GpuKernel::seconds)));
  }
  return stacked_gpu_bars(std::move(bars));
}

Figure draw_gpu_launches(const AnalysisResult& result) {
  const auto& use = result.data_as<GpuUse>();
  Bars bars = gpu_bars(
      use, "GPU work by the host code that launched it", "GPU time",
      {{"Kernels", {}, gpu_work_colour(GpuWork::compute)}, {"Copies", {}, gpu_work_colour(GpuWork::copy)}});
  for (const GpuLaunchSite& site : charted_rows(result, use.launch_sites)) {
    if (site.seconds() == 0) break;
    bars.labels.push_back(site.name.label);
    bars.series[0].values.push_back(site.kernel_s);
    bars.series[1].values.push_back(site.copy_s);
    bars.notes.push_back(
        format_percent(site.seconds() / sum_over(use.launch_sites, &GpuLaunchSite::seconds)));
  }
  return stacked_gpu_bars(std::move(bars));
}

Figure draw_gpu_idle(const AnalysisResult& result) {
  const auto& use = result.data_as<GpuUse>();
  Bars bars = gpu_bars(use, "What the host did while the GPU was idle", "Idle time",
                       {{"Between the GPU's work", {}, activity_colour(Activity::idle)},
                        {"Before its first work or after its last", {}, colours::other}});
  for (const GpuIdle& idle : charted_rows(result, use.idle)) {
    bars.labels.push_back(idle_label(idle));
    bars.series[0].values.push_back(idle.idle_s);
    bars.series[1].values.push_back(idle.outside_s);
    bars.notes.push_back(format_percent(idle.seconds() / sum_over(use.idle, &GpuIdle::seconds)));
  }
  return stacked_gpu_bars(std::move(bars));
}

TextBlocks gpu_text(const AnalysisResult& result, const AnalysisCall&) {
  TextBlocks blocks{{.table = result.table}};
  if (!result.conclusion.empty())
    blocks.push_back({wrap_words(terminal_safe(result.conclusion), gpu_text_width)});
  return blocks;
}

}  // namespace

Presentations present_gpu() {
  return {{.view = "gpu",
           .figure = draw_gpu_devices,
           .text = gpu_text,
           .caption = "Work on several streams at once counts once. Communication and copies show only where "
                      "no computing kernel hides them."},
          {.view = "gpu_by_kernel",
           .figure = draw_gpu_kernels,
           .caption = "Each bar adds up the durations of a kernel's calls."},
          {.view = "gpu_by_launch", .figure = draw_gpu_launches},
          {.view = "gpu_by_idle",
           .figure = draw_gpu_idle,
           .text = gpu_text,
           .caption = "Each gap is charged to what the host did until it launched the next work."}};
}

}  // namespace perfvault
