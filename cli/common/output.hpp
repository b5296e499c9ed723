// Results go to standard output, notes and errors to standard error. Print only after letting go of the
// store.
#pragma once

#include "cli/common/command.hpp"
#include "reports/table/render.hpp"

namespace perfvault {

struct Figure;

Options format_option();
/// --chart, and how it looks.
Options chart_option();
/// So that a mistyped --format or --chart fails before the work. `main` calls it.
void check_output_options(const Arguments& arguments);

TableFormat table_format(const Arguments& arguments);
/// A table for a terminal, or in Markdown.
bool for_people(const Arguments& arguments);

/// In the --format asked for; then its notes.
void print_table(const Table& table, const Arguments& arguments);
void print_rows(TableWriter& writer);
/// To the file that --chart names. Ask `arguments.has("chart")` before making the figure.
/// Call it before printing, which `| head` may cut short.
void save_chart(const Figure& figure, const Arguments& arguments);

/// As it is: the caller makes users' text `terminal_safe`.
void print_result(std::string_view text);
/// "label: text", on standard error.
void print_message(std::string_view label, std::string_view text);
void print_notes(const std::vector<std::string>& notes);
void print_error(std::string_view message);

}  // namespace perfvault
