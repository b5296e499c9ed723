#include "engine/registry/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/nearest_names.hpp"
#include "schema/base/error.hpp"

namespace perfvault {

/// Written by the build, from the names of the files in engine/analyses.
std::vector<Analysis (*)()> listed_analyses();

const std::vector<Analysis>& all_analyses() {
  static const std::vector<Analysis> analyses = [] {
    std::vector<Analysis> described;
    for (const auto describe : listed_analyses()) described.push_back(describe());
    return described;
  }();
  return analyses;
}

const Analysis* find_analysis(std::string_view name) {
  const auto found = std::ranges::find(all_analyses(), name, &Analysis::name);
  return found == all_analyses().end() ? nullptr : &*found;
}

const Analysis& analysis_named(std::string_view name) {
  if (const Analysis* analysis = find_analysis(name)) return *analysis;
  std::vector<std::string> names;
  for (const Analysis& analysis : all_analyses()) names.push_back(analysis.name);
  throw UsageError(fmt::format("there is no analysis '{}'{}", name, did_you_mean(name, names)));
}

AnalysisRequest for_view(AnalysisRequest request, const AnalysisView& view) {
  const auto is_given = [&](const NamedValue& choice) {
    return std::ranges::count(request.arguments, choice.name, &NamedValue::name) > 0;
  };
  if (view.chosen_by.empty() || std::ranges::any_of(view.chosen_by, is_given)) return request;
  const NamedValue& choice = view.chosen_by.front();
  if (choice.value.empty() &&
      find_parameter(analysis_named(request.analysis).parameters, choice.name)->type != ParameterType::flag)
    throw UsageError(fmt::format("{} needs {}", view.name, mention(choice.name)));
  request.arguments.push_back(choice);
  return request;
}

AnalysisCall::AnalysisCall(const AnalysisRequest& request, Purpose purpose)
    : ParameterValues(analysis_named(request.analysis).parameters, request.arguments, purpose.for_people),
      analysis_(analysis_named(request.analysis)),
      purpose_(std::move(purpose)),
      view_(&analysis_.views.front()) {
  for (const Parameter& parameter : parameters()) {
    if (parameter.is_required && !has(parameter.name))
      throw UsageError(fmt::format("{} needs {}", mention_command(analysis_.name), mention(parameter.name)));
  }
  choose_view();
  // So that a malformed filter is refused before any work.
  if (takes("tag")) selection_of(*this, {});
  for (const std::string side : {"a", "b"}) {
    if (takes(side + "_tag")) selection_of(*this, {}, side);
  }
}

bool AnalysisCall::gives(const NamedValue& argument) const {
  return has(argument.name) && (argument.value.empty() || text(argument.name) == argument.value);
}

void AnalysisCall::choose_view() {
  for (const AnalysisView& view : analysis_.views) {
    for (const NamedValue& argument : view.chosen_by) {
      if (!gives(argument)) continue;
      view_ = &view;
      view_chosen_by_ = mention(argument.name, argument.value);
    }
  }
  for (const NamedValue& refused : view_->refuses) {
    if (!gives(refused)) continue;
    const std::string given = mention(refused.name, refused.value);
    if (!view_chosen_by_.empty())
      throw UsageError(fmt::format("{} does not go with {}", view_chosen_by_, given));
    const auto other = std::ranges::find_if(analysis_.views, [&](const AnalysisView& view) {
      return std::ranges::count(view.refuses, refused.name, &NamedValue::name) == 0;
    });
    const NamedValue& wanted = other->chosen_by.at(0);
    throw UsageError(fmt::format("{} needs {}", given, mention(wanted.name, wanted.value)));
  }
}

AnalysisResult AnalysisCall::run(StoreReader& reader) const {
  AnalysisScope scope(reader, *this);
  return view_->run(scope, *this);
}

Parameter limit_parameter(std::size_t rows) {
  return {"limit", ParameterType::count, "N", "how many rows to give; 0 for all", std::to_string(rows)};
}

Parameter flag_parameter(std::string name, std::string help) {
  return {std::move(name), ParameterType::flag, "", std::move(help)};
}

Parameter choice_parameter(std::string name, std::string placeholder, std::string help,
                           std::vector<std::string> choices) {
  Parameter parameter{std::move(name), ParameterType::choice, std::move(placeholder), std::move(help),
                      choices.at(0)};
  parameter.choices = std::move(choices);
  return parameter;
}

Parameter positive_parameter(std::string name, std::string help) {
  Parameter parameter{std::move(name), ParameterType::count, "N", std::move(help)};
  parameter.least = 1;
  return parameter;
}

}  // namespace perfvault
