// What `compare`, `history` and `changes` share.
#pragma once

#include "cli/common/shared_options.hpp"
#include "engine/regression/changes.hpp"

namespace perfvault {

/// --event, --inclusive, --order-by, --group-by, --min-change, --metric and the selection's
Options series_options();
ChangesOptions changes_options_of(const Arguments& arguments);

/// --better
Options better_option();
std::optional<bool> higher_is_better_of(const Arguments& arguments);

/// "5" or "5%", as a fraction.
std::optional<double> percent_of(const Arguments& arguments, std::string_view option);

/// Says on standard error why the gate passed or failed, and returns the exit status.
int print_verdict(const Verdict& verdict);

/// For a person: a further table, after an empty line, without its notes. Nothing if it has no rows.
void print_section(std::string_view heading, Table table, const Arguments& arguments);

}  // namespace perfvault
