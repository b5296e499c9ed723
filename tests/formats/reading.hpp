#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "importers/registry.hpp"
#include "schema/base/error.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {

using ::testing::HasSubstr;
using ::testing::Not;

inline NamedRuns runs_in(std::string_view text, const ImportOptions& options = {},
                         const std::string& name = "data") {
  const Scratch scratch;
  return read_runs(recognise(scratch.write(name, text)), options);
}

inline Trial trial_in(std::string_view text, const ImportOptions& options = {}) {
  return std::move(runs_in(text, options).runs.at(0).trial);
}

/// The message with which a text is refused.
inline std::string refusal_of(std::string_view text, const ImportOptions& options = {},
                              const std::string& name = "data") try {
  runs_in(text, options, name);
  return "it was accepted";
} catch (const Error& error) {
  return error.what();
}

struct Cost {
  double exclusive = 0;
  double inclusive = 0;

  bool operator==(const Cost&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Cost& cost) {
    return out << cost.exclusive << " of " << cost.inclusive;
  }
};

/// By a region's name or a path's, as stored; on one thread or summed over all.
inline std::map<std::string, Cost> costs_of(const Trial& trial, std::size_t metric = 0,
                                            std::optional<ThreadIndex> thread = {},
                                            EventKind kind = EventKind::region) {
  std::map<std::string, Cost> costs;
  for (const auto& [event, column] : trial.metrics.at(metric).cells) {
    if (trial.events[event].kind != kind) continue;
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      if (thread && column.threads[cell] != thread) continue;
      Cost& cost = costs[kind == EventKind::path ? path_name(trial.events, event) : trial.events[event].name];
      cost = {cost.exclusive + column.exclusive[cell], cost.inclusive + column.inclusive[cell]};
    }
  }
  return costs;
}

inline double total_of(const std::map<std::string, Cost>& costs) {
  double total = 0;
  for (const auto& entry : costs) total += entry.second.exclusive;
  return total;
}

inline std::string notes_of(const Trial& trial) {
  std::string text;
  for (const Note& note : trial.notes) text += std::string(word(note.severity)) + ": " + note.message + "\n";
  return text;
}

inline std::string with_each(std::string text, std::string_view old, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += replacement.size())
    text.replace(at, old.size(), replacement);
  return text;
}

}  // namespace perfvault::testing
