#include "engine/diagnosis/commands.hpp"

#include <algorithm>

#include "engine/parameters.hpp"
#include "engine/processors.hpp"
#include "engine/registry/scope.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_listed_ids = 8;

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

}  // namespace

AnalysisRequest Commands::request(std::string analysis, std::string trials,
                                  std::vector<NamedValue> more) const {
  more.insert(more.begin(), {"trials", std::move(trials)});
  return in_scope({std::move(analysis), std::move(more)}, options_);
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

AnalysisRequest Commands::top(const TrialInfo& trial) const {
  // Sampled cost lies in an MPI call's callees.
  if (trial.call_tree == CallTree::complete) return request("top", id_of(trial), {{"sort", "inclusive"}});
  return request("top", id_of(trial));
}

AnalysisRequest Commands::groups(const TrialInfo& trial) const { return request("groups", id_of(trial)); }
AnalysisRequest Commands::wait_causes(const TrialInfo& trial) const {
  return request("waits", id_of(trial), {{"by", "cause"}});
}

AnalysisRequest Commands::timeline(const TrialInfo& trial) const { return request("timeline", id_of(trial)); }

AnalysisRequest Commands::gpu(const TrialInfo& trial, const std::string& by) const {
  if (by == "device") return request("gpu", id_of(trial));
  return request("gpu", id_of(trial), {{"by", by}});
}

AnalysisRequest Commands::imbalance_by_event(const TrialInfo& trial) const {
  std::vector<NamedValue> more{{"by", "event"}};
  if (options_.metric.empty()) {
    TrialView view(reader_, trial);
    if (const Measure measure(view, ""); measure.unit() != "s") more.push_back({"metric", measure.name()});
  }
  return request("imbalance", id_of(trial), std::move(more));
}

AnalysisRequest Commands::threads(TrialView& trial, EventIndex region) const {
  const std::vector<Event>& events = trial.events();
  std::string name = std::to_string(events[region].id);
  for (const std::string* text : {&events[region].name, &events[region].short_name}) {
    if (names_only(events, region, *text)) name = *text;
  }
  std::vector<NamedValue> arguments{{"event", name}, {"sorted"}};
  // The finding's mean is over processors, and so must be that of its evidence.
  if (!left_out_threads(trial, options_.rules).empty()) arguments.push_back({"processors"});
  return request("threads", id_of(trial.info()), std::move(arguments));
}

AnalysisRequest Commands::scaling(const std::vector<TrialInfo>& trials, bool weak,
                                  std::vector<NamedValue> more) const {
  if (weak) more.push_back({"weak"});
  if (options_.baseline) more.push_back({"baseline", std::to_string(*options_.baseline)});
  if (options_.processors_from) more.push_back({"processors_from", *options_.processors_from});
  if (trials.size() <= most_listed_ids || options_.group_by.empty())
    return request("scaling", selection(trials), std::move(more));
  // A group is shorter to name by its keys than by its ids, if it is the experiment's whole group.
  const std::vector<TrialInfo> all =
      reader_.trials("application = ? AND experiment = ?", {trials[0].application, trials[0].experiment});
  ParameterLookup parameters(reader_);
  const auto is_of_group = [&](const TrialInfo& trial) {
    return std::ranges::all_of(options_.group_by, [&](const std::string& key) {
      return parameters.value(trial, key) == parameters.value(trials[0], key);
    });
  };
  if (std::ranges::count_if(all, is_of_group) != std::ssize(trials))
    return request("scaling", selection(trials), std::move(more));
  for (const std::string& key : options_.group_by) more.push_back({"group_by", key});
  return request("scaling", selection(all), std::move(more));
}

AnalysisRequest Commands::changes(const std::vector<TrialInfo>& trials) const {
  return request("changes", selection(trials));
}
AnalysisRequest Commands::history(const std::vector<TrialInfo>& trials) const {
  return request("history", selection(trials));
}

}  // namespace perfvault
