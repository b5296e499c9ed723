#include "importers/papi/library.hpp"

#include <fmt/core.h>
#include <papi.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "schema/base/text.hpp"

namespace perfvault::papi {

std::string error_text(int code) {
  const char* text = PAPI_strerror(code);
  return text != nullptr ? text : fmt::format("error {}", code);
}

const std::optional<std::string>& library_refusal() {
  static const auto refusal = []() -> std::optional<std::string> {
    const int version = PAPI_library_init(PAPI_VER_CURRENT);
    if (version == PAPI_VER_CURRENT) return std::nullopt;
    return fmt::format("PAPI does not start ({})",
                       version < 0 ? error_text(version) : "it is another version");
  }();
  return refusal;
}

std::string generic_name(std::string_view name) {
  std::string text = lower_case(name);
  std::ranges::replace(text, '_', '-');
  if (text.starts_with("perf::")) text.erase(0, 6);
  if (text.starts_with("perf-count-sw-")) text.erase(0, 14);
  return text.substr(0, text.find(':'));
}

std::optional<EventInfo> event_info(int code) {
  const auto info = std::make_unique<PAPI_event_info_t>();
  if (PAPI_get_event_info(code, info.get()) != PAPI_OK) return std::nullopt;
  return EventInfo{.name = info->symbol, .description = valid_utf8(trim(info->long_descr))};
}

namespace {

std::string event_description(const std::string& name) {
  static std::mutex one_at_a_time;  // files are read side by side, and PAPI is not set up for threads
  const std::lock_guard lock(one_at_a_time);
  int code = 0;
  if (library_refusal() || PAPI_event_name_to_code(name.c_str(), &code) != PAPI_OK) return {};
  return event_info(code).value_or(EventInfo{}).description;
}

}  // namespace

Metric counter_metric(const std::string& name) {
  const std::string event = generic_name(name);
  if (event != "task-clock" && event != "cpu-clock") return {.name = valid_utf8(name)};
  return {.name = valid_utf8(name), .unit = "s", .stored_per_unit = 1e9, .clock = Clock::cpu};
}

void describe_metrics(Trial& trial) {
  constexpr std::string_view taus_native_prefix = "PAPI_NATIVE_";
  for (MetricValues& values : trial.metrics) {
    const std::string& name = values.metric.name;
    if (!values.metric.description.empty()) continue;
    if (name.starts_with(taus_native_prefix)) {
      values.metric.description = event_description(name.substr(taus_native_prefix.size()));
    } else if (name.starts_with("PAPI_") || name.find("::") != std::string::npos) {
      values.metric.description = event_description(name);
    }
  }
}

}  // namespace perfvault::papi
