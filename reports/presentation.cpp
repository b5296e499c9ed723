#include "reports/presentation.hpp"

#include <algorithm>

#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"

namespace perfvault {

/// Written by the build, from the names of the files in reports/presentations.
std::vector<Presentations (*)()> listed_presentations();

const Presentation& presentation_of(const AnalysisView& view) {
  static const Presentations all = [] {
    Presentations listed;
    for (const auto present : listed_presentations())
      std::ranges::move(present(), std::back_inserter(listed));
    return listed;
  }();
  static const Presentation plain;
  const auto found = std::ranges::find(all, view.name, &Presentation::view);
  return found == all.end() ? plain : *found;
}

Figure in_focus(Figure figure, const FocusRequest& focus) {
  if (focus.empty()) return figure;
  if (!figure.subtitle.empty()) figure.subtitle += figure.subtitle.ends_with('.') ? " " : ". ";
  figure.subtitle += (focus.samples ? "Only " : "Only the time ") + focus.phrase() + ".";
  return figure;
}

TextBlocks concluded_text(const AnalysisResult& result, const AnalysisCall&) {
  constexpr std::size_t width = 96;
  TextBlocks blocks{{wrap_words(terminal_safe(result.conclusion), width)}};
  add_table(blocks, "", result.table);
  return blocks;
}

void add_table(TextBlocks& blocks, std::string heading, Table table) {
  if (table.rows.empty()) return;
  blocks.push_back({.table = std::move(table)});
  if (!heading.empty()) blocks.back().lines.push_back(std::move(heading));
}

}  // namespace perfvault
