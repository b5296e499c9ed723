// Runs the TAU readers without a store, and compares what they yield.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "importers/registry.hpp"
#include "schema/base/error.hpp"
#include "tests/support/support.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::tau::testing {

using namespace perfvault::testing;

inline Trial read(const std::string& path) { return read_source(recognise(path)); }

inline Trial read_bytes(std::string_view bytes, std::string_view name = "input") {
  const Scratch scratch;
  return read(scratch.write(name, bytes));
}

inline std::string refusal(const std::string& path) {
  try {
    read(path);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

inline std::string refusal_of_bytes(std::string_view bytes) {
  const Scratch scratch;
  return refusal(scratch.write("input", bytes));
}

inline std::string notes_of(const std::vector<Note>& notes) {
  std::string text;
  for (const Note& note : notes) text += fmt::format("{}: {}\n", word(note.severity), note.message);
  return text;
}

inline std::string full_name(const Trial& trial, EventIndex event) {
  return trial.events[event].kind == EventKind::path ? path_name(trial.events, event)
                                                     : trial.events[event].name;
}

using Facts = std::map<std::string, std::string>;

inline std::string exact(double value) {
  return std::isnan(value) ? fmt::format("nan:{:x}", std::bit_cast<std::uint64_t>(value))
                           : fmt::format("{}", value);
}

/// Every value of a trial, whatever the order of its lists: "TIME/region/f/rank 0" -> "3 5".
inline Facts values_of(const Trial& trial) {
  Facts facts;
  const auto add = [&](std::string_view series, const Cells& cells) {
    for (auto [event, column] : cells) {
      sort_and_merge(column);
      const std::string key =
          fmt::format("{}/{}/{}/", series, word(trial.events[event].kind), full_name(trial, event));
      for (std::size_t i = 0; i < column.size(); ++i) {
        facts[key + trial.threads[column.threads[i]].name] =
            exact(column.exclusive[i]) + " " + exact(column.inclusive[i]);
      }
    }
  };
  add("calls", trial.calls);
  for (const MetricValues& values : trial.metrics) add(values.metric.name, values.cells);
  for (const Counter& counter : trial.counters) {
    for (const Counter::Cell& cell : counter.cells) {
      facts["counter/" + counter.name + "/" + trial.threads[cell.thread].name] =
          fmt::format("{} {} {} {} {}", cell.samples, cell.min, cell.max, cell.mean, cell.sum_squares);
    }
  }
  return facts;
}

/// "Hostname/rank 1" -> "node2", and "Executable/" for the trial's own.
inline Facts metadata_of(const Trial& trial) {
  Facts facts;
  for (const Metadata& item : trial.metadata) {
    facts[item.key + "/" + (item.thread == whole_trial ? "" : trial.threads[item.thread].name)] = item.value;
  }
  return facts;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace perfvault::tau::testing
