#include "cli/python/answers.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <numeric>

#include "cli/common/shared_options.hpp"
#include "engine/diagnosis/diagnosis.hpp"
#include "engine/registry/spelling.hpp"
#include "engine/sql/analysis_tables.hpp"
#include "engine/sql/sql.hpp"
#include "reports/figures/table_figure.hpp"
#include "reports/presentation.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

template <class Work>
auto read_for_python(const Arguments& arguments, Work work) {
  StoreOptions options = store_options(arguments);
  options.notify = [](const std::string& note) { reply("note", for_python(note)); };
  return Store(std::move(options), Access::read).read(work);
}

/// "store.threads('@3', 'solve', sorted=True)". What the analysis does not describe is left out.
std::string python_call(const AnalysisRequest& request) {
  std::vector<std::string> operands, keywords;
  for (const Parameter& parameter : analysis_named(request.analysis).parameters) {
    std::vector<std::string> values;
    for (const auto& [name, value] : request.arguments) {
      if (name != parameter.name) continue;
      const bool is_flag = parameter.type == ParameterType::flag;
      // An integer would be taken for a trial's id.
      const bool is_name = parameter.is_operand && python_literal(value) == value;
      values.push_back(is_flag   ? (flag_is_set(value).value_or(true) ? "True" : "False")
                       : is_name ? "'" + value + "'"
                                 : python_literal(value));
    }
    if (values.empty()) continue;
    const std::string literal = values.size() == 1 ? values[0] : "[" + join(values, ", ") + "]";
    parameter.is_operand ? operands.push_back(literal)
                         : keywords.push_back(python_name(parameter.name) + "=" + literal);
  }
  operands.insert(operands.end(), keywords.begin(), keywords.end());
  return fmt::format("store.{}({})", python_name(request.analysis), join(operands, ", "));
}

Json description_of(const Analysis& analysis) {
  Json json{{"name", analysis.name},
            {"method", python_name(analysis.name)},
            {"summary", analysis.summary},
            {"details", for_python(analysis.details)},
            {"examples", Json::array()}};
  for (const Parameter& parameter : analysis.parameters) {
    json["parameters"].push_back({{"name", parameter.name},
                                  {"keyword", python_name(parameter.name)},
                                  {"type", word(parameter.type)},
                                  {"placeholder", parameter.placeholder},
                                  {"help", for_python(parameter.help)},
                                  {"default", parameter.default_value},
                                  {"choices", parameter.choices},
                                  {"repeats", parameter.repeats},
                                  {"is_operand", parameter.is_operand},
                                  {"is_required", parameter.is_required}});
  }
  for (const AnalysisView& view : analysis.views) {
    const Table shape{view.fields()};
    std::vector<std::string> keys;
    for (const std::size_t field : fields_for(shape, Audience::programs))
      keys.push_back(shape.fields[field].key);
    const NamedValue choice = view.chosen_by.empty() ? NamedValue{} : view.chosen_by.front();
    json["views"].push_back(
        {{"chosen_by", choice.name.empty() ? "" : for_python(mention(choice.name, choice.value))},
         {"summary", for_python(view.summary)},
         {"keys", keys}});
  }
  for (const auto& example : analysis.examples)
    json["examples"].push_back(python_call({analysis.name, example}));
  return json;
}

/// Beside each finding's command and query.
void add_calls(Table& table, const Diagnosis& diagnosis) {
  table.fields.push_back({"call"});
  for (std::size_t row = 0; row < table.rows.size(); ++row)
    table.rows[row].emplace_back(python_call(diagnosis.findings.at(row).command));
}

void reply_table(const Table& table, const AnalysisView& view) {
  const std::vector<std::size_t> sent = fields_for(table, Audience::programs);
  Json fields = Json::array();
  for (const std::size_t field : sent)
    fields.push_back(
        {{"key", table.fields[field].key}, {"type", sql_type_of(table.fields[field], view.untyped)}});
  reply("fields", std::move(fields));
  ColumnBatches batches(sent);
  for (const auto& row : table.rows) batches.add(row);
  batches.flush();
  for (const std::string& note : table.notes) reply("note", note);
}

