// A report as one HTML file. Its text, tables and figures need no script; the interactive profile does.
#pragma once

#include <string>
#include <string_view>

#include "engine/report.hpp"
#include "reports/document/document.hpp"

namespace perfvault {

struct HtmlResults {
  ReportResults report;
  std::string profiles;  // JSON
};

/// As `gather_report`. Throws Error also if the build has no page.
HtmlResults gather_for_html(StoreReader& reader, const ParameterValues& values);

std::string report_html(const Document& document, std::string_view profiles);

}  // namespace perfvault
