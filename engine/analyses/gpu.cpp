#include <fmt/core.h>

#include "engine/gpu/gpu_tables.hpp"
#include "engine/registry/analysis.hpp"

namespace perfvault {
namespace {

GpuUse gpu_use_of(AnalysisScope& scope, const AnalysisCall& call, bool idle_causes = false) {
  return gpu_use(scope.trial(), {ranks_of(call), scope.options().rules, idle_causes});
}

/// The work of other regions would pass for idle time.
void require_all_gpu_work(AnalysisScope& scope) {
  if (!scope.trial().focus().within) return;
  throw NotAvailable(fmt::format("a GPU's idle time lies within no region; with {}, give {} or {}",
                                 mention("within"), mention("by", "kernel"), mention("by", "launch")));
}

AnalysisResult run_gpu(AnalysisScope& scope, const AnalysisCall& call) {
  require_all_gpu_work(scope);
  const GpuUse use = gpu_use_of(scope, call);
  return {.table = gpu_device_table(use), .data = use, .conclusion = gpu_conclusion(use)};
}

AnalysisResult run_gpu_by_kernel(AnalysisScope& scope, const AnalysisCall& call) {
  const GpuUse use = gpu_use_of(scope, call);
  return {gpu_kernel_table(use, call.count("limit").value()), use};
}

AnalysisResult run_gpu_by_launch(AnalysisScope& scope, const AnalysisCall& call) {
  const GpuUse use = gpu_use_of(scope, call);
  if (use.launch_sites.empty()) {
    throw NotAvailable(fmt::format("{} does not record which call launched its GPU work; {} shows that work",
                                   use.trial.label(), mention("by", "kernel")));
  }
  return {gpu_launch_table(use, call.count("limit").value()), use};
}

AnalysisResult run_gpu_by_idle(AnalysisScope& scope, const AnalysisCall& call) {
  require_all_gpu_work(scope);
  const GpuUse use = gpu_use_of(scope, call, true);
  if (!use.from_trace) {
    throw NotAvailable(
        fmt::format("{} has no trace of its GPUs, so it cannot show when they were idle; {} shows "
                    "what the host did in the whole run",
                    use.trial.label(), mention_command("top")));
  }
  return {.table = gpu_idle_table(use, call.count("limit").value()),
          .data = use,
          .conclusion = idle_conclusion(use)};
}

}  // namespace

Analysis describe_gpu() {
  return {.name = "gpu",
          .summary = "How busy the GPUs are, with what, and why they are idle",
          .details =
              "A device's window runs from its first kernel or copy to its last. It divides into compute, "
              "exposed communication, exposed copies and idle time, where exposed means that no compute "
              "kernel ran at the same time. Work that overlaps on several streams counts once.\nGPU work is "
              "charged to the host code that launched it, however much later it ran. An idle gap is charged "
              "to what the host did before it launched the next work.",
          .parameters = Parameters{choice_parameter("by", "WHAT",
                                                    "give a row for each device, kernel, launch site or "
                                                    "cause of idle time: device, kernel, launch or idle",
                                                    {"device", "kernel", "launch", "idle"}),
                                   ranks_parameter(), limit_parameter(20)} +
                        focus_parameters() + rule_parameters() + trial_parameters(),
          .views = {{.name = "gpu",
                     .summary = "A row for each rank and device",
                     .fields = [] { return gpu_device_table({}).fields; },
                     .run = run_gpu,
                     .refuses = {{"limit"}},
                     .positional = {"from", "to"},
                     .report_title = "Use of the GPUs"},
                    {.name = "gpu_by_kernel",
                     .summary = "A row for each kernel and kind of copy",
                     .fields = [] { return gpu_kernel_table({}).fields; },
                     .run = run_gpu_by_kernel,
                     .chosen_by = {{"by", "kernel"}},
                     .positional = {"limit"},
                     .report_title = "Kernels and copies"},
                    {.name = "gpu_by_launch",
                     .summary = "A row for each host range or function that launched work",
                     .fields = [] { return gpu_launch_table({}).fields; },
                     .run = run_gpu_by_launch,
                     .chosen_by = {{"by", "launch"}},
                     .positional = {"limit"}},
                    {.name = "gpu_by_idle",
                     .summary = "A row for each thing that the host did while a GPU was idle",
                     .fields = [] { return gpu_idle_table({}).fields; },
                     .run = run_gpu_by_idle,
                     .chosen_by = {{"by", "idle"}},
                     .positional = {"limit"},
                     .report_title = "Why the GPUs were idle"}},
          .examples = {{{"trials", "@12"}, {"chart", "gpu.svg"}},
                       {{"trials", "@12"}, {"by", "kernel"}, {"within", "backward"}},
                       {{"trials", "@12"}, {"by", "idle"}, {"ranks", "0"}}}};
}

}  // namespace perfvault
