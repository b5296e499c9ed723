// What `compare`, `history`, `changes`, `sweep` and `model` share.
#pragma once

#include "engine/registry/analysis.hpp"
#include "engine/regression/changes.hpp"

namespace perfvault {

inline Parameter better_parameter() {
  return {.name = "better",
          .type = ParameterType::choice,
          .placeholder = "WHICH",
          .help = "whether lower or higher values are better (default: lower for a cost, higher for a rate)",
          .choices = {"lower", "higher"}};
}

inline Parameter keys_parameter(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = ParameterType::name,
          .placeholder = "KEY",
          .help = std::move(help),
          .repeats = true};
}

inline std::optional<bool> higher_is_better_of(const ParameterValues& values) {
  return values.has("better") ? std::optional(values.text("better") == "higher") : std::nullopt;
}

inline Parameters follow_parameters() {
  Parameter inclusive =
      flag_parameter("inclusive", "with " + mention("event") + ": add what the region calls");
  inclusive.needs = "event";
  return {{"event", ParameterType::name, "NAME", "follow this region, in place of the run's total"},
          inclusive};
}

inline Parameter over_parameter() {
  Parameter over =
      keys_parameter("over", "the tag or metadata that was varied; or ranks, threads or processors");
  over.is_required = true;
  return over;
}

inline Parameters series_parameters() {
  return follow_parameters() +
         Parameters{
             {"order_by", ParameterType::name, "KEY",
              "order the runs by this tag or metadata, in place of their dates"},
             keys_parameter("group_by", "a separate series for each value of this tag or metadata"),
             {"min_change", ParameterType::percent, "PERCENT", "the smallest change that counts as one", "2"},
             better_parameter()};
}

inline FollowOptions follow_options_of(AnalysisScope& scope) {
  return {scope.options(), scope.values().text("event").value_or(""), scope.values().has("inclusive")};
}

inline ChangesOptions changes_options_of(AnalysisScope& scope) {
  const ParameterValues& values = scope.values();
  return {{follow_options_of(scope), values.text("order_by").value_or(""), values.texts("group_by"),
           higher_is_better_of(values)},
          values.number("min_change").value()};
}

}  // namespace perfvault
