#include "tests/support/tau_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "importers/tau/profile_builder.hpp"
#include "importers/tau/tau.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

std::string timer_name(const Trial& trial, EventIndex event) {
  return trial.events[event].kind == EventKind::path ? path_name(trial.events, event)
                                                     : trial.events[event].name;
}

/// "exclusive inclusive", or nothing where the thread lacks the event.
std::string values(const Cells& cells, EventIndex event, ThreadIndex thread) {
  const Column& column = cells.at(event);
  const auto found = std::ranges::lower_bound(column.threads, thread);
  if (found == column.threads.end() || *found != thread) return {};
  const auto i = static_cast<std::size_t>(found - column.threads.begin());
  return fmt::format("{} {}", column.exclusive[i], column.inclusive[i]);
}

std::string values(const Counter& counter, ThreadIndex thread) {
  const auto cell = std::ranges::lower_bound(counter.cells, thread, {}, &Counter::Cell::thread);
  if (cell == counter.cells.end() || cell->thread != thread) return {};
  return fmt::format("{} {} {} {} {}", cell->samples, cell->max, cell->min, cell->mean, cell->sum_squares);
}

std::string element(std::string_view tag, std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    escaped += letter == '<'   ? "&lt;"
               : letter == '>' ? "&gt;"
               : letter == '&' ? "&amp;"
                               : std::string(1, letter);
  }
  return fmt::format("<{0}>{1}</{0}>", tag, escaped);
}

/// As TAU does, gives the first thread all that the threads share.
std::string metadata(const Trial& trial, ThreadIndex thread) {
  std::string xml = "<metadata>";
  for (const Metadata& item : trial.metadata) {
    if (item.thread != thread && (item.thread != whole_trial || thread != 0)) continue;
    xml += "<attribute>" + element("name", item.key) + element("value", item.value) + "</attribute>";
  }
  return xml + "</metadata>";
}

std::string dotted(const Thread& thread) { return tau::dotted({thread.rank, thread.context, thread.thread}); }

std::string xml_definitions(const Trial& trial) {
  std::string xml = "<profile_xml>\n<definitions thread=\"*\">\n";
  for (std::size_t id = 0; id < trial.metrics.size(); ++id) {
    xml += fmt::format("<metric id=\"{}\">{}</metric>\n", id, element("name", trial.metrics[id].metric.name));
  }
  for (const auto& entry : trial.calls) {
    xml += fmt::format("<event id=\"{}\">{}{}</event>\n", entry.first,
                       element("name", timer_name(trial, entry.first)),
                       element("group", trial.events[entry.first].groups));
  }
  for (std::size_t id = 0; id < trial.counters.size(); ++id) {
    xml += fmt::format("<userevent id=\"{}\">{}</userevent>\n", id, element("name", trial.counters[id].name));
  }
  return xml + "</definitions>\n</profile_xml>\n";
}

std::string xml_profile(const Trial& trial, ThreadIndex thread) {
  std::string xml =
      fmt::format("<profile thread=\"{}\">\n<interval_data metrics=\"", dotted(trial.threads[thread]));
  for (std::size_t id = 0; id < trial.metrics.size(); ++id) xml += fmt::format("{} ", id);
  xml += "\">\n";
  for (const auto& entry : trial.calls) {
    const std::string calls = values(trial.calls, entry.first, thread);
    if (calls.empty()) continue;
    xml += fmt::format("{} {} ", entry.first, calls);
    for (const MetricValues& metric : trial.metrics) xml += values(metric.cells, entry.first, thread) + " ";
    xml += '\n';
  }
  xml += "</interval_data>\n<atomic_data>\n";
  for (std::size_t id = 0; id < trial.counters.size(); ++id) {
    const std::string cell = values(trial.counters[id], thread);
    if (!cell.empty()) xml += fmt::format("{} {}\n", id, cell);
  }
  return xml + "</atomic_data>\n</profile>\n";
}

}  // namespace

