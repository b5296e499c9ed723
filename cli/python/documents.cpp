#include "cli/python/documents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/figures/table_figure.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t least_sections_for_contents = 4;

/// `words` are in the order of the enumeration.
template <class Enumeration>
Enumeration chosen_word(const Json& json, const char* key, const std::vector<std::string>& words) {
  const std::string given = json.at(key);
  const auto found = std::ranges::find(words, given);
  if (found == words.end())
    throw UsageError(fmt::format("{}= takes one of '{}', not '{}'", key, join(words, "', '"), given));
  return static_cast<Enumeration>(found - words.begin());
}

Figure plot_from(const Json& json) {
  TableChart chart{
      .kind = chosen_word<TableChart::Kind>(json, "kind", {"bars", "stacked", "lines", "points", "steps"}),
      .title = json.at("title"),
      .label = json.at("label")};
  for (const Json& mark : json.at("marks")) chart.marks.emplace_back(value_from(mark.at(0)), mark.at(1));
  return table_figure(table_from(json.at("table")), chart);
}

void add_section_from(Document& document, const Json& json) {
  document.section(json.at("title"));
  for (const Json& paragraph : json.at("text")) document.paragraph(paragraph.get<std::string>());
  for (const Json& plot : json.at("plots")) {
    Figure figure = plot_from(plot);
    const std::string caption = plot.at("caption");
    const std::string title = figure.title;
    document.figure(std::move(figure), "plot", caption.empty() ? title : caption);
  }
  Table table = json.at("table").is_null() ? Table{} : table_from(json.at("table"));
  table.notes = json.at("notes").get<std::vector<std::string>>();
  document.table(table, json.at("caption").get<std::string>());
}

}  // namespace

Table table_from(const Json& json) {
  Table table;
  for (const Json& field : json.at("fields")) {
    const auto style = chosen_word<Style>(
        field, "style",
        {"text", "name", "sentence", "id", "count", "number", "quantity", "percent", "change"});
    table.fields.push_back({field.at("key"), field.at("heading"), style, Audience::all, field.at("unit")});
  }
  for (const Json& row : json.at("rows")) {
    std::vector<Value>& values = table.rows.emplace_back();
    for (std::size_t field = 0; field < table.fields.size(); ++field)
      values.push_back(value_from(row.at(field)));
  }
  return table;
}

Document document_from(const Json& json) {
  const std::string title = json.at("title"), subtitle = json.at("subtitle");
  Document document(title, chosen_word<Paper>(json, "paper", {"a4", "letter"}));
  document.add_drawing(0, [title, subtitle](Canvas& canvas) {
    const TextStyle large{.size = 21, .bold = true};
    const double y = canvas.lines({0, 0}, wrap_text(title, page_text_width, large, 3), large);
    return y + canvas.paragraph({0, y}, page_text_width, subtitle, {.size = 9.5, .colour = colours::muted});
  });
  if (json.at("sections").size() >= least_sections_for_contents) document.contents();
  for (const Json& section : json.at("sections")) add_section_from(document, section);
  return document;
}

}  // namespace perfvault
