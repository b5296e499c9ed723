// What `compare`, `history` and `changes` share.
#pragma once

#include "engine/registry/analysis.hpp"
#include "engine/regression/changes.hpp"

namespace perfvault {

inline Parameter better_parameter() {
  return {.name = "better",
          .type = ParameterType::choice,
          .placeholder = "WHICH",
          .help = "lower or higher (default: higher for ipc and rates, otherwise lower)",
          .choices = {"lower", "higher"}};
}

inline std::optional<bool> higher_is_better_of(const ParameterValues& values) {
  return values.has("better") ? std::optional(values.text("better") == "higher") : std::nullopt;
}

inline Parameters series_parameters() {
  Parameter inclusive =
      flag_parameter("inclusive", "with " + mention("event") + ": add what the region calls");
  inclusive.needs = "event";
  return {{"event", ParameterType::name, "NAME", "follow this region, in place of the run's total"},
          inclusive,
          {"order_by", ParameterType::name, "TAG", "order the runs by this tag, in place of their dates"},
          {.name = "group_by",
           .placeholder = "TAG",
           .help = "a separate series for each value of this tag",
           .repeats = true},
          {"min_change", ParameterType::percent, "PERCENT", "the smallest change that counts as one", "2"},
          better_parameter()};
}

inline ChangesOptions changes_options_of(AnalysisScope& scope) {
  const ParameterValues& values = scope.values();
  return {{scope.options(), values.text("event").value_or(""), values.has("inclusive"),
           values.text("order_by").value_or(""), values.texts("group_by"), higher_is_better_of(values)},
          values.number("min_change").value()};
}

}  // namespace perfvault
