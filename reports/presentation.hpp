// How people are shown an analysis's result, beyond its table. The file reports/presentations/NAME.cpp
// defines `Presentations present_NAME()`, and the build lists those files.
// See docs/internals/adding-an-analysis.md.
#pragma once

#include "engine/registry/analysis.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// Blocks are set an empty line apart. Any part may be empty.
struct TextBlock {
  std::vector<std::string> lines;  // above the table, and not wrapped
  std::optional<Table> table;      // without its notes: only the result's are shown
};
using TextBlocks = std::vector<TextBlock>;

struct Presentation {
  std::string view;
  Figure (*figure)(const AnalysisResult& result) = nullptr;
  /// For a terminal or Markdown, in place of the result's table.
  TextBlocks (*text)(const AnalysisResult& result, const AnalysisCall& call) = nullptr;
  std::string caption;  // how to read the figure, for the report
};
using Presentations = std::vector<Presentation>;

/// For a view that has none, one without a figure or a text.
const Presentation& presentation_of(const AnalysisView& view);

/// For `Presentation::figure`: `figure_from<top_figure>` draws the result's data.
template <auto draw>
Figure figure_from(const AnalysisResult& result) {
  return []<class Data>(Figure (*function)(const Data&), const AnalysisResult& of) {
    return function(of.data_as<Data>());
  }(draw, result);
}

/// Makes the figure say which part of the runs it shows.
Figure in_focus(Figure figure, const FocusRequest& focus);

/// For `Presentation::text`: the result's conclusion, then its table.
TextBlocks concluded_text(const AnalysisResult& result, const AnalysisCall& call);

/// Adds the table under its heading, unless it has no rows.
void add_table(TextBlocks& blocks, std::string heading, Table table);

}  // namespace perfvault
