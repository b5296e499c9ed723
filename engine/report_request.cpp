#include "engine/report_request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/analyses/study_parameters.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::array<std::string_view, 15> section_words{
    "summary",  "findings", "comparison", "history",  "scaling",  "breakdown", "imbalance",  "top",
    "activity", "groups",   "tree",       "timeline", "counters", "trials",    "definitions"};

/// A section may be called by the analysis that it shows.
constexpr std::array<std::pair<std::string_view, Section>, 5> sections_of_analyses{{
    {"diagnose", Section::findings},
    {"compare", Section::comparison},
    {"changes", Section::history},
    {"list", Section::trials},
    {"show", Section::trials},
}};

std::vector<std::string> section_names() {
  std::vector<std::string> names(section_words.begin(), section_words.end());
  for (const Analysis& analysis : all_analyses()) {
    for (const AnalysisView& view : analysis.views) {
      if (!view.report_title.empty()) names.push_back(view.name);
    }
  }
  return names;
}

std::string section_named(std::string_view written) {
  std::string name = lower_case(trim(written));
  std::ranges::replace(name, '-', '_');
  for (const auto& [analysis, section] : sections_of_analyses) {
    if (name == analysis) return std::string(word(section));
  }
  const std::vector<std::string> names = section_names();
  if (std::ranges::count(names, name) > 0) return name;
  throw UsageError(fmt::format("a report has no section '{}'; {} takes {}", written, mention("sections"),
                               join(names, ", ")));
}

/// Those without which a described section cannot be made.
Parameters parameters_of_sections() {
  Parameters parameters;
  for (const Analysis& analysis : all_analyses()) {
    if (std::ranges::all_of(analysis.views, &std::string::empty, &AnalysisView::report_title)) continue;
    for (Parameter parameter : analysis.parameters) {
      if (!parameter.is_required || parameter.is_operand || find_parameter(parameters, parameter.name))
        continue;
      parameter.is_required = false;
      parameter.help += ", as for " + mention_command(analysis.name);
      parameters.push_back(std::move(parameter));
    }
  }
  return parameters;
}

}  // namespace

std::string_view word(Section section) { return section_words.at(static_cast<std::size_t>(section)); }

SectionChoice::SectionChoice(const std::vector<std::string>& lists) {
  for (const std::string_view list : lists) {
    for (std::size_t start = 0; start <= list.size();) {
      const std::size_t end = std::min(list.find(',', start), list.size());
      names_.insert(section_named(list.substr(start, end - start)));
      start = end + 1;
    }
  }
}

Parameters report_parameters() {
  return Parameters{
             {.name = "sections",
              .placeholder = "LIST",
              .help = "only these of " + join(section_names(), ", "),
              .repeats = true,
              .check =
                  [](std::string_view list) { const SectionChoice checked(std::vector{std::string(list)}); }},
             {.name = "against",
              .type = ParameterType::trials,
              .help = "side A of a comparison",
              .in_commands = false},
             {.name = "pair_by",
              .type = ParameterType::name,
              .placeholder = "KEY",
              .help = "the same as " + mention("group_by"),
              .repeats = true},
             {"order_by", ParameterType::name, "KEY",
              "order a history's runs by this tag or metadata, in place of their dates"}} +
         diagnosis_parameters() + parameters_of_sections() + metric_parameters() + focus_parameters() +
         rule_parameters() + trials_parameters();
}

}  // namespace perfvault
