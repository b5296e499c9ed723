#include "cli/common/output.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "cli/common/shared_options.hpp"
#include "engine/registry/spelling.hpp"
#include "reports/chart/chart_parameters.hpp"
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

ChartOptions chart_options_of(const Arguments& arguments) {
  return perfvault::chart_options_of(
      ParameterValues(chart_parameters(), named_values(chart_parameters(), arguments)));
}

}  // namespace

Options format_option() {
  return {{.name = "format",
           .value = "FORMAT",
           .help = "table (default), csv, json or markdown",
           .choices = table_format_names()}};
}

Options chart_option() {
  return Options{{"chart", "FILE", "also draw the result, as .svg, .pdf or .png"}} +
         options_of(chart_parameters());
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
