#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/common/shared_options.hpp"
#include "engine/nearest_names.hpp"
#include "engine/rule_list.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::vector<std::string> activity_words() {
  std::vector<std::string> words;
  for (std::size_t at = 0; at < activity_count; ++at) words.emplace_back(word(static_cast<Activity>(at)));
  return words;
}

/// Without --app, a store's only application.
std::string application_for_rule(const std::vector<TrialInfo>& trials, const Arguments& arguments) {
  if (const auto given = arguments.text("app"); given && !trim(*given).empty())
    return valid_utf8(trim(*given));
  const auto is_other = [&](const TrialInfo& trial) { return trial.application != trials[0].application; };
  if (arguments.has("app") || trials.empty() || std::ranges::any_of(trials, is_other))
    throw UsageError("a rule belongs to one application; name it with --app");
  return trials[0].application;
}

/// What the rule does to the application's newest trial, so that a typing mistake shows at once.
std::string effect_of_rule(StoreReader& store, const std::vector<TrialInfo>& trials,
                           const std::string& application, const NamePattern& pattern) {
  const auto newest = std::ranges::find(trials.rbegin(), trials.rend(), application, &TrialInfo::application);
  if (newest == trials.rend()) {
    std::set<std::string> known;
    for (const TrialInfo& trial : trials) known.insert(trial.application);
    return fmt::format("The store has no trial of '{}' yet{}", application,
                       did_you_mean(application, {known.begin(), known.end()}));
  }
  TrialView trial(store, *newest);
  std::vector<std::string> names;
  for (const Event& event : trial.events()) {
    if (event.kind == EventKind::region && pattern.found_in(event.name)) names.push_back(event.short_name);
  }
  if (names.empty()) return fmt::format("It matches no region of {}", newest->label());
  const std::size_t count = names.size();
  names.resize(std::min<std::size_t>(count, 5));
  return fmt::format("It matches {} of {}: {}{}", counted(count, "region"), newest->label(),
                     join(names, ", "), count > names.size() ? " and others" : "");
}

void add_rule(const Arguments& arguments) {
  const auto activity = static_cast<Activity>(arguments.choice("add", activity_words()));
  if (arguments.operands.empty() || arguments.operands[0].empty())
    throw UsageError("--add takes an activity and then a regular expression, as in --add idle '^spin_wait'");
  const std::string text = valid_utf8(arguments.operands[0]);
  const NamePattern pattern(text);
  std::string effect;
  const std::string done = Store(store_options(arguments), Access::create).write([&](StoreReader& store) {
    const std::vector<TrialInfo> trials = select_trials(store, {});
    const std::string application = application_for_rule(trials, arguments);
    effect = effect_of_rule(store, trials, application, pattern);
    return fmt::format("Added rule {} for {}", add_user_rule(store, application, activity, text),
                       application);
  });
  print_result(terminal_safe(done) + "\n");
  print_notes({effect.ends_with('?') ? effect : effect + "."});
}

void remove_rule(const Arguments& arguments, std::int64_t id) {
  const auto application = arguments.text("app");
  Store(store_options(arguments), Access::write).write([&](StoreReader& store) {
    const auto is_it = [&](const UserRule& rule) {
      return rule.id == id && rule.application == application.value_or(rule.application);
    };
    if (std::ranges::none_of(user_rules(store), is_it)) {
      throw Error(fmt::format("{} has no rule {}; 'perfvault rules' lists their numbers",
                              application.value_or("the store"), id));
    }
    return remove_user_rule(store, id);
  });
  print_result(fmt::format("Removed rule {}\n", id));
}

void list_rules(const Arguments& arguments) {
  std::vector<UserRule> added;
  if (std::filesystem::exists(store_options(arguments).path)) added = read_store(arguments, user_rules);
  if (const auto application = arguments.text("app"))
    std::erase_if(added, [&](const UserRule& rule) { return rule.application != *application; });
  print_table(rules_table(added), arguments);
}

int run_rules(const Arguments& arguments) {
  const auto removed = arguments.count("remove", 1);
  if (arguments.has("add") && removed) throw UsageError("give --add or --remove, not both");
  if (arguments.has("add")) {
    add_rule(arguments);
  } else if (!arguments.operands.empty()) {
    throw UsageError(
        "a regular expression goes with --add ACTIVITY; to list one application's rules, give --app");
  } else if (removed) {
    remove_rule(arguments, static_cast<std::int64_t>(*removed));
  } else {
    list_rules(arguments);
  }
  return exit_status::done;
}

Command describe_rules() {
  return {
      .name = "rules",
      .topic = Topic::keep,
      .operands = "[REGEX]",
      .least_operands = 0,
      .summary = "List or add the rules that tell work from communication and waiting",
      .details =
          "The first rule that matches a region decides, and a region that none matches is work. "
          "Your own rules come first, and hold for all trials of their application, old and new. Each is "
          "a POSIX extended regular expression that searches a region's full name. The built-in ones "
          "are shell patterns for the name in lower case.",
      .options =
          Options{{"app", "NAME", "the application whose rules to list or change"},
                  {.name = "add",
                   .value = "ACTIVITY",
                   .help = "count the regions that REGEX matches as working, communication, idle or overhead",
                   .choices = activity_words()},
                  {"remove", "N", "remove the rule of this number"}} +
          format_option(),
      .examples = {"perfvault rules", "perfvault rules --app solver --add communication '^halo_exchange'",
                   "perfvault rules --remove 1"},
      .run = run_rules};
}

const Registration rules_command(describe_rules);

}  // namespace
}  // namespace perfvault
