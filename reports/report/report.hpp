#pragma once

#include "engine/report.hpp"
#include "reports/document/document.hpp"

namespace perfvault {

struct Report {
  Document document;
  std::vector<std::string> notes;  // on the sections that were asked for, and do not apply
};

/// A first page that stands alone, the contents, the evidence, and a last page of definitions.
Report report_document(const ReportResults& results, Paper paper = Paper::a4);

}  // namespace perfvault
