#include "reports/chart/figure.hpp"

#include <fmt/core.h>
#include <glib.h>

#include "reports/chart/surface.hpp"
#include "reports/table/format.hpp"
#include "schema/base/error.hpp"
#include "schema/base/output_file.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double file_margin = 10;
constexpr double panel_gap = 14;

double draw_titles(Canvas& canvas, const Figure& figure, double width, double size) {
  const TextStyle title{.size = size, .bold = true};
  const TextStyle subtitle{.colour = colours::muted};
  double height = canvas.lines({0, 0}, wrap_text(figure.title, width, title, 3), title);
  height += canvas.lines({0, height}, wrap_text(figure.subtitle, width, subtitle, 3), subtitle);
  return height > 0 ? height + size / 2 : 0;
}

/// The panels of a row start level, however many lines their titles take.
double draw_row(Canvas& canvas, const Figure* panels, std::size_t count, double panel_width) {
  const auto place = [&](std::size_t column, double y) {
    return canvas.at({static_cast<double>(column) * (panel_width + panel_gap), y});
  };
  double titles = 0;
  for (std::size_t column = 0; column < count; ++column) {
    Canvas panel = place(column, 0);
    titles = std::max(titles, draw_titles(panel, panels[column], panel_width, 8.5));
  }
  double bodies = 0;
  for (std::size_t column = 0; column < count; ++column) {
    Canvas panel = place(column, titles);
    bodies = std::max(bodies, panels[column].draw(panel, panel_width));
  }
  return titles + bodies;
}

ImageFormat format_of(const std::string& path) {
  const std::string name = lower_case(path);
  if (name.ends_with(".svg")) return ImageFormat::svg;
  if (name.ends_with(".pdf")) return ImageFormat::pdf;
  if (name.ends_with(".png")) return ImageFormat::png;
  throw UsageError(
      fmt::format("cannot tell which kind of chart '{}' is: end its name in .svg, .pdf or .png", path));
}

std::string xml_text(const std::string& text) {
  gchar* escaped = g_markup_escape_text(text.c_str(), -1);
  std::string copy = escaped;
  g_free(escaped);
  return copy;
}

/// cairo writes glyphs as outlines, so the words are added for screen readers and for search. It also
/// leaves out that rasters must not be smoothed.
void annotate_svg(std::string& svg, const Figure& figure, const std::vector<PlacedText>& texts) {
  std::string words;
  for (const PlacedText& placed : texts) words += placed.text + '\n';
  svg.insert(
      svg.find('>', svg.find("<svg")) + 1,
      fmt::format("\n<title>{}</title>\n<desc>{}</desc>\n"
                  "<style>image,use{{image-rendering:optimizeSpeed;image-rendering:pixelated}}</style>",
                  xml_text(terminal_safe(figure.title)), xml_text(words)));
}

}  // namespace

double draw_figure(Canvas& canvas, const Figure& figure, double width) {
  const double titles = draw_titles(canvas, figure, width, 10);
  Canvas body = canvas.at({0, titles});
  return titles + figure.draw(body, width);
}

double figure_height(const Figure& figure, double width) {
  Canvas measuring;
  return draw_figure(measuring, figure, width);
}

Figure grid_figure(std::string title, std::string subtitle, std::vector<Figure> panels, std::size_t columns,
                   std::vector<LegendEntry> legend) {
  columns = std::max<std::size_t>(1, std::min(columns, panels.size()));
  auto draw = [panels = std::move(panels), legend = std::move(legend), columns](Canvas& canvas,
                                                                                double width) {
    if (panels.empty()) return draw_placeholder(canvas, width);
    const double panel_width = (width + panel_gap) / static_cast<double>(columns) - panel_gap;
    double y = draw_legend(canvas, legend, {0, 0}, width);
    for (std::size_t first = 0; first < panels.size(); first += columns) {
      y += first > 0 ? 10 : 2;
      Canvas row = canvas.at({0, y});
      y += draw_row(row, &panels[first], std::min(columns, panels.size() - first), panel_width);
    }
    return y;
  };
  return {.title = std::move(title), .subtitle = std::move(subtitle), .draw = std::move(draw)};
}

double draw_placeholder(Canvas& canvas, double width, std::string_view reason) {
  const TextStyle style{.colour = colours::muted, .align = Align::centre, .anchor = Anchor::middle};
  const Rect box{0, 0, width, 48};
  canvas.fill(box, colours::wash);
  canvas.lines(box.centre(), wrap_text(reason, width - 16, style, 3), style);
  return box.height;
}

void check_figure_path(const std::string& path) { format_of(path); }

void save_figure(const Figure& figure, const std::string& path) {
  const ImageFormat format = format_of(path);
  const Rect page{0, 0, std::ceil(figure.width + 2 * file_margin),
                  std::ceil(figure_height(figure, figure.width) + 2 * file_margin)};
  Surface surface(format, page.width, page.height, figure.title);
  std::vector<PlacedText> texts;
  Canvas canvas(surface.context(), &texts);
  canvas.fill(page, colours::paper);
  Canvas inside = canvas.at({file_margin, file_margin});
  draw_figure(inside, figure, figure.width);
  std::string bytes = surface.finish();
  if (format == ImageFormat::svg) annotate_svg(bytes, figure, texts);

  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace perfvault
