#include "reports/report/report.hpp"

#include "explorer/server/downloads.hpp"

namespace perfvault {
namespace {

Reply report_as_pdf(const Request& request) {
  const ParameterValues values(
      report_parameters() + Parameters{choice_parameter("paper", "SIZE", "", {"a4", "letter"})},
      request.arguments);
  if (!values.has("trials")) throw UsageError("a report needs the parameter 'trials'");
  const ReportResults results =
      request.read_store([&](StoreReader& reader) { return gather_report(reader, values); });
  return drawn_reply("report", ImageFormat::pdf, [&] {
    return report_document(results, static_cast<Paper>(values.choice("paper").value())).document.pdf().bytes;
  });
}

}  // namespace

Routes routes_report() { return {{"/api/-/report.pdf", report_as_pdf}}; }

}  // namespace perfvault
