#pragma once

#include "engine/report.hpp"
#include "reports/document/document.hpp"

namespace perfvault {

/// A first page that stands alone, the contents, the evidence, and a last page of definitions.
Document report_document(const ReportResults& results, Paper paper = Paper::a4);

}  // namespace perfvault
