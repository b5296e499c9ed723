#include "reports/report/report.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "cli/common/shared_options.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

std::string output_path(const Arguments& arguments) {
  const auto path = arguments.text("output");
  if (!path) throw UsageError("name the file to write with -o FILE.pdf");
  if (!is_standard_output(*path) && !lower_case(*path).ends_with(".pdf")) {
    throw UsageError(
        fmt::format("a report is a PDF, so end '{}' in .pdf; --figures DIR also writes SVG", *path));
  }
  return *path;
}

void save_figures(const Document& document, const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error(fmt::format("cannot make the folder {}: {}", folder, failure.message()));
  for (const Document::NamedFigure& named : document.figures())
    save_figure(named.figure, folder + "/" + named.file_name);
}

int run_report(const Arguments& arguments) {
  const std::string path = output_path(arguments);
  const auto paper = static_cast<Paper>(arguments.choice("paper", {"a4", "letter"}));
  std::vector<NamedValue> given =
      named_values(report_parameters(), {{arguments.operands.back()}, arguments.given});
  if (arguments.operands.size() > 1) given.push_back({"against", arguments.operands.front()});
  const ParameterValues values(report_parameters(), given);
  const auto [document, notes] = report_document(
      read_store(arguments, [&](StoreReader& reader) { return gather_report(reader, values); }), paper);
  const auto folder = arguments.text("figures");
  if (folder) save_figures(document, *folder);
  const std::size_t pages = document.save(path);
  if (!is_standard_output(path)) {
    print_result(terminal_safe(fmt::format("Wrote {}: {}, {}{}", path, counted(pages, "page"),
                                           counted(document.figures().size(), "figure"),
                                           folder ? ", also as SVG in " + *folder : "")) +
                 "\n");
  }
  print_notes(notes);
  return exit_status::done;
}

Command describe_report() {
  return {.name = "report",
          .operands = "TRIALS [TRIALS] -o FILE.pdf",
          .most_operands = 2,
          .summary = "A PDF with the verdict, the findings and the evidence",
          .details =
              "The first page is a summary that can be read by itself. The other pages show whatever the "
              "trials have data for: scaling, load balance, changes over time, and the regions, call tree, "
              "timeline and counters of each experiment's largest run. With two selections, it compares the "
              "second with the first.",
          .options = Options{{"output", "FILE", "the PDF to write; - for standard output", false, 'o'},
                             {"figures", "DIR", "also write each figure there, as SVG"},
                             {.name = "paper",
                              .value = "SIZE",
                              .help = "a4 (default) or letter",
                              .choices = {"a4", "letter"}}} +
                     options_of(report_parameters()),
          .examples = {"perfvault report gromacs/strong -o gromacs.pdf --figures figures",
                       "perfvault report ocean/nightly --last 90 -o nightly.pdf",
                       "perfvault report lulesh --group-by size --sections summary,scaling -o sizes.pdf",
                       "perfvault report gromacs/strong --within do_md -o loop.pdf",
                       "perfvault report solver/before solver/after -o change.pdf"},
          .run = run_report};
}

const Registration report_command(describe_report);

}  // namespace
}  // namespace perfvault
