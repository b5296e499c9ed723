#include "engine/sql/analysis_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/registry/catalogue.hpp"
#include "engine/registry/spelling.hpp"
#include "schema/base/text.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

/// The operands, then those that the view takes by position, then the rest.
Parameters in_sql_order(const Analysis& analysis, const AnalysisView& view) {
  Parameters parameters = analysis.parameters;
  std::ranges::stable_sort(parameters, {}, [&](const Parameter& parameter) {
    return parameter.is_operand
               ? -1
               : std::ranges::find(view.positional, parameter.name) - view.positional.begin();
  });
  return parameters;
}

/// Several values come as a JSON array.
std::vector<std::string> values_in(const std::string& text, const Parameter& parameter, StoreReader& reader) {
  if (!parameter.repeats || !text.starts_with("[\"")) return {text};
  std::vector<std::string> values;
  for (Query each(reader.connection(), "SELECT value FROM json_each(" + quoted_for_sql(text) + ")");
       each.next();)
    values.emplace_back(each.text(0));
  return values;
}

AnalysisRequest request_in(TableScan& scan, const Analysis& analysis, std::string_view function) {
  AnalysisRequest request{analysis.name};
  for (const Parameter& parameter : analysis.parameters) {
    const std::optional<std::string> text = scan.text(sql_column_of(parameter.name));
    // An empty text skips an argument, except that an empty pattern is one that matches nothing.
    if (text && (!text->empty() || parameter.placeholder == "REGEX")) {
      for (std::string& value : values_in(*text, parameter, scan.reader()))
        request.arguments.push_back({parameter.name, std::move(value)});
    } else if (parameter.is_required) {
      throw Error(fmt::format("{}() needs the argument '{}': {}", function, parameter.name, parameter.help));
    }
  }
  return request;
}

Table analysis_rows(TableScan& scan, const Analysis& analysis, const AnalysisView& view) {
  const AnalysisCall call(for_view(request_in(scan, analysis, view.name), view));
  if (&call.view() != &view)
    throw Error(fmt::format("{}() does not go with {}; call {}()", view.name, call.view_chosen_by(),
                            call.view().name));
  return call.run(scan.reader()).table;
}

std::string notes_function_of(const Analysis& analysis) { return analysis.views.front().name + "_notes"; }
std::vector<Field> notes_fields() { return {{"kind"}, {"text", "", Style::sentence}}; }

/// What a command says beside its table.
Table analysis_notes(TableScan& scan, const Analysis& analysis) {
  const AnalysisResult result =
      AnalysisCall(request_in(scan, analysis, notes_function_of(analysis))).run(scan.reader());
  Table table{notes_fields()};
  if (!result.conclusion.empty()) table.rows.push_back({"conclusion", result.conclusion});
  if (result.verdict) {
    for (const std::string& reason : result.verdict->reasons)
      table.rows.push_back({result.verdict->failed ? "gate failed" : "gate passed", reason});
  }
  for (const std::string& note : result.table.notes) table.rows.push_back({"note", note});
  return table;
}

class AnalysisRows : public Rows {
 public:
  AnalysisRows(Table table, const std::vector<VirtualColumn>& columns) : table_(std::move(table)) {
    for (const VirtualColumn& column : columns) {
      const auto field = std::ranges::find_if(table_.fields, [&](const Field& other) {
        return other.key == column.name && other.audience != Audience::people;
      });
      sources_.push_back({static_cast<std::size_t>(field - table_.fields.begin()), column.type == "TEXT"});
    }
  }

  bool next() override { return next_++ < table_.rows.size(); }

  RowKey key() override { return {.position = next_}; }

  Cell cell(std::size_t column) override {
    if (column >= sources_.size() || sources_[column].field == table_.fields.size()) return {};
    const auto [field, is_text] = sources_[column];
    const Value& value = table_.rows[next_ - 1][field];
    if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) return {};
    // SQLite would compare it as text, and so give wrong rows without a word.
    if (is_text && (std::holds_alternative<double>(value) || std::holds_alternative<std::int64_t>(value)))
      throw std::logic_error(fmt::format("the text column '{}' holds a number", table_.fields[field].key));
    return std::visit([](const auto& held) { return Cell(held); }, value);
  }

 private:
  struct Source {
    std::size_t field;
    bool is_text;
  };
  Table table_;
  std::vector<Source> sources_;
  std::size_t next_ = 0;
};

/// `arguments` are in the order of their positions.
VirtualTable function_table(std::string name, const std::vector<Field>& fields,
                            const std::vector<std::string>& untyped, const Parameters& arguments,
                            std::function<Table(TableScan&)> rows) {
  VirtualTable table{std::move(name)};
  for (const Field& field : fields) {
    if (field.audience == Audience::people) continue;
    table.columns.push_back({field.key, sql_type_of(field, untyped)});
  }
  table.open = [rows = std::move(rows), columns = table.columns](TableScan& scan) {
    try {
      return std::make_unique<AnalysisRows>(spelled(rows(scan), Spelling::sql), columns);
    } catch (const Error& error) {
      throw Error(spelled(error.what(), Spelling::sql));
    }
  };
  for (const Parameter& parameter : arguments)
    table.columns.push_back({sql_column_of(parameter.name), "TEXT", Pushdown::argument});
  return table;
}

}  // namespace

std::string sql_type_of(const Field& field, const std::vector<std::string>& untyped) {
  if (std::ranges::count(untyped, field.key) > 0) return {};
  if (field.style == Style::text || field.style == Style::name || field.style == Style::sentence)
    return "TEXT";
  return field.style == Style::id || field.style == Style::count ? "INTEGER" : "REAL";
}

std::string sql_signature(const Analysis& analysis, const AnalysisView& view) {
  std::vector<std::string> names;
  for (const Parameter& parameter : in_sql_order(analysis, view)) {
    if (parameter.is_operand || std::ranges::count(view.positional, parameter.name) > 0)
      names.push_back(parameter.name);
  }
  return fmt::format("{}({})", view.name, join(names, ", "));
}

std::vector<VirtualTable> analysis_tables() {
  std::vector<VirtualTable> tables;
  for (const Analysis& analysis : all_analyses()) {
    for (const AnalysisView& view : analysis.views) {
      tables.push_back(function_table(
          view.name, view.fields(), view.untyped, in_sql_order(analysis, view),
          [&analysis, &view](TableScan& scan) { return analysis_rows(scan, analysis, view); }));
    }
    tables.push_back(function_table(notes_function_of(analysis), notes_fields(), {},
                                    in_sql_order(analysis, analysis.views.front()),
                                    [&analysis](TableScan& scan) { return analysis_notes(scan, analysis); }));
  }
  tables.push_back(function_table("analysis_function", views_table().fields, {}, {},
                                  [](TableScan&) { return views_table(); }));
  tables.push_back(function_table("analysis_parameter", parameters_table().fields, {}, {},
                                  [](TableScan&) { return parameters_table(); }));
  return tables;
}

}  // namespace perfvault