/// A parameter left unbound would be NULL, and the query would give no rows without a word.
void bind_parameters(Query& query, const Json& parameters) {
  const int count = sqlite3_bind_parameter_count(query.statement());
  if (parameters.is_array() && std::ssize(parameters) != count) {
    throw UsageError(fmt::format("the query has {}, and was given {}",
                                 counted(static_cast<std::size_t>(count), "parameter"), parameters.size()));
  }
  for (int position = 1; position <= count; ++position) {
    const char* name = sqlite3_bind_parameter_name(query.statement(), position);
    if (parameters.is_object() && (name == nullptr || !parameters.contains(name + 1))) {
      throw UsageError(name == nullptr ? "a query with ? takes a list of parameters; for a dict, write :name"
                                       : fmt::format("the query's parameter {} was given no value", name));
    }
    const auto bind = [&]<class Held>(const Held& held) {
      if constexpr (!std::is_same_v<Held, std::monostate>) query.bind(position, held);
    };
    std::visit(bind,
               value_from(parameters.is_object() ? parameters.at(name + 1)
                                                 : parameters.at(static_cast<std::size_t>(position - 1))));
  }
}

}  // namespace

void describe_analyses(const Arguments& arguments) {
  read_for_python(arguments, [](StoreReader&) {});
  Json analyses;
  for (const Analysis& analysis : all_analyses()) analyses.push_back(description_of(analysis));
  reply("analyses", std::move(analyses));
}

void answer_analysis(const Json& request, const Arguments& arguments) {
  AnalysisRequest asked{request.at("analysis")};
  for (const Json& pair : request.at("arguments")) asked.arguments.push_back({pair.at(0), pair.at(1)});
  const bool draws = arguments.has("chart");
  const AnalysisCall call(asked, {.figure = draws, .store = arguments.text("db").value_or("")});
  AnalysisResult result = read_for_python(arguments, [&](StoreReader& reader) { return call.run(reader); });
  const auto figure = presentation_of(call.view()).figure;
  if (draws) {
    if (figure == nullptr) throw UsageError("this result has no chart");
    return save_chart(in_focus(figure(result), focus_of(call)), arguments);
  }
  if (call.analysis().name == "diagnose") add_calls(result.table, result.data_as<Diagnosis>());
  reply_table(spelled(std::move(result.table), Spelling::python), call.view());
  reply("has_chart", figure != nullptr);
  reply("conclusion", for_python(result.conclusion));
  if (!result.verdict) return;
  for (std::string& reason : result.verdict->reasons) reason = for_python(reason);
  reply("gate", {{"passed", !result.verdict->failed}, {"reasons", result.verdict->reasons}});
}

void answer_query(const Json& request, const Arguments& arguments) {
  const bool draws = arguments.has("chart");
  std::vector<std::string> types;
  std::optional<ColumnBatches> batches;
  Table charted;
  const auto prepare = [&](Query& query) {
    bind_parameters(query, request.at("parameters"));
    for (int column = 0; column < sqlite3_column_count(query.statement()); ++column) {
      const char* declared = sqlite3_column_decltype(query.statement(), column);
      types.emplace_back(declared != nullptr ? declared : "");
    }
  };
  const auto start = [&](std::vector<Field> fields) {
    Json described = Json::array();
    for (std::size_t at = 0; at < fields.size(); ++at)
      described.push_back({{"key", fields[at].key}, {"type", types[at]}});
    reply("fields", std::move(described));
    std::vector<std::size_t> all(fields.size());
    std::iota(all.begin(), all.end(), 0);
    batches.emplace(std::move(all));
    charted.fields = std::move(fields);
  };
  const auto add = [&](std::vector<Value> row) {
    draws ? charted.rows.push_back(std::move(row)) : batches->add(row);
  };
  const std::string sql = request.at("query");
  read_for_python(arguments, [&](StoreReader& reader) { run_query(reader, sql, start, add, prepare); });
  batches.value().flush();
  reply("has_chart", true);
  if (draws) save_chart(table_figure(charted), arguments);
}

}  // namespace perfvault