std::string tau_ppk(const Trial& trial) {
  std::string bytes;
  tau::pack_ppk(trial, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string tau_xml(const Trial& trial) {
  std::string xml = xml_definitions(trial);
  for (ThreadIndex index = 0; index < trial.threads.size(); ++index) {
    const Thread& thread = trial.threads[index];
    xml += '\0';
    xml += fmt::format(
        "<profile_xml>\n<thread id=\"{}\" node=\"{}\" context=\"{}\" "
        "thread=\"{}\">\n{}\n</thread>\n{}</profile_xml>\n",
        dotted(thread), thread.rank, thread.context, thread.thread, metadata(trial, index),
        xml_profile(trial, index));
  }
  return xml;
}

std::string tau_text(const Trial& trial, ThreadIndex thread, MetricIndex metric) {
  std::string timers;
  std::size_t timer_count = 0;
  for (const auto& entry : trial.calls) {
    const std::string calls = values(trial.calls, entry.first, thread);
    if (calls.empty()) continue;
    timers += fmt::format("\"{}  \" {} {} 0 GROUP=\"{}\" \n", timer_name(trial, entry.first), calls,
                          values(trial.metrics[metric].cells, entry.first, thread),
                          trial.events[entry.first].groups);
    ++timer_count;
  }
  std::string counters;
  std::size_t counter_count = 0;
  for (const Counter& counter : trial.counters) {
    const std::string cell = values(counter, thread);
    if (cell.empty()) continue;
    counters += fmt::format("\"{}\" {}\n", counter.name, cell);
    ++counter_count;
  }
  if (counter_count > 0)
    counters.insert(0,
                    fmt::format("{} userevents\n# eventname numevents max min mean sumsqr\n", counter_count));
  return fmt::format(
      "{} templated_functions_MULTI_{}\n# Name Calls Subrs Excl Incl ProfileCalls # {}\n{}0 aggregates\n{}",
      timer_count, trial.metrics[metric].metric.name, metadata(trial, thread), timers, counters);
}

void write_tau_text(const Trial& trial, const std::string& folder) {
  for (MetricIndex metric = 0; metric < trial.metrics.size(); ++metric) {
    const std::string place =
        trial.metrics.size() == 1 ? folder : folder + "/MULTI__" + trial.metrics[metric].metric.name;
    std::filesystem::create_directories(place);
    for (ThreadIndex thread = 0; thread < trial.threads.size(); ++thread) {
      write_file(place + "/profile." + dotted(trial.threads[thread]), tau_text(trial, thread, metric));
    }
  }
}

Trial tau_sampler() {
  tau::ProfileBuilder builder("tau-text");
  const std::array metrics{builder.metric("TIME"), builder.metric("PAPI_TOT_INS")};
  builder.add_metadata({"UTC Time", "2025-03-03T10:00:00Z"});
  for (const std::int64_t rank : {0, 1}) {
    const ThreadIndex thread = builder.thread({.node = rank});
    builder.add_metadata({"Hostname", fmt::format("n\u00F6de{}\U0001F600", rank), thread});
    builder.add_metadata({"Starting Timestamp", fmt::format("174099600000000{}", rank), thread});
    builder.add_counter_cell(builder.counter("bytes"), {thread, 2, 1, 3, 2, 10});
    for (const char* name :
         {"int f(int) C [{f.c} {3,1}-{7,1}] [THROTTLED]", "MPI_Send()", "a => MPI_Send()", "g [ <n> = <1> ]",
          "for [OpenMP location: file:f.c <7, 9>]", "OpenMP_BARRIER: [OPENMP] f [{f.c} {8}]",
          "[SAMPLE] f [{f.c} {1}]", "[SAMPLE] f [{f.c} {2}]", "[SAMPLE] f [{f.c} {3}]",
          "a => [SAMPLE] UNRESOLVED m.so ADDR 0x1f"}) {
      const EventIndex timer = builder.timer(name, "TAU_USER | TAU_PHASE");
      builder.add_calls(thread, timer, 1, 0);
      for (const MetricIndex metric : metrics) builder.add_value(thread, timer, metric, 2.5, 2.5);
    }
  }
  return builder.finish({});
}

Trial tau_recursion(std::size_t depth) {
  tau::ProfileBuilder builder("tau-text");
  const MetricIndex time = builder.metric("TIME");
  const ThreadIndex thread = builder.thread({});
  std::string chain = "f";
  for (std::size_t level = 1; level < depth; ++level) chain += " => f";
  const auto calls = static_cast<double>(depth);
  const EventIndex region = builder.timer("f", "TAU_USER");
  builder.add_calls(thread, region, calls, calls - 1);
  builder.add_value(thread, region, time, calls, calls);
  const EventIndex path = builder.timer(chain, "TAU_CALLPATH");
  builder.add_calls(thread, path, 1, 0);
  builder.add_value(thread, path, time, 1, 1);
  return builder.finish({});
}

}  // namespace perfvault::testing
