#include "reports/report/report.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "cli/common/shared_options.hpp"
#include "explorer/html/report_html.hpp"
#include "reports/table/format.hpp"
#include "schema/base/output_file.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

bool is_html(const std::string& path) { return lower_case(path).ends_with(".html"); }

std::string output_path(const Arguments& arguments) {
  const auto path = arguments.text("output");
  if (!path) throw UsageError("name the file to write with -o FILE.pdf or -o FILE.html");
  if (!is_standard_output(*path) && !is_html(*path) && !lower_case(*path).ends_with(".pdf")) {
    throw UsageError(fmt::format(
        "a report is a PDF or an HTML file, so end '{}' in .pdf or .html; --figures DIR also writes SVG",
        *path));
  }
  if (is_html(*path) && arguments.has("paper"))
    throw UsageError("--paper is for a PDF; an HTML report has no pages");
  return *path;
}

void save_figures(const Document& document, const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error(fmt::format("cannot make the folder {}: {}", folder, failure.message()));
  for (const Document::NamedFigure& named : document.figures())
    save_figure(named.figure, folder + "/" + named.file_name);
}

/// Each returns what it wrote, in a word or two.
std::string save_pdf(const Document& document, const std::string& path) {
  return counted(document.save(path), "page");
}

std::string save_html(const Document& document, const std::string& profiles, const std::string& path) {
  const std::string html = report_html(document, profiles);
  OutputFile file(path);
  file.write(html);
  file.commit();
  return format_quantity(static_cast<double>(html.size()), "B");
}

int run_report(const Arguments& arguments) {
  const std::string path = output_path(arguments);
  const auto paper = static_cast<Paper>(arguments.choice("paper", {"a4", "letter"}));
  std::vector<NamedValue> given =
      named_values(report_parameters(), {{arguments.operands.back()}, arguments.given});
  if (arguments.operands.size() > 1) given.push_back({"against", arguments.operands.front()});
  const ParameterValues values(report_parameters(), given);
  const HtmlResults results = read_store(arguments, [&](StoreReader& reader) {
    if (is_html(path)) return gather_for_html(reader, values);
    return HtmlResults{gather_report(reader, values)};
  });
  const auto [document, notes] = report_document(results.report, paper);
  const auto folder = arguments.text("figures");
  if (folder) save_figures(document, *folder);
  const std::string size =
      is_html(path) ? save_html(document, results.profiles, path) : save_pdf(document, path);
  if (!is_standard_output(path)) {
    print_result(terminal_safe(fmt::format("Wrote {}: {}, {}{}", path, size,
                                           counted(document.figures().size(), "figure"),
                                           folder ? ", also as SVG in " + *folder : "")) +
                 "\n");
  }
  print_notes(notes);
  return exit_status::done;
}

Command describe_report() {
  return {.name = "report",
          .operands = "TRIALS [TRIALS] -o FILE",
          .most_operands = 2,
          .summary = "A PDF or HTML file with the verdict, the findings and the evidence",
          .details =
              "The first page is a summary that can be read by itself. The other pages show whatever the "
              "trials have data for: scaling, load balance, changes over time, and the regions, call tree, "
              "timeline and counters of each experiment's largest run. With two selections, it compares the "
              "second with the first.\nAn HTML report is one file that needs no network. It has the same "
              "content, and also a profile to sort, search and zoom.",
          .options = Options{{"output", "FILE",
                              "the .pdf or .html file to write; - for a PDF on standard output", false, 'o'},
                             {"figures", "DIR", "also write each figure there, as SVG"},
                             {.name = "paper",
                              .value = "SIZE",
                              .help = "a4 (default) or letter",
                              .choices = {"a4", "letter"}}} +
                     options_of(report_parameters()),
          .examples = {"perfvault report gromacs/strong -o gromacs.pdf --figures figures",
                       "perfvault report @12 -o run.html",
                       "perfvault report ocean/nightly --last 90 -o nightly.pdf",
                       "perfvault report lulesh --group-by size --sections summary,scaling -o sizes.pdf",
                       "perfvault report gromacs/strong --within do_md -o loop.pdf",
                       "perfvault report solver/before solver/after -o change.pdf"},
          .run = run_report};
}

const Registration report_command(describe_report);

}  // namespace
}  // namespace perfvault
