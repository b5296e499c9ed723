#include "engine/sql/sql.hpp"

#include <iostream>
#include <iterator>

#include "cli/common/shared_options.hpp"
#include "importers/common/input.hpp"
#include "reports/figures/table_figure.hpp"

namespace perfvault {
namespace {

int run_sql(const Arguments& arguments) {
  const bool from_input = arguments.operands.empty() || arguments.operands[0] == "-";
  const std::string query =
      from_input ? std::string(std::istreambuf_iterator<char>(std::cin), {}) : arguments.operands[0];
  // The rows wait in a temporary file until the store is let go, so that a pager holds up no writer.
  std::optional<TableWriter> writer;
  Table charted;
  const bool has_chart = arguments.has("chart");
  const auto start = [&](std::vector<Field> fields) {
    writer.emplace(fields, table_format(arguments));
    charted.fields = std::move(fields);
  };
  const auto add = [&](std::vector<Value> row) {
    writer->add(row);
    if (has_chart) charted.rows.push_back(std::move(row));
  };
  read_store(arguments,
             [&](StoreReader& reader) { run_query(reader, without_byte_order_mark(query), start, add); });
  if (has_chart) save_chart(table_figure(charted), arguments);
  print_rows(writer.value());
  return exit_status::done;
}

Command describe_sql() {
  return {
      .name = "sql",
      .topic = Topic::look,
      .operands = "[QUERY]",
      .least_operands = 0,
      .summary = "Run a read-only SQLite query, from the argument or standard input",
      .details =
          "Tables: trial, thread, event, metric, trial_metric, trial_event, metadata, tag, import_note, "
          "profile, measurement, path_measurement, overlay_measurement, counter, trace, gauge and message. "
          "Times are "
          "in seconds. 'pragma table_info(profile)' lists a table's columns.\n"
          "Each analysis is a table too, such as scaling(TRIALS): its own help names its functions, and the "
          "tables analysis_function and analysis_parameter describe them all. Further aggregates: median, "
          "percentile, stddev and stddev_pop.\n"
          "A chart takes the first column as its x axis.",
      .options = format_option() + chart_option(),
      .examples =
          {R"(perfvault sql "select event, exclusive_mean from profile where trial_id = 8 order by 2 desc limit 5")",
           R"--(perfvault sql "select processors, efficiency from scaling('gromacs/strong')" --chart efficiency.svg)--",
           "perfvault sql --format csv < query.sql"},
      .run = run_sql};
}

const Registration sql_command(describe_sql);

}  // namespace
}  // namespace perfvault
