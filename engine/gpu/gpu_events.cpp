#include "engine/gpu/gpu_events.hpp"

#include <algorithm>
#include <cctype>

#include "engine/event_names.hpp"
#include "engine/focus/window.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/kernel_names.hpp"

namespace perfvault {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view name, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return name.starts_with(word); });
}

bool holds_any(std::string_view name, Words words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

/// cudaMalloc, cuLaunchKernel, hipMemcpy, zeMemAllocDevice, clFinish; but not cuda_init or cuBLAS.
bool names_gpu_api(std::string_view name) {
  const auto has_prefix = [&](std::string_view prefix) {
    return name.size() > prefix.size() + 1 && name.starts_with(prefix) &&
           std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0 &&
           std::islower(static_cast<unsigned char>(name[prefix.size() + 1])) != 0;
  };
  return name.starts_with("hsa_") || std::ranges::any_of(Words{"cuda", "cu", "hip", "ze", "cl"}, has_prefix);
}

bool is_marked_as_api(const Event& region) { return region.groups == gpu_api_group; }

IdleCause cause_of_api(const std::string& name) {
  const std::string lower = lower_case(name);
  if (holds_any(lower, {"launch", "ndrange"})) return IdleCause::launch;
  if (holds_any(lower, {"alloc", "free", "hostregister", "createbuffer"})) return IdleCause::allocation;
  if (holds_any(lower, {"memcpy", "memset", "copy", "readbuffer", "writebuffer"})) return IdleCause::copy;
  return holds_any(lower, {"synchronize", "finish"}) ? IdleCause::synchronization : IdleCause::runtime;
}

/// As HPCToolkit, TAU and the vendors' tracers name copies and fills. Only the start counts, since a kernel
/// may have "copy" in its name.
bool names_copy(const std::string& name) {
  return starts_with_any(lower_case(name),
                         {"<gpu copy", "<gpu memset", "memcpy ", "memset ", "[cuda mem", "memory copy",
                          "memory_copy", "memory set", "copyhostto", "copydeviceto", "fillbuffer",
                          "readbuffer", "writebuffer", "copybuffer", "zecommandlistappendmemory"}) ||
         name == "Memset" || name == "Memcpy";
}

}  // namespace

GpuEvents::GpuEvents(TrialView& trial, const ActivityRules& rules)
    : events_(trial.events()),
      classes_(classify_events(events_, with_stored_rules(trial, rules))),
      stacks_(events_),
      marks_api_calls_(std::ranges::any_of(events_, is_marked_as_api)),
      has_own_communication_rule_(rules.communication.has_value()) {}

std::vector<EventIndex> GpuEvents::frames_of(EventIndex event) const {
  if (event != no_event && events_[event].kind != EventKind::path) return {event};
  std::vector<EventIndex> frames;
  for (EventIndex frame = stacks_.innermost(event); frame != no_event; frame = stacks_.caller(frame))
    frames.push_back(frame);
  return frames;
}

bool GpuEvents::is_api_call(EventIndex event) const {
  return marks_api_calls_ ? is_marked_as_api(events_[stacks_.region(event)]) : names_gpu_api(name_of(event));
}

GpuWork GpuEvents::kind_of_kernel(EventIndex event) const {
  const EventIndex region = stacks_.region(event);
  if (region == no_event) return GpuWork::compute;
  const bool communicates =
      classes_[region].activity == Activity::communication ||
      (!has_own_communication_rule_ && holds_any(lower_case(events_[region].name), {"nccl", "rccl"}));
  return communicates ? GpuWork::communication : GpuWork::compute;
}

std::optional<GpuEvents::Work> GpuEvents::work_on(EventIndex event) const {
  const std::vector<EventIndex> frames = frames_of(event);
  if (frames.empty()) return std::nullopt;
  // HPCToolkit hangs a placeholder under the launching call, and a kernel's own frames under that.
  for (std::size_t at = 0; at < frames.size(); ++at) {
    const std::string& name = name_of(frames[at]);
    if (!name.starts_with("<gpu ")) continue;
    const EventIndex call = at + 1 < frames.size() ? frames[at + 1] : no_event;
    if (names_copy(name)) return Work{GpuWork::copy, stacks_.region(frames[at]), call};
    if (name != "<gpu kernel>") return std::nullopt;
    const EventIndex kernel = frames[at > 0 ? at - 1 : at];
    return Work{kind_of_kernel(kernel), stacks_.region(kernel), call};
  }
  const EventIndex region = stacks_.region(frames[0]);
  const EventClass& about = classes_[event];
  if (about.activity == Activity::idle || about.activity == Activity::overhead ||
      about.has(trait::thread_root) || name_of(region) == no_activity)
    return std::nullopt;
  return Work{names_copy(events_[region].name) ? GpuWork::copy : kind_of_kernel(region), region};
}

EventIndex GpuEvents::launch_site(EventIndex call) const {
  const std::vector<EventIndex> frames = frames_of(call);
  std::size_t site = 1;
  for (std::size_t at = 0; at < frames.size(); ++at) {
    if (is_api_call(frames[at])) site = at + 1;
    // The compiler calls its stub from a host function that only repeats the kernel's name.
    if (name_of(frames[at]).starts_with("__device_stub__")) site = at + 2;
  }
  return site < frames.size() ? frames[site] : no_event;
}

GpuEvents::HostState GpuEvents::host_state(EventIndex event) const {
  const std::vector<EventIndex> frames = frames_of(event);
  if (frames.empty() || name_of(frames[0]) == no_activity || name_of(frames[0]) == untraced_host_code)
    return {};
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const EventIndex region = stacks_.region(*frame);
    if (is_api_call(region)) return {cause_of_api(name_of(region)), region};
    if (classes_[*frame].activity == Activity::communication) return {IdleCause::communication, region};
  }
  const EventClass& innermost = classes_[frames[0]];
  if (innermost.activity == Activity::idle) {
    return {innermost.has(trait::gpu_wait) ? IdleCause::synchronization : IdleCause::waiting,
            stacks_.region(frames[0])};
  }
  if (innermost.activity == Activity::overhead) {
    // StarPU's states in which a worker waits for a task's data.
    const bool moves_data = starts_with_any(name_of(frames[0]), {"FetchingInput", "PushingOutput"});
    return {moves_data ? IdleCause::copy : IdleCause::runtime, stacks_.region(frames[0])};
  }
  const auto own = std::ranges::find_if(
      frames, [&](EventIndex frame) { return !classes_[stacks_.region(frame)].has(trait::library); });
  return {IdleCause::host_code, stacks_.region(own == frames.end() ? frames[0] : *own)};
}

std::vector<GpuName> GpuEvents::names(const std::vector<EventIndex>& regions, std::string_view none) const {
  std::map<EventIndex, std::size_t> places;
  std::vector<const Event*> distinct;
  for (const EventIndex region : regions) {
    if (region != no_event && places.emplace(region, distinct.size()).second)
      distinct.push_back(&events_[region]);
  }
  const std::vector<std::string> labels = region_labels(distinct);
  std::vector<GpuName> found;
  found.reserve(regions.size());
  for (const EventIndex region : regions) {
    found.push_back(region == no_event ? GpuName{std::string(none), std::string(none)}
                                       : GpuName{events_[region].name, labels[places.at(region)]});
  }
  return found;
}

}  // namespace perfvault
