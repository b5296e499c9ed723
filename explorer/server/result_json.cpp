#include "explorer/server/result_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "engine/diagnosis/diagnosis.hpp"
#include "engine/nearest_names.hpp"
#include "engine/registry/spelling.hpp"
#include "explorer/server/route.hpp"
#include "reports/presentation.hpp"
#include "reports/table/render.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using nlohmann::json;

std::string_view style_word(Style style) {
  constexpr std::array words{"text",   "name",     "sentence", "id",    "count",
                             "number", "quantity", "percent",  "change"};
  return words.at(static_cast<std::size_t>(style));
}

json sentences_json(const std::vector<std::string>& texts) {
  json list = json::array();
  for (const std::string& text : texts) list.push_back(spelled(text, Spelling::command_line));
  return list;
}

void expect_keys(const Table& table, const std::vector<std::string>& keys) {
  std::vector<std::string> known;
  for (const Field& field : table.fields) known.push_back(field.key);
  for (const std::string& key : keys) {
    if (std::ranges::count(known, key) == 0)
      throw UsageError(fmt::format("these rows have no key '{}'{}", key, did_you_mean(key, known)));
  }
}

/// Leaves for programs just the fields that are wanted, each under a key of its own, and describes them.
json choose_fields(Table& table, const JsonOptions& options) {
  expect_keys(table, options.keys);
  const std::vector<Field> all = table.fields;
  json described = json::array();
  for (std::size_t at = 0; at < all.size(); ++at) {
    Field& field = table.fields[at];
    const auto has_its_key = [&](const Field& other) {
      return other.key == field.key && (other.audience != Audience::people || &other < &all[at]);
    };
    const bool is_of_people = field.audience == Audience::people;
    const bool is_wanted =
        (options.for_people && field.audience != Audience::programs) ||
        (options.keys.empty() ? !is_of_people : std::ranges::count(options.keys, field.key) > 0);
    if (is_of_people && std::ranges::any_of(all, has_its_key)) field.key += fmt::format(":{}", at);
    if (is_wanted) {
      described.push_back({{"key", field.key},
                           {"title", field.heading},
                           {"style", style_word(field.style)},
                           {"unit", field.unit},
                           {"for_people", field.audience != Audience::programs}});
    }
    field.audience = is_wanted ? Audience::programs : Audience::people;
  }
  return described;
}

json blocks_json(const AnalysisResult& result, const AnalysisCall& call) {
  json blocks = json::array();
  const auto text = presentation_of(call.view()).text;
  for (TextBlock& block : text != nullptr ? text(result, call) : TextBlocks{}) {
    json table;
    if (block.table) {
      block.table->notes.clear();
      table = json::parse(table_json(std::move(*block.table), json::object(), {.for_people = true}));
    }
    blocks.push_back({{"lines", sentences_json(block.lines)}, {"table", std::move(table)}});
  }
  return blocks;
}

json evidence_json(const AnalysisResult& result) {
  json evidence = json::array();
  if (const auto* diagnosis = std::any_cast<Diagnosis>(&result.data)) {
    for (const Finding& finding : diagnosis->findings) {
      evidence.push_back(
          {{"analysis", finding.command.analysis}, {"arguments", arguments_json(finding.command.arguments)}});
    }
  }
  return evidence;
}

}  // namespace

JsonOptions take_json_options(std::vector<NamedValue>& arguments) {
  const ParameterValues values({flag_parameter("_people", ""), {.name = "_keys", .repeats = true}},
                               take_arguments(arguments, {"_people", "_keys"}));
  JsonOptions options{values.has("_people")};
  std::istringstream keys(join(values.texts("_keys"), ","));
  for (std::string key; std::getline(keys, key, ',');) options.keys.emplace_back(trim(key));
  return options;
}

json arguments_json(const std::vector<NamedValue>& arguments) {
  json object = json::object();
  for (const auto& [name, value] : arguments) object[name].push_back(value.empty() ? "1" : value);
  return object;
}

std::string table_json(Table table, json more, const JsonOptions& options) {
  table = spelled(std::move(table), Spelling::command_line);
  more["fields"] = choose_fields(table, options);
  more["notes"] = table.notes;
  return "{\"rows\":" + render_table(table, TableFormat::json) + "," + json_text(more).substr(1);
}

std::string result_json(const AnalysisRequest& request, const AnalysisCall& call, AnalysisResult result,
                        const JsonOptions& options) {
  json more{{"conclusion", nullptr},
            {"verdict", nullptr},
            {"view", call.view().name},
            {"has_chart", presentation_of(call.view()).figure != nullptr},
            {"command", command_line(request, call.purpose().store)},
            {"query", sql_query(request)},
            {"evidence", evidence_json(result)}};
  if (!result.conclusion.empty()) more["conclusion"] = spelled(result.conclusion, Spelling::command_line);
  if (result.verdict)
    more["verdict"] = {{"failed", result.verdict->failed},
                       {"reasons", sentences_json(result.verdict->reasons)}};
  if (options.for_people && options.keys.empty()) more["blocks"] = blocks_json(result, call);
  return table_json(std::move(result.table), std::move(more), options);
}

std::string analysis_json(StoreReader& reader, AnalysisRequest request, const std::string& store) {
  const JsonOptions options = take_json_options(request.arguments);
  const AnalysisCall call(request, {.for_people = options.for_people, .store = store});
  return result_json(request, call, call.run(reader), options);
}

}  // namespace perfvault
