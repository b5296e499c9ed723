#include "engine/sql/analysis_tables.hpp"

#include <fmt/core.h>

#include <cmath>

#include "engine/balance/imbalance.hpp"
#include "engine/regression/changes.hpp"
#include "engine/regression/compare.hpp"
#include "engine/scaling/scaling.hpp"
#include "engine/selection.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// The arguments of one call. They are hidden columns, whose prefix keeps them apart from the result's keys.
class Call {
 public:
  Call(TableScan& scan, std::string_view function) : scan_(scan), function_(function) {}

  static std::string column_of(std::string_view parameter) { return fmt::format("arg_{}", parameter); }

  StoreReader& reader() const { return scan_.reader(); }
  std::string text(std::string_view parameter) const { return scan_.text(column_of(parameter)).value_or(""); }

  std::vector<TrialInfo> trials(std::string_view parameter = "trials") const {
    if (text(parameter).empty()) {
      throw Error(fmt::format("{}() needs the argument '{}', such as 'gromacs/strong' or '@3'", function_,
                              parameter));
    }
    return select_trials(reader(), {{text(parameter)}});
  }

  [[noreturn]] void refuse(std::string_view parameter, std::string_view choices) const {
    throw Error(
        fmt::format("the {} of {}() is {}, not '{}'", parameter, function_, choices, text(parameter)));
  }

 private:
  TableScan& scan_;
  std::string_view function_;
};

std::vector<std::size_t> program_fields(const Table& table) {
  std::vector<std::size_t> fields;
  for (std::size_t at = 0; at < table.fields.size(); ++at) {
    if (table.fields[at].audience != Audience::people) fields.push_back(at);
  }
  return fields;
}

class TableRows : public Rows {
 public:
  explicit TableRows(Table table) : table_(std::move(table)), fields_(program_fields(table_)) {}

  bool next() override { return next_++ < table_.rows.size(); }

  RowKey key() override { return {.position = next_}; }

  Cell cell(std::size_t column) override {
    if (column >= fields_.size()) return {};
    const Value& value = table_.rows[next_ - 1][fields_[column]];
    if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) return {};
    return std::visit([](const auto& held) { return Cell(held); }, value);
  }

 private:
  Table table_;
  std::vector<std::size_t> fields_;
  std::size_t next_ = 0;
};

VirtualTable function(std::string_view name, const std::vector<std::string_view>& parameters,
                      const Table& shape, Table (*analyse)(const Call&)) {
  VirtualTable table{std::string(name)};
  for (const std::size_t field : program_fields(shape))
    table.columns.push_back({shape.fields[field].key, ""});
  for (const auto parameter : parameters)
    table.columns.push_back({Call::column_of(parameter), "TEXT", Pushdown::argument});
  table.open = [=](TableScan& scan) { return std::make_unique<TableRows>(analyse(Call(scan, name))); };
  return table;
}

Table call_imbalance(const Call& call) {
  const Imbalance result = imbalance(call.reader(), call.trials(), {call.text("metric")});
  const std::string category = lower_case(call.text("category"));
  if (category.empty()) return imbalance_table(result);
  if (category == "all") return imbalance_table(result, std::nullopt);
  for (std::size_t at = 0; at < category_names.size(); ++at) {
    if (category == lower_case(category_names[at])) return imbalance_table(result, static_cast<Category>(at));
  }
  call.refuse("category", "'all' or a category's name");
}

Table call_scaling(const Call& call) {
  const std::string kind = lower_case(call.text("kind"));
  if (!kind.empty() && kind != "strong" && kind != "weak") call.refuse("kind", "'strong' or 'weak'");
  return scaling_table(scaling(call.reader(), call.trials(), {{call.text("metric")}, kind == "weak"}));
}

Table call_compare(const Call& call) {
  return compare_table(compare(call.reader(), call.trials("a"), call.trials("b"), {{call.text("metric")}}));
}

HistoryOptions history_options(const Call& call) {
  return {{call.text("metric")}, call.text("event"), false, call.text("order_by")};
}

Table call_history(const Call& call) {
  return history_table(history(call.reader(), call.trials(), history_options(call)));
}
Table call_changes(const Call& call) {
  return changes_table(changes(call.reader(), call.trials(), {history_options(call)}));
}

}  // namespace

std::vector<VirtualTable> analysis_tables() {
  return {function("imbalance", {"trials", "metric", "category"}, imbalance_table({}), call_imbalance),
          function("scaling", {"trials", "metric", "kind"}, scaling_table({}), call_scaling),
          function("compare", {"a", "b", "metric"}, compare_table({}), call_compare),
          function("history", {"trials", "metric", "event", "order_by"}, history_table({}), call_history),
          function("changes", {"trials", "metric", "event", "order_by"}, changes_table({}), call_changes)};
}

}  // namespace perfvault
