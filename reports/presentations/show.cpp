#include <fmt/core.h>

#include <cctype>

#include "engine/upkeep/inventory.hpp"
#include "reports/presentation.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

std::string fact_in_words(const Fact& fact) {
  const bool is_whole = std::holds_alternative<std::int64_t>(fact.value);
  const Style style = is_whole ? Style::count : fact.unit.empty() ? Style::number : Style::quantity;
  const auto* text = std::get_if<std::string>(&fact.value);
  const std::string value =
      text != nullptr ? *text : format_value(fact.value, {.style = style, .unit = fact.unit});
  return fact.detail.empty() ? value : fmt::format("{} ({})", value, fact.detail);
}

/// A table for each section.
TextBlocks facts_text(const AnalysisResult& result, const AnalysisCall&) {
  const auto& [trial, facts] = result.data_as<std::pair<TrialInfo, std::vector<Fact>>>();
  TextBlocks blocks{{{trial.label()}}};
  for (auto fact = facts.begin(); fact != facts.end();) {
    const std::string& section = fact->section;
    const std::string heading = static_cast<char>(std::toupper(section[0])) + section.substr(1);
    Table table{{{"key", heading, Style::name}, {"value", "Value", Style::sentence}}};
    for (; fact != facts.end() && fact->section == section; ++fact)
      table.rows.push_back({fact->key, fact_in_words(*fact)});
    add_table(blocks, "", std::move(table));
  }
  return blocks;
}

}  // namespace

Presentations present_show() { return {{.view = "show", .text = facts_text}}; }

}  // namespace perfvault
