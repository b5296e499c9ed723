// What there is to ask about: the store, its tags, and the analyses.
#include <filesystem>

#include "engine/registry/spelling.hpp"
#include "explorer/server/result_json.hpp"
#include "explorer/server/route.hpp"
#include "explorer/server/server.hpp"
#include "reports/presentation.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

using nlohmann::json;

Reply store_reply(const Request& request) {
  const std::int64_t trials = request.read_store([](StoreReader& reader) {
    Query count(reader.connection(), "SELECT count(*) FROM main.trial");
    return count.next() ? count.integer(0) : 0;
  });
  const auto path = std::filesystem::absolute(request.server.store.path).lexically_normal();
  return json_reply({{"path", path.string()},
                     {"name", path.filename().string()},
                     {"version", PERFVAULT_VERSION},
                     {"trials", trials},
                     {"idle_s", request.server.idle_s}});
}

json tags_json(StoreReader& reader) {
  constexpr int most_values = 100;
  json tags = json::array();
  Query keys(reader.connection(), "SELECT key, count(*) FROM tag GROUP BY key ORDER BY key");
  Query values(reader.connection(), "SELECT DISTINCT value FROM tag WHERE key = ? ORDER BY value LIMIT ?");
  while (keys.next()) {
    json some = json::array();
    for (values.with(keys.bytes(0), most_values); values.next();) some.push_back(values.text(0));
    tags.push_back({{"key", keys.text(0)}, {"values", std::move(some)}, {"trials", keys.integer(1)}});
  }
  return tags;
}

Reply tags_reply(const Request& request) { return json_reply({{"tags", request.read_store(tags_json)}}); }

json parameter_json(const Parameter& parameter) {
  return {{"name", parameter.name},
          {"type", word(parameter.type)},
          {"help", spelled(parameter.help, Spelling::command_line)},
          {"default", parameter.default_value.empty() ? json() : json(parameter.default_value)},
          {"choices", parameter.choices},
          {"is_operand", parameter.is_operand},
          {"is_required", parameter.is_required},
          {"repeats", parameter.repeats}};
}

json view_json(const AnalysisView& view) {
  json chosen_by = json::object();
  for (const auto& [name, value] : view.chosen_by) {
    json& values = chosen_by.emplace(name, json::array()).first.value();
    if (!value.empty()) values.push_back(value);
  }
  return {{"name", view.name},
          {"summary", view.summary},
          {"has_chart", presentation_of(view).figure != nullptr},
          {"chosen_by", std::move(chosen_by)}};
}

Reply analyses_reply(const Request&) {
  json analyses = json::array();
  for (const Analysis& analysis : all_analyses()) {
    json described{{"name", analysis.name},
                   {"summary", analysis.summary},
                   {"details", spelled(analysis.details, Spelling::command_line)},
                   {"parameters", json::array()}};
    for (const AnalysisView& view : analysis.views) described["views"].push_back(view_json(view));
    for (const Parameter& parameter : analysis.parameters)
      described["parameters"].push_back(parameter_json(parameter));
    analyses.push_back(std::move(described));
  }
  return json_reply({{"analyses", std::move(analyses)}});
}

}  // namespace

Routes routes_catalogue() {
  return {{"/api/-/store", store_reply}, {"/api/-/tags", tags_reply}, {"/api/-/analyses", analyses_reply}};
}

}  // namespace perfvault
