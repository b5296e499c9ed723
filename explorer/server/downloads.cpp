#include "explorer/server/downloads.hpp"

#include <array>
#include <future>
#include <memory>

#include "explorer/server/workers.hpp"
#include "reports/chart/chart_parameters.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

struct ImageKind {
  ImageFormat format;
  const char* ending;
  const char* content_type;
};
/// In the order of ImageFormat.
constexpr std::array image_kinds{ImageKind{ImageFormat::svg, ".svg", "image/svg+xml"},
                                 ImageKind{ImageFormat::pdf, ".pdf", "application/pdf"},
                                 ImageKind{ImageFormat::png, ".png", "image/png"}};

ChartOptions take_chart_options(std::vector<NamedValue>& arguments) {
  std::vector<std::string> names;
  for (const Parameter& parameter : chart_parameters()) names.push_back(parameter.name);
  return chart_options_of(ParameterValues(chart_parameters(), take_arguments(arguments, names)));
}

}  // namespace

Reply csv_reply(const std::string& stem, std::string csv) {
  return {"text/csv; charset=utf-8", std::move(csv), stem + ".csv"};
}

std::string drawn_alone(const Request& request, const std::function<std::string()>& draw) {
  const auto drawing = std::make_shared<std::packaged_task<std::string()>>([&] {
    request.cancellation.throw_if_requested();  // it may have waited for its turn
    return draw();
  });
  std::future<std::string> bytes = drawing->get_future();
  request.drawer.add([drawing] { (*drawing)(); });
  return bytes.get();
}

Reply drawn_reply(const Request& request, const std::string& stem, ImageFormat format,
                  const std::function<std::string()>& draw) {
  const ImageKind& kind = image_kinds.at(static_cast<std::size_t>(format));
  return {kind.content_type, drawn_alone(request, draw), stem + kind.ending};
}

void add_chart_routes(Routes& routes, const std::string& path, const FigureSource& source,
                      const std::string& method) {
  for (const ImageKind& kind : image_kinds) {
    const auto answer = [source, format = kind.format, stem = std::string(base_name(path))](Request request) {
      const ChartOptions options = take_chart_options(request.arguments);
      const auto figure = source(request);
      return drawn_reply(request, stem, format,
                         [&] { return figure_image(figure(), format, options).bytes; });
    };
    routes.push_back({path + kind.ending, answer, method});
  }
}

}  // namespace perfvault
