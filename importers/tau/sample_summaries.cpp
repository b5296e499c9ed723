#include "importers/tau/sample_summaries.hpp"

#include <fmt/core.h>

#include "importers/tau/names.hpp"
#include "schema/base/text.hpp"
#include "schema/folded_cells.hpp"

namespace perfvault::tau {
namespace {

constexpr std::string_view sample_tag = "[SAMPLE] ";
constexpr std::string_view summary_tag = "[SUMMARY] ";
constexpr std::size_t fewest_lines = 3;

/// Empty for anything but the flat sample of a line or an address.
std::string summary_name(std::string_view name) {
  if (!name.starts_with(sample_tag) || name.find(chain_separator) != std::string_view::npos) return {};
  name.remove_prefix(sample_tag.size());
  const bool unresolved = name.find("UNRESOLVED") != std::string_view::npos;
  const std::size_t end = name.rfind(unresolved ? " ADDR " : "} {");
  if (end == std::string_view::npos) return {};
  return fmt::format("{}{}{}", summary_tag, name.substr(0, end), unresolved ? "" : "}]");
}

void add_sum(Cells& cells, const std::vector<EventIndex>& samples, EventIndex summary) {
  Column sum;
  for (const EventIndex sample : samples) {
    const auto found = cells.find(sample);
    if (found == cells.end()) continue;
    const Column& column = unfolded(found->second);
    for (std::size_t i = 0; i < column.size(); ++i)
      sum.add(column.threads[i], column.exclusive[i], column.inclusive[i]);
  }
  sort_and_merge(sum);
  if (sum.size() > 0) cells[summary] = std::move(sum);
}

}  // namespace

void add_sample_summaries(Trial& trial) {
  std::map<std::string, std::vector<EventIndex>> samples_of;
  for (EventIndex index = 0; index < trial.events.size(); ++index) {
    const Event& event = trial.events[index];
    if (event.name.starts_with(summary_tag)) return;
    std::string name = summary_name(event.name);
    if (!name.empty()) samples_of[std::move(name)].push_back(index);
  }
  std::erase_if(samples_of, [](const auto& entry) { return entry.second.size() < fewest_lines; });
  if (samples_of.empty()) return;

  for (const auto& [name, samples] : samples_of) {
    const auto summary = static_cast<EventIndex>(trial.events.size());
    trial.events.push_back(describe_timer(name, EventKind::overlay));
    trial.events.back().groups = added_summary_groups;
    add_sum(trial.calls, samples, summary);
    for (MetricValues& values : trial.metrics) {
      if (values.metric.additive) add_sum(values.cells, samples, summary);
    }
  }
  trial.notes.push_back(
      {Severity::info, fmt::format("summed the samples of {} into [SUMMARY] overlays, as ParaProf does",
                                   counted(samples_of.size(), "function"))});
}

}  // namespace perfvault::tau
