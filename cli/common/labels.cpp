#include "cli/common/labels.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/common/shared_options.hpp"
#include "reports/table/format.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A clock that was never set, or a damaged field, gives no date.
bool is_plausible(std::int64_t date_us) {
  constexpr std::int64_t year_us = 31'556'952'000'000;
  return date_us > year_us && date_us < 1000 * year_us;
}

std::string facts_of(const TrialInfo& info) {
  std::vector<std::string> facts{info.format};
  if (info.ranks > 1 || (info.ranks && !info.threads))
    facts.push_back(counted(static_cast<std::size_t>(*info.ranks), "rank"));
  if (info.threads && (info.threads != info.ranks || info.ranks == 1))
    facts.push_back(counted(info.thread_count(), "thread"));
  if (!std::isnan(info.runtime_s)) facts.push_back(format_quantity(info.runtime_s, "s"));
  return join(facts, ", ");
}

}  // namespace

Options label_options() {
  return {{"app", "NAME", "the application to file it under (default: default)"},
          {"experiment", "NAME", "the experiment to file it under (default: default)"},
          {"name", "NAME", "the trial's name"},
          {"tag", "KEY=VALUE", "a tag, such as commit=4f2a9c1; may repeat", true},
          {"date", "DATE",
           "when it ran, such as 2025-03-31T14:05Z (default: as recorded, else the file's time)"}};
}

TrialLabels labels_of(const Arguments& arguments) {
  TrialLabels labels{valid_utf8(arguments.text("app").value_or("default")),
                     valid_utf8(arguments.text("experiment").value_or("default")), arguments.text("name")};
  check_trial_names({.application = labels.application,
                     .experiment = labels.experiment,
                     .name = labels.name.value_or("-")});
  labels.tags = parse_tags(arguments.texts("tag"));
  if (const auto date = arguments.text("date")) labels.date_us = parse_date(*date).first_us;
  return labels;
}

PackedTrial pack_and_label(Trial trial, const TrialLabels& labels, const Origin& origin) {
  const bool recorded = trial.started_us && is_plausible(*trial.started_us);
  const std::int64_t date_us = labels.date_us.value_or(recorded ? *trial.started_us : origin.modified_us);
  PackedTrial packed = pack(std::move(trial));
  packed.tags = labels.tags;
  TrialInfo& info = packed.info;
  info.application = labels.application;
  info.experiment = labels.experiment;
  info.name = valid_utf8(labels.name.value_or(origin.name));
  info.started_at = iso_date(date_us);
  info.date_source = labels.date_us ? "given" : recorded ? "recorded" : "file";
  info.imported_at = iso_date(now_us());
  info.source = valid_utf8(origin.source);
  return packed;
}

std::string stored_line(const Stored& stored, std::string_view source, std::string_view verb) {
  const TrialInfo& info = stored.info;
  if (!stored.is_new)
    return terminal_safe(fmt::format("Skipped {}: it is already stored as {}", source, info.label())) + "\n";
  return terminal_safe(fmt::format("{} {}: {}", verb, info.label(), facts_of(info))) + "\n";
}

std::string queued_line(const TrialInfo& info, std::string_view folder) {
  return terminal_safe(fmt::format("Queued {} in {}: {}", info.full_name(), folder, facts_of(info))) + "\n";
}

}  // namespace perfvault
