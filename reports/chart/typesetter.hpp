// The one place that sets up Pango. Private to the chart layer.
#pragma once

#include <pango/pangocairo.h>

#include <string>

#include "reports/chart/text.hpp"

namespace perfvault {

/// One line of valid UTF-8, laid out the same for every output. Valid until this thread's next call.
PangoLayout* typeset(const std::string& text, const TextStyle& style);

}  // namespace perfvault
