#include "cli/common/output.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "engine/registry/spelling.hpp"
#include "reports/chart/figure.hpp"
#include "reports/table/format.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

/// A file or a pager gets a width that keeps a long C++ name from pushing the numbers out of sight.
std::size_t output_width() {
  winsize window{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 160;
}

AxisOptions axis_options_of(const Arguments& arguments, const std::string& axis) {
  AxisOptions options;
  if (arguments.has(axis + "-scale"))
    options.logarithmic = arguments.choice(axis + "-scale", {"linear", "log"}) == 1;
  if (const auto range = arguments.text(axis + "-range"))
    options.range = parse_axis_range(axis + "-range", *range);
  return options;
}

ChartOptions chart_options_of(const Arguments& arguments) {
  ChartOptions options{.title = arguments.text("title"),
                       .subtitle = arguments.text("subtitle"),
                       .font_size = arguments.number("font-size", 3),
                       .x = axis_options_of(arguments, "x"),
                       .y = axis_options_of(arguments, "y")};
  if (const auto size = arguments.text("size")) options.size = parse_chart_size(*size);
  return options;
}

}  // namespace

Options format_option() {
  return {{.name = "format",
           .value = "FORMAT",
           .help = "table (default), csv, json or markdown",
           .choices = table_format_names()}};
}

Options chart_option() {
  Options options{
      {"chart", "FILE", "also draw the result, as .svg, .pdf or .png"},
      {"title", "TEXT", "the chart's title; '' for none"},
      {"subtitle", "TEXT", "the chart's subtitle"},
      {"size", "WxH", "the chart's size, such as 3.5x2.4in, 17x6cm or 1200x800px, or its width"},
      {"font-size", "POINTS", "the size of the chart's text (default: 8, or less to fit --size)"}};
  for (const std::string axis : {"x", "y"}) {
    options.push_back({.name = axis + "-scale",
                       .value = "SCALE",
                       .help = fmt::format("linear or log, for the chart's {} axis", axis),
                       .choices = {"linear", "log"}});
    options.push_back({axis + "-range", "LOW:HIGH", fmt::format("the ends of the chart's {} axis", axis)});
  }
  return options;
}

void check_output_options(const Arguments& arguments) {
  if (!arguments.has("output")) table_format(arguments);  // a file has formats of its own
  if (const auto path = arguments.text("chart")) {
    check_figure_path(*path);
    chart_options_of(arguments);
  } else if (!arguments.has("output")) {
    for (const Option& option : chart_option()) {
      if (arguments.has(option.name)) throw UsageError(fmt::format("--{} needs --chart FILE", option.name));
    }
  }
}

TableFormat table_format(const Arguments& arguments) {
  return static_cast<TableFormat>(arguments.choice("format", table_format_names()));
}

bool for_people(const Arguments& arguments) {
  return table_format(arguments) == TableFormat::table || table_format(arguments) == TableFormat::markdown;
}

void print_table(const Table& table, const Arguments& arguments) {
  print_result(render_table(spelled(table, Spelling::command_line), table_format(arguments), output_width()));
  print_notes(table.notes);
}

void print_rows(TableWriter& writer) { writer.finish(output_width(), print_result); }

void save_chart(const Figure& figure, const Arguments& arguments) {
  const double font_size = save_figure(figure, arguments.text("chart").value(), chart_options_of(arguments));
  if (!arguments.has("font-size") && font_size < usual_font_size)
    print_notes({fmt::format("The chart's font size is {:g}, so that it fits its --size.", font_size)});
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw Error(fmt::format("cannot write the result: {}", std::strerror(errno)));
}

void print_message(std::string_view label, std::string_view text) {
  std::fputs(fmt::format("{}: {}\n", label, terminal_safe(spelled(text, Spelling::command_line))).c_str(),
             stderr);
}

void print_notes(const std::vector<std::string>& notes) {
  for (const auto& note : notes) print_message("note", note);
}

void print_error(std::string_view message) { print_message("perfvault", message); }

}  // namespace perfvault
