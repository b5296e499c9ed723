#include "reports/report/report.hpp"

#include "explorer/html/report_html.hpp"
#include "explorer/server/downloads.hpp"

namespace perfvault {
namespace {

ParameterValues report_values(const Request& request, const Parameters& more) {
  ParameterValues values(report_parameters() + more, request.arguments);
  if (!values.has("trials")) throw UsageError("a report needs the parameter 'trials'");
  return values;
}

Reply report_as_html(const Request& request) {
  const ParameterValues values = report_values(request, {});
  const HtmlResults results =
      request.read_store([&](StoreReader& reader) { return gather_for_html(reader, values); });
  const auto draw = [&] { return report_html(report_document(results.report).document, results.profiles); };
  return {"text/html; charset=utf-8", drawn_alone(request, draw), "report.html"};
}

Reply report_as_pdf(const Request& request) {
  const ParameterValues values =
      report_values(request, {choice_parameter("paper", "SIZE", "", {"a4", "letter"})});
  const ReportResults results =
      request.read_store([&](StoreReader& reader) { return gather_report(reader, values); });
  return drawn_reply(request, "report", ImageFormat::pdf, [&] {
    return report_document(results, static_cast<Paper>(values.choice("paper").value())).document.pdf().bytes;
  });
}

}  // namespace

Routes routes_report() {
  return {{"/api/-/report.pdf", report_as_pdf}, {"/api/-/report.html", report_as_html}};
}

}  // namespace perfvault
