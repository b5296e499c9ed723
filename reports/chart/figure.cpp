#include "reports/chart/figure.hpp"

#include <fmt/core.h>
#include <glib.h>

#include "reports/chart/figure_image.hpp"
#include "reports/table/format.hpp"
#include "schema/base/error.hpp"
#include "schema/base/output_file.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double file_margin = 10;
constexpr double tight_margin = 3;  // at a chosen size, which is that of a place on a page
constexpr double narrowest_figure = 140;
constexpr double least_stretch = 0.15;
constexpr double narrowest_panel = 110;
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

Figure retitled(Figure figure, const ChartOptions& options) {
  figure.title = options.title.value_or(figure.title);
  figure.subtitle = options.subtitle.value_or(options.title == "" ? "" : figure.subtitle);
  return figure;
}

/// A file's page, in points.
struct Sheet {
  double width = 0;
  std::optional<double> height;
  double pixels_per_point = 3;  // 216 dpi
};

Sheet sheet_for(const Figure& figure, ImageFormat format, const std::optional<ChartSize>& size) {
  const double natural = std::ceil(figure.width + 2 * file_margin);
  if (!size) return {natural};
  Sheet sheet;
  double points = 1;  // in one of the size's units
  if (format == ImageFormat::png && size->unit != ChartSize::Unit::points) {
    // More pixels make the same picture sharper, rather than its text smaller.
    sheet.pixels_per_point = std::max(1.0, std::min(size->width / natural, size->height.value_or(1e9) / 400));
    points = 1 / sheet.pixels_per_point;
  } else if (size->unit == ChartSize::Unit::pixels) {
    points = 0.75;
  }
  sheet.width = size->width * points;
  if (size->height) sheet.height = *size->height * points;
  return sheet;
}

double measured_height(const Figure& figure, double width, ChartSettings& settings) {
  Canvas measuring = Canvas().with(settings);
  return draw_figure(measuring, figure, width);
}

/// Gives the figure the greatest stretch at which it fits.
void stretch_to(double height, const Figure& figure, double width, ChartSettings& settings) {
  double fits = least_stretch, too_high = 60;
  for (int step = 0; step < 12; ++step) {
    settings.stretch = std::sqrt(fits * too_high);
    (measured_height(figure, width, settings) <= height ? fits : too_high) = settings.stretch;
  }
  settings.stretch = fits;
}

/// Larger text is the same drawing, laid out on a smaller page and magnified. These lengths are before that.
struct Layout {
  Layout(const Sheet& sheet, double font_size, double space)
      : zoom(font_size / usual_font_size),
        margin(space),
        width(sheet.width / zoom - 2 * margin),
        room(sheet.height.value_or(HUGE_VAL) / zoom - 2 * margin) {}
  double zoom, margin, width, room;

  /// In the file's points.
  double outer(double length) const { return std::ceil((length + 2 * margin) * zoom); }
};

Layout fitting_layout(const Figure& figure, const Sheet& sheet, const ChartOptions& options) {
  constexpr double smallest_font_size = 3, font_step = 0.5;
  // Text that may shrink does so before the data is squeezed flat.
  ChartSettings squeezed{{'x', options.x}, {'y', options.y}, options.font_size ? least_stretch : 0.45};
  for (int step = 0;; ++step) {
    const double font_size = options.font_size.value_or(usual_font_size - step * font_step);
    const Layout layout(sheet, font_size, options.size ? tight_margin : file_margin);
    const bool too_narrow = layout.width < narrowest_figure;
    const double needed = too_narrow     ? narrowest_figure
                          : sheet.height ? measured_height(figure, layout.width, squeezed)
                                         : 0;
    if (!too_narrow && needed <= layout.room) return layout;
    if (!options.font_size && font_size > smallest_font_size) continue;
    throw UsageError(fmt::format(
        "at a font size of {:g} this chart needs to be {:.2f} times as {}; give a larger --size{}", font_size,
        0.005 + layout.outer(needed) / (too_narrow ? sheet.width : sheet.height.value_or(1)),
        too_narrow ? "wide" : "high", options.font_size ? " or a smaller --font-size" : ""));
  }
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

Figure grid_figure(std::string title, std::string subtitle, std::vector<Figure> panels,
                   std::size_t most_columns, std::vector<LegendEntry> legend) {
  most_columns = std::max<std::size_t>(1, std::min(most_columns, panels.size()));
  auto draw = [panels = std::move(panels), legend = std::move(legend), most_columns](Canvas& canvas,
                                                                                     double width) {
    if (panels.empty()) return draw_placeholder(canvas, width);
    const auto room = static_cast<std::size_t>((width + panel_gap) / (narrowest_panel + panel_gap));
    const std::size_t columns = std::clamp<std::size_t>(room, 1, most_columns);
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

FigureImage figure_image(const Figure& original, ImageFormat format, const ChartOptions& options) {
  const Figure figure = retitled(original, options);
  const Sheet sheet = sheet_for(figure, format, options.size);
  const Layout layout = fitting_layout(figure, sheet, options);
  ChartSettings settings{{'x', options.x}, {'y', options.y}};
  if (sheet.height) stretch_to(layout.room, figure, layout.width, settings);
  const double page_height =
      sheet.height.value_or(layout.outer(measured_height(figure, layout.width, settings)));
  settings.x.expect_applied();
  settings.y.expect_applied();

  Surface surface(format, sheet.width, page_height, figure.title.empty() ? original.title : figure.title,
                  sheet.pixels_per_point);
  surface.magnify(layout.zoom);
  std::vector<PlacedText> texts;
  Canvas canvas(surface.context(), &texts);
  canvas.fill({0, 0, sheet.width / layout.zoom + 1, page_height / layout.zoom + 1}, colours::paper);
  Canvas inside = canvas.at({layout.margin, layout.margin}).with(settings);
  draw_figure(inside, figure, layout.width);
  std::string bytes = surface.finish();
  if (format == ImageFormat::svg) annotate_svg(bytes, figure, texts);
  return {std::move(bytes), layout.zoom * usual_font_size};
}

double save_figure(const Figure& figure, const std::string& path, const ChartOptions& options) {
  const FigureImage image = figure_image(figure, format_of(path), options);
  OutputFile file(path);
  file.write(image.bytes);
  file.commit();
  return image.font_size;
}

}  // namespace perfvault
