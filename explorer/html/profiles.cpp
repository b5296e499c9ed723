#include "explorer/html/profiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "explorer/server/failure.hpp"
#include "explorer/server/result_json.hpp"
#include "explorer/server/route.hpp"
#include "reports/report/sections.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

// These keep the file small enough to mail, and quick to write.
constexpr std::size_t most_table_regions = 2000;
constexpr std::size_t least_detailed_regions = 10, most_detailed_regions = 100;
constexpr std::size_t most_events_read = 500'000;
constexpr std::size_t most_thread_rows = 10'000;

// The keys that explorer/web/src/profile reads.
constexpr const char* context_keys =
    "node,depth,event_id,event,label,role,file,line,activity,estimated,inclusive,inclusive_share,exclusive,"
    "exclusive_share,calls,spread";
constexpr const char* thread_keys = "cost,thread,rank,exclusive,inclusive,from_mean";
constexpr const char* neighbour_keys = "relation,event,label,inclusive,share,exclusive";

class ProfileWriter {
 public:
  ProfileWriter(StoreReader& reader, const TrialInfo& trial, const AnalysisOptions& options)
      : reader_(reader), trial_(trial), options_(options) {}

  std::string json() const {
    TrialView trial(reader_, trial_);
    const std::vector<Event>& events = trial.events();
    const auto regions =
        static_cast<std::size_t>(std::ranges::count(events, EventKind::region, &Event::kind));
    // In a window of a trace, each answer reads that window again.
    const bool has_window = options_.focus.from_s || options_.focus.to_s;
    const std::size_t detailed = std::clamp(has_window ? 0 : most_events_read / (events.size() + 1),
                                            least_detailed_regions, most_detailed_regions);
    return fmt::format(
        R"({{"id":{},"name":{},"scope":{},"top":{},"tree":{},"bottom_up":{},"regions":[{}]}})",
        number(trial_.id), json_text(report_name(trial_)), json_text(scope(regions)),
        answer("top", {{"limit", std::to_string(regions > most_table_regions ? most_table_regions : 0)},
                       {"_people"},
                       {"_keys", "event,label"}}),
        answer("tree", {{"threshold", "0.05"}, {"_keys", context_keys}}),
        answer("tree", {{"bottom_up"}, {"threshold", "0.1"}, {"_keys", context_keys}}),
        join(details(costliest(trial, detailed)), ","));
  }

 private:
  std::string scope(std::size_t regions) const {
    std::vector<std::string> parts;
    if (!options_.metric.empty()) parts.push_back("metric " + options_.metric);
    if (!options_.focus.empty()) parts.push_back(options_.focus.phrase());
    if (regions > most_table_regions)
      parts.push_back(
          fmt::format("the table has the first {} of {}", most_table_regions, counted(regions, "region")));
    return join(parts, "; ");
  }

  /// The server's reply, or its reason why there is none.
  std::string answer(const char* analysis, std::vector<NamedValue> arguments) const {
    arguments.insert(arguments.begin(), {"trials", fmt::format("@{}", number(trial_.id))});
    try {
      return analysis_json(reader_, in_scope({analysis, std::move(arguments)}, options_));
    } catch (const NotAvailable&) {
      return error_json(std::current_exception());
    }
  }

  /// By turns, of the exclusive and of the inclusive cost.
  std::vector<std::string> costliest(TrialView& trial, std::size_t count) const {
    std::vector<std::string> names;
    try {
      const std::array profiles{top(trial, {options_, TopOrder::usual, count}),
                                top(trial, {options_, TopOrder::inclusive, count})};
      for (std::size_t row = 0; row < count; ++row) {
        for (const Top& profile : profiles) {
          if (row < profile.rows.size() && std::ranges::count(names, profile.rows[row].region.name) == 0)
            names.push_back(profile.rows[row].region.name);
        }
      }
    } catch (const NotAvailable&) {
      return {};  // the answer for `top` gives the reason
    }
    names.resize(std::min(names.size(), count));
    return names;
  }

  std::vector<std::string> details(const std::vector<std::string>& regions) const {
    const auto threads = static_cast<std::size_t>(trial_.threads.value_or(1));
    std::vector<std::string> items;
    for (const std::string& region : regions) {
      std::string item = fmt::format(R"({{"event":{},"calls":{})", json_text(region),
                                     answer("calls", {{"event", region}, {"_keys", neighbour_keys}}));
      if (items.size() * threads < most_thread_rows)
        item += R"(,"threads":)" + answer("threads", {{"event", region}, {"_keys", thread_keys}});
      items.push_back(item + "}");
    }
    return items;
  }

  StoreReader& reader_;
  const TrialInfo& trial_;
  const AnalysisOptions& options_;
};

}  // namespace

std::string profiles_json(StoreReader& reader, const ReportResults& results) {
  std::vector<std::string> profiles;
  if (results.sections.has(Section::top) || results.sections.has(Section::tree)) {
    for (const FeaturedTrial& featured : results.featured) {
      if (featured.top) profiles.push_back(ProfileWriter(reader, featured.trial, results.options).json());
    }
  }
  return "[" + join(profiles, ",") + "]";
}

}  // namespace perfvault
