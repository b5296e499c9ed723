#include "reports/chart/chart_parameters.hpp"

#include <fmt/core.h>

namespace perfvault {
namespace {

AxisOptions axis_options_of(const ParameterValues& values, const std::string& axis) {
  AxisOptions options;
  if (const auto scale = values.text(axis + "_scale")) options.logarithmic = *scale == "log";
  if (const auto range = values.text(axis + "_range"))
    options.range = parse_axis_range(axis + "-range", *range);
  return options;
}

}  // namespace

Parameters chart_parameters() {
  Parameters parameters{{"title", ParameterType::text, "TEXT", "the chart's title; '' for none"},
                        {"subtitle", ParameterType::text, "TEXT", "the chart's subtitle"},
                        {"size", ParameterType::text, "WxH",
                         "the chart's size, such as 3.5x2.4in, 17x6cm or 1200x800px, or its width"},
                        {.name = "font_size",
                         .type = ParameterType::number,
                         .placeholder = "POINTS",
                         .help = "the size of the chart's text (default: 8, or less to fit --size)",
                         .least = 3}};
  for (const std::string axis : {"x", "y"}) {
    parameters.push_back({.name = axis + "_scale",
                          .type = ParameterType::choice,
                          .placeholder = "SCALE",
                          .help = fmt::format("linear or log, for the chart's {} axis", axis),
                          .choices = {"linear", "log"}});
    parameters.push_back({axis + "_range", ParameterType::text, "LOW:HIGH",
                          fmt::format("the ends of the chart's {} axis", axis)});
  }
  return parameters;
}

ChartOptions chart_options_of(const ParameterValues& values) {
  ChartOptions options{.title = values.text("title"),
                       .subtitle = values.text("subtitle"),
                       .font_size = values.number("font_size"),
                       .x = axis_options_of(values, "x"),
                       .y = axis_options_of(values, "y")};
  if (const auto size = values.text("size")) options.size = parse_chart_size(*size);
  return options;
}

}  // namespace perfvault
