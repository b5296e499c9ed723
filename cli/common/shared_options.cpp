#include "cli/common/shared_options.hpp"

#include <fmt/core.h>

#include "schema/base/dates.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

Options selection_options() {
  return {{"tag", "KEY=VALUE", "only trials with this tag; may repeat", true},
          {"since", "DATE", "only trials started on or after this date (UTC)"},
          {"until", "DATE", "only trials started on or before this date (UTC)"},
          {"last", "N", "only the N newest of those trials"}};
}

Selection selection_of(const Arguments& arguments, std::vector<std::string> patterns) {
  Selection selection{.patterns = std::move(patterns), .last = arguments.count("last", 1)};
  for (const auto& tag : parse_tags(arguments.texts("tag"))) selection.tags.emplace_back(tag);
  if (const auto date = arguments.text("since")) selection.since_us = parse_date(*date).first_us;
  if (const auto date = arguments.text("until")) selection.until_us = parse_date(*date).last_us;
  return selection;
}

Options metric_option() {
  return {{"metric", "METRIC",
           "a metric, or an expression such as 'PAPI_TOT_INS / PAPI_TOT_CYC' (default: time)"}};
}

Options activity_options() {
  return {{"communication", "REGEX", "what counts as communication, in place of MPI calls"},
          {"idle", "REGEX", "what counts as idle, in place of OpenMP and thread waits"}};
}

AnalysisOptions analysis_options_of(const Arguments& arguments) {
  return {arguments.text("metric").value_or(""), {arguments.text("communication"), arguments.text("idle")}};
}

Options limit_option(std::size_t usual) {
  return {{"limit", "N", fmt::format("how many rows to show; 0 for all (default: {})", usual), false, 'n'}};
}

Tags parse_tags(const std::vector<std::string>& texts) {
  Tags tags;
  for (const std::string_view text : texts) {
    const std::size_t equals = text.find('=');
    const std::string_view key = trim(text.substr(0, equals));
    if (equals == std::string_view::npos || key.empty()) {
      throw UsageError(
          fmt::format("the tag '{}' is not of the form KEY=VALUE, such as compiler=gcc-13", text));
    }
    if (!tags.emplace(valid_utf8(key), valid_utf8(trim(text.substr(equals + 1)))).second) {
      throw UsageError(fmt::format("the tag '{}' is given twice, and takes one value", key));
    }
  }
  return tags;
}

}  // namespace perfvault
