#include "engine/diagnosis/commands.hpp"

#include <algorithm>

#include "engine/selection.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::string id_of(const TrialInfo& trial) { return "@" + std::to_string(number(trial.id)); }

/// Whether `threads` takes the text for this region and no other.
bool names_only(const std::vector<Event>& events, EventIndex region, const std::string& text) {
  const auto is_control = [](char letter) {
    return static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
  };
  if (text.empty() || text[0] == '-' || std::any_of(text.begin(), text.end(), is_control)) return false;
  if (text == events[region].name) return true;
  const auto answers = [&](const Event& event) {
    return event.name == text || event.function == text || event.short_name == text;
  };
  return !parse_integer(text) && text.find("=>") == std::string::npos && trim(text) == text &&
         std::count_if(events.begin(), events.end(), answers) == 1;
}

/// A value that starts with a dash, or is empty, must not be taken for the next option.
void add_option(std::vector<std::string>& words, const std::string& option, const std::string& value) {
  if (value.starts_with('-')) return words.push_back(option + "=" + value);
  words.insert(words.end(), {option, value});
}

}  // namespace

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+:,./_-";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string Commands::line(std::vector<std::string> words, Takes takes) const {
  if (takes != Takes::rules && !options_.metric.empty()) add_option(words, "--metric", options_.metric);
  if (takes != Takes::metric && options_.rules.communication)
    add_option(words, "--communication", *options_.rules.communication);
  if (takes != Takes::metric && options_.rules.idle) add_option(words, "--idle", *options_.rules.idle);
  if (!options_.store.empty()) add_option(words, "--db", options_.store);
  for (std::string& word : words) word = shell_word(word);
  return "perfvault " + join(words, " ");
}

/// The experiment's name if that selects just these; otherwise their ids.
std::string Commands::selection(const std::vector<TrialInfo>& trials) const {
  std::string name = trials.front().experiment_name();
  const bool spellable = name.find_first_of("@-") != 0 && trim(name) == name;
  if (spellable && select_trials(reader_, {{name}}).size() == trials.size()) return name;
  std::vector<std::string> ids;
  for (const TrialInfo& trial : trials) ids.push_back(id_of(trial));
  return join(ids, ",");
}

std::string Commands::top(const TrialInfo& trial) const {
  // Sampled cost lies in an MPI call's callees.
  if (trial.call_tree == CallTree::complete)
    return line({"top", id_of(trial), "--sort", "inclusive"}, Takes::metric);
  return line({"top", id_of(trial)}, Takes::metric);
}

std::string Commands::groups(const TrialInfo& trial) const {
  return line({"groups", id_of(trial)}, Takes::both);
}
std::string Commands::timeline(const TrialInfo& trial) const {
  return line({"timeline", id_of(trial)}, Takes::rules);
}

std::string Commands::imbalance_by_event(const TrialInfo& trial) const {
  std::vector<std::string> words{"imbalance", id_of(trial), "--by", "event"};
  if (options_.metric.empty()) {
    TrialView view(reader_, trial);
    if (const Measure measure(view, ""); measure.unit() != "s") add_option(words, "--metric", measure.name());
  }
  return line(std::move(words), Takes::both);
}

std::string Commands::threads(TrialView& trial, EventIndex region) const {
  const std::vector<Event>& events = trial.events();
  std::string name = std::to_string(events[region].id);
  for (const std::string* text : {&events[region].name, &events[region].short_name}) {
    if (names_only(events, region, *text)) name = *text;
  }
  return line({"threads", id_of(trial.info()), name, "--sorted"}, Takes::metric);
}

std::string Commands::scaling(const std::vector<TrialInfo>& trials, bool weak,
                              std::vector<std::string> more) const {
  more.insert(more.begin(), {"scaling", selection(trials)});
  if (weak) more.emplace_back("--weak");
  if (options_.baseline) add_option(more, "--baseline", std::to_string(*options_.baseline));
  if (options_.processors_from) add_option(more, "--processors-from", *options_.processors_from);
  return line(std::move(more), Takes::both);
}

std::string Commands::changes(const std::vector<TrialInfo>& trials) const {
  return line({"changes", selection(trials)}, Takes::both);
}
std::string Commands::history(const std::vector<TrialInfo>& trials) const {
  return line({"history", selection(trials)}, Takes::metric);
}

}  // namespace perfvault
