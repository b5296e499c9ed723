// The routes of each analysis, made from its description.
#include <fmt/core.h>

#include "engine/registry/spelling.hpp"
#include "explorer/server/downloads.hpp"
#include "explorer/server/result_json.hpp"
#include "reports/presentation.hpp"
#include "reports/table/render.hpp"

namespace perfvault {
namespace {

AnalysisResult result_of(const AnalysisCall& call, const Request& request) {
  return request.read_store([&](StoreReader& reader) { return call.run(reader); });
}

Reply analysis_as_json(const Analysis& analysis, const Request& request) {
  AnalysisRequest asked{analysis.name, request.arguments};
  const JsonOptions options = take_json_options(asked.arguments);
  const AnalysisCall call(asked, {.for_people = options.for_people, .store = request.store_name()});
  return json_text_reply(result_json(asked, call, result_of(call, request), options));
}

Reply analysis_as_csv(const Analysis& analysis, const Request& request) {
  const AnalysisCall call({analysis.name, request.arguments}, {.store = request.store_name()});
  const Table table = spelled(result_of(call, request).table, Spelling::command_line);
  return csv_reply(call.view().name, render_table(table, TableFormat::csv));
}

std::function<Figure()> analysis_as_figure(const Analysis& analysis, const Request& request) {
  const AnalysisCall call({analysis.name, request.arguments},
                          {.for_people = true, .figure = true, .store = request.store_name()});
  const auto figure = presentation_of(call.view()).figure;
  if (figure == nullptr) throw UsageError(fmt::format("{} has no chart", call.view().name));
  return [figure, result = result_of(call, request), focus = focus_of(call)] {
    return in_focus(figure(result), focus);
  };
}

}  // namespace

Routes routes_analyses() {
  Routes routes;
  for (const Analysis& analysis : all_analyses()) {
    const std::string path = "/api/" + analysis.name;
    routes.push_back({path, std::bind_front(analysis_as_json, std::cref(analysis))});
    routes.push_back({path + ".csv", std::bind_front(analysis_as_csv, std::cref(analysis))});
    add_chart_routes(routes, path, std::bind_front(analysis_as_figure, std::cref(analysis)));
  }
  return routes;
}

}  // namespace perfvault
