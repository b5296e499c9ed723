// The page's first screen: the applications, and one page of experiments.
#include <algorithm>
#include <map>
#include <sstream>

#include "engine/registry/analysis.hpp"
#include "explorer/server/experiment_summary.hpp"
#include "explorer/server/route.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using ExperimentRuns = std::vector<const TrialInfo*>;

Parameters listing_parameters() {
  return {{.name = "search"},
          {.name = "application"},
          {.name = "limit", .type = ParameterType::count, .default_value = "25", .least = 1, .most = 1000},
          {.name = "offset", .type = ParameterType::count, .default_value = "0"}};
}

/// The most recently run comes first.
std::vector<ExperimentRuns> by_experiment(const std::vector<TrialInfo>& trials) {
  std::map<std::pair<std::string_view, std::string_view>, ExperimentRuns> named;
  for (const TrialInfo& trial : trials) named[{trial.application, trial.experiment}].push_back(&trial);
  std::vector<ExperimentRuns> experiments;
  experiments.reserve(named.size());
  for (auto& entry : named) experiments.push_back(std::move(entry.second));
  std::ranges::sort(experiments, std::greater{}, [](const ExperimentRuns& runs) { return runs.back(); });
  return experiments;
}

void keep_found(std::vector<ExperimentRuns>& experiments, const std::string& search) {
  std::istringstream text(lower_case(search));
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  const auto has_the_words = [&](const TrialInfo* run) {
    const std::string name = lower_case(run->full_name());
    return std::ranges::all_of(words, [&](const std::string& word) { return name.find(word) != name.npos; });
  };
  std::erase_if(experiments,
                [&](const ExperimentRuns& runs) { return std::ranges::none_of(runs, has_the_words); });
}

nlohmann::json applications_json(const std::vector<ExperimentRuns>& experiments) {
  struct Counts {
    std::size_t experiments = 0, trials = 0;
  };
  std::map<std::string, Counts> named;
  for (const ExperimentRuns& runs : experiments) {
    Counts& counts = named[runs.front()->application];
    ++counts.experiments;
    counts.trials += runs.size();
  }
  nlohmann::json applications = nlohmann::json::array();
  for (const auto& [name, counts] : named)
    applications.push_back({{"name", name}, {"experiments", counts.experiments}, {"trials", counts.trials}});
  return applications;
}

Reply archive_reply(const Request& request) {
  std::vector<NamedValue> selection = request.arguments;
  const ParameterValues listing(listing_parameters(),
                                take_arguments(selection, {"search", "application", "limit", "offset"}));
  if (!take_arguments(selection, {"last"}).empty()) throw UsageError("the archive has no parameter 'last'");
  const AnalysisCall list({"list", selection});
  std::vector<NamedValue> filters = selection;
  take_arguments(filters, {"trials"});

  return json_reply(request.read_store([&](StoreReader& reader) {
    AnalysisScope scope(reader, list);
    std::vector<ExperimentRuns> experiments = by_experiment(scope.trials());
    keep_found(experiments, listing.text("search").value_or(""));
    nlohmann::json archive{{"applications", applications_json(experiments)},
                           {"experiments", nlohmann::json::array()},
                           {"command", command_line({"list", selection}, request.store_name())}};
    if (const auto name = listing.text("application"))
      std::erase_if(experiments, [&](const ExperimentRuns& runs) { return runs[0]->application != *name; });

    std::size_t trials = 0;
    const std::size_t offset = listing.count("offset").value(), limit = listing.count("limit").value();
    for (std::size_t at = 0; at < experiments.size(); ++at) {
      trials += experiments[at].size();
      if (at < offset || at - offset >= limit) continue;
      archive["experiments"].push_back(
          experiment_summary(reader, experiments[at], filters, request.store_name()));
    }
    archive["trials"] = trials;
    archive["experiment_count"] = experiments.size();
    return archive;
  }));
}

}  // namespace

Routes routes_archive() { return {{"/page/archive", archive_reply}}; }

}  // namespace perfvault
