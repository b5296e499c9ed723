#include "recorder/counters.hpp"

#include <fmt/core.h>
#include <papi.h>
#include <unistd.h>

#include <algorithm>

#include "importers/papi/library.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::recorder {
namespace {

using papi::error_text;
using papi::library_refusal;
using Refusal = std::optional<std::string>;

constexpr int cpu_component = 0;

std::string explain(int code) {
  const std::string text = error_text(code);
  if (code == PAPI_EPERM)
    return fmt::format("it is not permitted; see /proc/sys/kernel/perf_event_paranoid ({})", text);
  if (code == PAPI_ENOEVNT) return fmt::format("this machine has no hardware counter for it ({})", text);
  if (code == PAPI_ECNFLCT || code == PAPI_ECOUNT) {
    return fmt::format("the processor cannot count it together with the others ({})", text);
  }
  return fmt::format("PAPI refuses it ({})", text);
}

/// Why PAPI's processor component is off, as it is where the kernel forbids all counting.
Refusal component_refusal() {
  const PAPI_component_info_t* component = PAPI_get_component_info(cpu_component);
  if (component == nullptr || component->disabled == 0 || component->disabled_reason[0] == '\0') return {};
  return fmt::format("PAPI cannot use this machine's counters ({})", trim(component->disabled_reason));
}

Refusal add_event(int set, const std::string& name) {
  if (Refusal refusal = always_zero(name)) return refusal;
  const int status = PAPI_add_named_event(set, name.c_str());
  if (status == PAPI_OK) return std::nullopt;
  if (Refusal refusal = component_refusal()) return refusal;
  int code = 0;
  if (PAPI_event_name_to_code(name.c_str(), &code) == PAPI_OK) return explain(status);
  return "PAPI knows no event of that name here; `perfvault counters` lists them";
}

void release(int& set) {
  if (set == PAPI_NULL) return;
  PAPI_cleanup_eventset(set);
  PAPI_destroy_eventset(&set);
}

/// The order matters: inheritance that is set after adding events is accepted, and then counts nothing.
/// So does each result: after a failed attach, the set would count this process instead.
Refusal attach(int& set, pid_t process) {
  if (library_refusal()) return library_refusal();
  int status = PAPI_create_eventset(&set);
  if (status == PAPI_OK) status = PAPI_assign_eventset_component(set, cpu_component);
  if (status == PAPI_OK) {
    PAPI_option_t option{};
    option.inherit = {.eventset = set, .inherit = PAPI_INHERIT_ALL};
    status = PAPI_set_opt(PAPI_INHERIT, &option);
  }
  if (status == PAPI_OK) status = PAPI_attach(set, static_cast<unsigned long>(process));
  if (status == PAPI_OK) return std::nullopt;
  if (Refusal refusal = component_refusal()) return refusal;
  return fmt::format("PAPI cannot attach to another process {} ({})",
                     status == PAPI_ENOEVNT ? "on a machine without hardware counters" : "here",
                     error_text(status));
}

}  // namespace

std::vector<std::string> split_counters(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    const std::size_t end = std::min(list.find(','), list.size());
    const std::string name(trim(list.substr(0, end)));
    if (!name.empty() && std::ranges::find(names, name) == names.end()) names.push_back(name);
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return names;
}

Refusal always_zero(const std::string& name) {
  const std::string event = papi::generic_name(name);
  if (event == "dummy" || event == "bpf-output") return "it is a placeholder that counts nothing";
  const bool in_kernel = event == "context-switches" || event == "cs" || event == "cpu-migrations" ||
                         event == "migrations" || event == "cgroup-switches";
  if (!in_kernel || name.ends_with(":k") || name.find(":k=1") != std::string::npos) return std::nullopt;
  return "it happens in the kernel, which PAPI leaves out unless the name ends in :k=1";
}

std::string processor_model() {
  const PAPI_hw_info_t* hardware = library_refusal() ? nullptr : PAPI_get_hardware_info();
  return hardware == nullptr ? "" : valid_utf8(trim(hardware->model_string));
}

Refusal counter_refusal(const std::string& name) {
  if (library_refusal()) return library_refusal();
  int set = PAPI_NULL;
  int status = PAPI_create_eventset(&set);
  Refusal refusal = status == PAPI_OK ? add_event(set, name) : explain(status);
  if (!refusal) {
    long long value = 0;
    status = PAPI_start(set);
    if (status == PAPI_OK) status = PAPI_stop(set, &value);
    if (status != PAPI_OK) refusal = explain(status);
  }
  release(set);
  return refusal;
}

Refusal attach_refusal() {
  int set = PAPI_NULL;
  Refusal refusal = attach(set, getpid());
  release(set);
  return refusal;
}

std::vector<CounterInfo> survey_counters(bool native) {
  if (const Refusal& refusal = library_refusal()) throw Error(*refusal);
  std::vector<CounterInfo> counters;
  int code = PAPI_PRESET_MASK;
  for (int step = PAPI_ENUM_FIRST; PAPI_enum_event(&code, step) == PAPI_OK; step = PAPI_ENUM_EVENTS) {
    if (auto info = papi::event_info(code)) counters.push_back({info->name, info->description});
  }
  code = PAPI_NATIVE_MASK;
  for (int step = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, step, cpu_component) == PAPI_OK;
       step = PAPI_ENUM_EVENTS) {
    auto info = papi::event_info(code);
    if (!info) continue;
    // Each generic event also has a long name, PERF_COUNT_...
    const bool generic = info->name.starts_with("perf::") && !info->name.starts_with("perf::PERF_COUNT_");
    if (native || generic) counters.push_back({info->name, info->description});
  }
  for (CounterInfo& counter : counters) counter.refusal = counter_refusal(counter.name);
  return counters;
}

ProcessCounters::ProcessCounters(pid_t process, const std::vector<std::string>& names) : set_(PAPI_NULL) {
  if (names.empty()) return;
  const Refusal not_attached = attach(set_, process);
  for (const std::string& name : names) {
    counts_.push_back(
        {.name = name,
         .refusal = not_attached ? counter_refusal(name).value_or(*not_attached) : add_event(set_, name)});
  }
  if (std::ranges::all_of(counts_, [](const Count& count) { return count.refusal.has_value(); })) return;
  const int status = PAPI_start(set_);
  running_ = status == PAPI_OK;
  if (!running_) refuse_remaining(explain(status));
}

ProcessCounters::~ProcessCounters() {
  if (running_) PAPI_stop(set_, nullptr);
  release(set_);
}

void ProcessCounters::stop() {
  if (!running_) return;
  running_ = false;
  std::vector<long long> values(counts_.size());
  const int status = PAPI_stop(set_, values.data());
  if (status != PAPI_OK)
    return refuse_remaining(fmt::format("PAPI could not read it ({})", error_text(status)));
  auto value = values.begin();
  for (Count& count : counts_) {
    if (!count.refusal) count.value = *value++;
  }
}

void ProcessCounters::refuse_remaining(const std::string& reason) {
  for (Count& count : counts_) count.refusal = count.refusal.value_or(reason);
}

}  // namespace perfvault::recorder
