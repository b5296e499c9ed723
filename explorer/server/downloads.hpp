// Replies that are files. Their names are the program's own words, never a user's.
#pragma once

#include <functional>

#include "engine/registry/request.hpp"
#include "explorer/server/route.hpp"
#include "reports/chart/figure_image.hpp"

namespace perfvault {

Reply csv_reply(const std::string& stem, std::string csv);

/// Calls `draw` while no other request sets text or draws: cairo 1.16 and fontconfig share their caches
/// between threads, and do not guard all of them.
std::string drawn_alone(const std::function<std::string()>& draw);
/// Likewise, as a file.
Reply drawn_reply(const std::string& stem, ImageFormat format, const std::function<std::string()>& draw);

/// Gets a request without the chart's arguments, reads the store, and returns what makes the figure.
using FigureSource = std::function<std::function<Figure()>(const Request&)>;

/// Adds the routes `path`.svg, `path`.pdf and `path`.png, which also take the options of a chart.
void add_chart_routes(Routes& routes, const std::string& path, const FigureSource& source,
                      const std::string& method = "GET");

}  // namespace perfvault
