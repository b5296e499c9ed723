// Replies that are files. Their names are the program's own words, never a user's.
#pragma once

#include <functional>

#include "engine/registry/request.hpp"
#include "explorer/server/route.hpp"
#include "reports/chart/figure_image.hpp"

namespace perfvault {

Reply csv_reply(const std::string& stem, std::string csv);

/// Calls `draw` on the one thread that sets text and draws. Each thread would load fonts of its own, and
/// cairo 1.16 does not guard all the caches that they share.
std::string drawn_alone(const Request& request, const std::function<std::string()>& draw);
/// Likewise, as a file.
Reply drawn_reply(const Request& request, const std::string& stem, ImageFormat format,
                  const std::function<std::string()>& draw);

/// Gets a request without the chart's arguments, reads the store, and returns what makes the figure.
using FigureSource = std::function<std::function<Figure()>(const Request&)>;

/// Adds the routes `path`.svg, `path`.pdf and `path`.png, which also take the options of a chart.
void add_chart_routes(Routes& routes, const std::string& path, const FigureSource& source,
                      const std::string& method = "GET");

}  // namespace perfvault
