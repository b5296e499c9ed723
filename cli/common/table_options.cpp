#include "cli/common/table_options.hpp"

#include <fmt/core.h>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

Options table_options() {
  return {
      {"time-column", "NAME", "a table's column of times; repeat it if each region has its own column", true},
      {"run-column", "NAME", "the column that tells a table's runs apart; may repeat", true},
      {"rank-column", "NAME", "a table's column of rank numbers"},
      {"thread-column", "NAME", "a table's column of thread numbers"},
      {"region-column", "NAME", "a table's column of timer names"},
      {"inclusive-column", "NAME", "a table's inclusive times, if --time-column holds exclusive ones"},
      {"calls-column", "NAME", "a table's column of call counts"},
      {"date-column", "NAME", "a table's column of dates"},
      {"metric-column", "NAME", "a table's column of another measurement that adds up; may repeat", true},
      {"tag-column", "NAME", "a column that is a tag, whatever its heading suggests; may repeat", true},
      {"sum-over", "NAME", "add up a table's rows that differ in this column, such as a step", true},
      {"total-region", "NAME", "the table's timer that holds all others (default: total)"},
      {"inside", "INNER=OUTER", "a table's timer that lies within another; may repeat", true},
      {.name = "decimal",
       .value = "MARK",
       .help = "a table's decimal mark, if its numbers are ambiguous: point or comma",
       .choices = {"point", "comma"}}};
}

TableOptions table_options_of(const Arguments& arguments) {
  TableOptions options{.time_columns = arguments.texts("time-column"),
                       .run_columns = arguments.texts("run-column"),
                       .metric_columns = arguments.texts("metric-column"),
                       .tag_columns = arguments.texts("tag-column"),
                       .summed_columns = arguments.texts("sum-over"),
                       .rank_column = arguments.text("rank-column"),
                       .thread_column = arguments.text("thread-column"),
                       .region_column = arguments.text("region-column"),
                       .inclusive_column = arguments.text("inclusive-column"),
                       .calls_column = arguments.text("calls-column"),
                       .date_column = arguments.text("date-column"),
                       .total_region = arguments.text("total-region")};
  for (const std::string_view pair : arguments.texts("inside")) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos)
      throw UsageError(fmt::format("--inside takes two timers, as in halo=solve, and not '{}'", pair));
    options.outer_regions[std::string(trim(pair.substr(0, equals)))] = trim(pair.substr(equals + 1));
  }
  if (arguments.has("decimal"))
    options.decimal_mark = static_cast<DecimalMark>(arguments.choice("decimal", {"point", "comma"}));
  return options;
}

}  // namespace perfvault
