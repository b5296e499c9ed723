#include "engine/registry/scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/registry/analysis.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A rule is a regular expression that replaces a built-in one.
struct RuleParameter {
  const char* name;
  const char* help;
  std::optional<std::string> ActivityRules::*member;
};

constexpr std::array described_rules{
    RuleParameter{"communication", "what counts as communication, in place of MPI calls",
                  &ActivityRules::communication},
    RuleParameter{"idle", "what counts as idle, in place of OpenMP and thread waits", &ActivityRules::idle},
    RuleParameter{"processor_threads", "the threads that are processors, by name, in place of their roles",
                  &ActivityRules::processors},
};

Parameter selection_operand(std::string name, std::string help, ParameterType type = ParameterType::trials) {
  return {.name = std::move(name),
          .type = type,
          .placeholder = type == ParameterType::trial ? "TRIAL" : "TRIALS",
          .help = std::move(help),
          .is_operand = true,
          .is_required = true};
}

AnalysisOptions analysis_options_of(const ParameterValues& values) {
  const auto given = [&](const char* name) { return values.takes(name) ? values.text(name) : std::nullopt; };
  AnalysisOptions options{given("metric").value_or("")};
  for (const RuleParameter& rule : described_rules) options.rules.*rule.member = given(rule.name);
  options.focus = focus_of(values);
  return options;
}

}  // namespace

Parameters filter_parameters() {
  return {{.name = "tag",
           .placeholder = "KEY=VALUE",
           .help = "only trials with this tag; also KEY=A,B or 'KEY>=N'",
           .repeats = true},
          {"since", ParameterType::date, "DATE", "only trials started on or after this date (UTC)"},
          {"until", ParameterType::date, "DATE", "only trials started on or before this date (UTC)"},
          {.name = "last",
           .type = ParameterType::count,
           .placeholder = "N",
           .help = "only the N newest of those trials",
           .least = 1}};
}

Parameters trial_parameters() {
  return Parameters{selection_operand("trials", "a selection of one trial", ParameterType::trial)} +
         filter_parameters();
}

Parameters trials_parameters() {
  Parameter trials = selection_operand("trials", "a selection of trials");
  trials.repeats = true;
  return Parameters{trials} + filter_parameters();
}

Parameters optional_trials_parameters() {
  Parameters parameters = trials_parameters();
  parameters.front().is_required = false;
  return parameters;
}

Parameters two_sides_parameters() {
  Parameters parameters =
      Parameters{selection_operand("a", "side A, the baseline"), selection_operand("b", "side B")} +
      filter_parameters();
  for (const char side : {'a', 'b'}) {
    for (Parameter filter : filter_parameters()) {
      filter.help = fmt::format("{} for side {} alone", mention(filter.name), side == 'a' ? 'A' : 'B');
      filter.name = fmt::format("{}_{}", side, filter.name);
      parameters.push_back(std::move(filter));
    }
  }
  return parameters;
}

Parameters metric_parameters() {
  return {{"metric", ParameterType::text, "METRIC",
           "a metric, or an expression such as 'PAPI_TOT_INS / PAPI_TOT_CYC' (default: time)"}};
}

Parameters rule_parameters() {
  Parameters parameters;
  for (const RuleParameter& rule : described_rules)
    parameters.push_back({rule.name, ParameterType::text, "REGEX", rule.help});
  return parameters;
}

Parameters focus_parameters() {
  return {
      {"within", ParameterType::name, "REGION", "count only the time under this region or calling context"},
      {"from", ParameterType::duration, "TIME", "count only the time after this, from a trace's start"},
      {"to", ParameterType::duration, "TIME", "count only the time before this, from a trace's start"}};
}

Parameters sample_parameters() {
  return {{.name = "samples",
           .type = ParameterType::flag,
           .help = "TAU's samples, in place of its timers",
           .excludes = {"from", "to"}}};
}

FocusRequest focus_of(const ParameterValues& values) {
  if (!values.takes("within")) return {};
  FocusRequest focus{values.text("within"), values.number("from"), values.number("to"),
                     values.takes("samples") && values.has("samples")};
  if (focus.from_s && focus.to_s && *focus.to_s <= *focus.from_s)
    throw UsageError(
        fmt::format("the window is empty: {} must be later than {}", mention("to"), mention("from")));
  return focus;
}

Selection selection_of(const ParameterValues& values, std::vector<std::string> patterns,
                       std::string_view side) {
  const auto chosen = [&](const char* filter) {
    const std::string own = fmt::format("{}_{}", side, filter);
    return !side.empty() && values.has(own) ? own : filter;
  };
  std::vector<std::string> tags = values.texts("tag");
  if (const std::string own = chosen("tag"); own != "tag") {
    for (std::string& tag : values.texts(own)) tags.push_back(std::move(tag));
  }
  Selection selection{.patterns = std::move(patterns), .last = values.count(chosen("last"))};
  selection.tags = parse_tag_filters(tags);
  if (const auto date = values.text(chosen("since"))) selection.since_us = parse_date(*date).first_us;
  if (const auto date = values.text(chosen("until"))) selection.until_us = parse_date(*date).last_us;
  return selection;
}

AnalysisRequest in_scope(AnalysisRequest request, const AnalysisOptions& options) {
  const Parameters& parameters = analysis_named(request.analysis).parameters;
  const auto add = [&](const char* name, const std::optional<std::string>& value) {
    // An analysis that narrows a parameter to some choices, as a timeline does the metric, has its own.
    const Parameter* parameter = find_parameter(parameters, name);
    if (value && parameter != nullptr && parameter->type != ParameterType::choice)
      request.arguments.push_back({name, *value});
  };
  if (!options.metric.empty()) add("metric", options.metric);
  for (const RuleParameter& rule : described_rules) add(rule.name, options.rules.*rule.member);
  add("within", options.focus.within);
  if (options.focus.from_s) add("from", fmt::format("{}", *options.focus.from_s));
  if (options.focus.to_s) add("to", fmt::format("{}", *options.focus.to_s));
  return request;
}

Tags parse_tags(const std::vector<std::string>& texts) {
  Tags tags;
  for (const std::string_view text : texts) {
    const std::size_t equals = text.find('=');
    const std::string_view key = trim(text.substr(0, equals));
    if (equals == std::string_view::npos || key.empty()) {
      throw UsageError(
          fmt::format("the tag '{}' is not of the form KEY=VALUE, such as compiler=gcc-13", text));
    }
    if (!tags.emplace(valid_utf8(key), valid_utf8(trim(text.substr(equals + 1)))).second) {
      throw UsageError(fmt::format("the tag '{}' is given twice, and takes one value", key));
    }
  }
  return tags;
}

AnalysisScope::AnalysisScope(StoreReader& reader, const ParameterValues& values)
    : reader_(reader), values_(values) {
  if (FocusRequest request = focus_of(values); !request.empty())
    focus_ = std::make_shared<Focus>(std::move(request));
}

std::vector<TrialInfo> AnalysisScope::focused(std::vector<TrialInfo> trials) const {
  return focus_trials(reader_, std::move(trials), focus_);
}

Selection AnalysisScope::selection(const std::string& operand) const {
  return selection_of(values_, values_.texts(operand), operand == "trials" ? "" : operand);
}

const AnalysisOptions& AnalysisScope::options() {
  if (!options_) options_ = analysis_options_of(values_);
  return *options_;
}

const std::vector<TrialInfo>& AnalysisScope::trials(const std::string& operand) {
  if (!trials_.contains(operand))
    trials_.emplace(operand, focused(select_trials(reader_, selection(operand))));
  return trials_.at(operand);
}

TrialView& AnalysisScope::trial() {
  return trial_ ? *trial_
                : trial_.emplace(reader_, with_focus(select_trial(reader_, selection("trials")), focus_));
}

}  // namespace perfvault
