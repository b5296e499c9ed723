#include "engine/balance/region_costs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "engine/event_names.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_regions = 400;
constexpr double slightest_cost = 2e-4;  // of the run time, on the thread that has most

/// What an event's exclusive cost counts for.
struct Account {
  EventIndex region = no_event;
  EventIndex caller = no_event;  // of a library's function
  Activity activity = Activity::working;

  auto operator<=>(const Account&) const = default;
};

class CostReader {
 public:
  CostReader(Measure& measure, const ThreadActivities& activities)
      : measure_(measure),
        activities_(activities),
        events_(measure.trial().events()),
        kind_(kind_for_activities(measure.trial().info())) {
    open_accounts();
  }

  std::vector<RegionCost> read(double runtime) {
    kind_ == EventKind::path ? size_up_paths() : size_up_regions();
    std::vector<std::pair<double, Account>> ranked;
    for (const auto& [account, size] : sizes_) {
      if (!(size.most <= slightest_cost * runtime))
        ranked.emplace_back(std::isnan(size.most) ? 0 : -size.most, account);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), most_regions));
    for (const auto& entry : ranked) places_.emplace(entry.second, places_.size());
    if (measure_.trial().info().call_tree == CallTree::chains) find_callers_in_chains();

    std::vector<RegionCost> costs = describe();
    fill(costs);
    std::erase_if(costs, [](const RegionCost& cost) { return statistics(cost.by_thread).max == 0; });
    return costs;
  }

 private:
  struct Size {
    double most = 0;  // at least what any one thread has
    Traits traits = 0;
    std::map<EventIndex, double> by_caller;
  };

  bool is_users(EventIndex event) const {
    const EventClass& about = activities_.of(event);
    return about.activity == Activity::working && !about.has(trait::library | trait::thread_root);
  }

  Account account_of_frame(EventIndex path) const {
    const Event& event = events_[path];
    const EventClass& about = activities_.of(path);
    const Account own{event.region, no_event, about.activity};
    if (event.parent == no_event) return own;
    const Account& above = accounts_[event.parent];
    if (about.activity != Activity::working) {
      // The function that a worker lives in says less than the wait under it.
      const bool is_outer_loop =
          about.activity == Activity::idle && activities_.of(event.parent).has(trait::own_time);
      const bool is_state = about.activity == Activity::overhead && events_[event.region].activity;
      return above.activity == about.activity && !is_outer_loop && !is_state ? above : own;
    }
    const EventIndex user = users_[event.parent];
    if (!about.has(trait::library) || user == no_event) return own;
    if (above.caller != no_event) return above;
    return event.role == PathRole::inlined ? Account{user} : Account{event.region, user};
  }

  void open_accounts() {
    accounts_.resize(events_.size());
    users_.assign(events_.size(), no_event);
    for (EventIndex at = 0; at < events_.size(); ++at) {
      const Event& event = events_[at];
      if (event.parent != no_event) {
        accounts_[at] = accounts_[event.parent];
        users_[at] = users_[event.parent];
      }
      if (event.kind != EventKind::path) {
        accounts_[at] = {at, no_event, activities_.of(at).activity};
      } else if (event.is_frame() || event.parent == no_event) {
        accounts_[at] = account_of_frame(at);
        if (is_users(at)) users_[at] = event.region;
      }
    }
  }

  Account account_on(EventIndex event, ThreadIndex thread) const {
    const Activity activity = activities_.on(event, thread);
    if (activity == activities_.of(event).activity) return accounts_[event];
    return {events_[event].kind == EventKind::path ? events_[event].region : event, no_event, activity};
  }

  /// A root may be work on one thread and idle on another.
  std::vector<Account> accounts_of(EventIndex event) const {
    std::vector<Account> accounts{accounts_[event]};
    if (activities_.depends_on_thread(event))
      accounts.push_back(
          {kind_ == EventKind::path ? events_[event].region : event, no_event, Activity::idle});
    return accounts;
  }

  void add_size(EventIndex event, double most) {
    for (const Account& account : accounts_of(event)) {
      Size& size = sizes_[account];
      if (size.most == 0) size.traits = activities_.of(event).traits;
      size.most += most;
    }
  }

  void size_up_paths() {
    measure_.scan(EventKind::path, [&](EventIndex path, const Column& column) {
      const Statistics cost = statistics(column.exclusive);
      if (!(cost.max > 0)) return;
      add_size(path, cost.max);
      if (accounts_[path].activity != Activity::working)
        sizes_[accounts_[path]].by_caller[users_[path]] += cost.sum;
    });
  }

  /// From the statistics table, so that only the blocks of the larger ones are read.
  void size_up_regions() {
    std::unordered_map<std::int64_t, double> most;
    for (const RegionSummary& summary : measure_.regions())
      most.emplace(summary.region->id, summary.exclusive_statistics.max);
    for (EventIndex event = 0; event < events_.size(); ++event) {
      if (events_[event].kind == EventKind::region && most.contains(events_[event].id))
        add_size(event, most[events_[event].id]);
    }
  }

  void find_callers_in_chains() {
    std::vector<EventIndex> calls;
    for (EventIndex path = 0; path < events_.size(); ++path) {
      const Event& event = events_[path];
      if (event.is_frame() && !is_users(event.region) && places_.contains(accounts_[event.region]))
        calls.push_back(path);
    }
    const auto add = [&](EventIndex path, const Column& column) {
      const EventIndex parent = events_[path].parent;
      sizes_[accounts_[events_[path].region]].by_caller[parent == no_event ? no_event : users_[parent]] +=
          statistics(column.exclusive).sum;
    };
    measure_.scan(EventKind::path, add, &calls);
  }

  EventIndex main_caller(const Account& account) const {
    if (account.caller != no_event) return account.caller;
    const auto& by_caller = sizes_.at(account).by_caller;
    double sum = 0;
    for (const auto& entry : by_caller) sum += entry.second;
    for (const auto& [caller, cost] : by_caller) {
      if (cost > 0.8 * sum) return caller;
    }
    return no_event;
  }

  std::map<EventIndex, std::string> labels() const {
    std::set<EventIndex> named;
    for (const auto& entry : places_) named.insert({entry.first.region, main_caller(entry.first)});
    named.erase(no_event);
    std::vector<const Event*> regions;
    for (const EventIndex region : named) regions.push_back(&events_[region]);
    auto texts = region_labels(regions);
    std::map<EventIndex, std::string> by_region;
    for (const EventIndex region : named) by_region.emplace(region, std::move(texts[by_region.size()]));
    return by_region;
  }

  std::vector<RegionCost> describe() const {
    const auto label_of = labels();
    std::vector<RegionCost> costs(places_.size());
    for (const auto& [account, place] : places_) {
      const std::string& label = label_of.at(account.region);
      RegionCost& cost = costs[place] = {account.region, events_[account.region].name, label, label};
      cost.about = {account.activity, sizes_.at(account).traits};
      cost.by_thread.resize(measure_.trial().threads().size());
      const EventIndex caller = main_caller(account);
      if (caller == no_event || cost.about.has(trait::startup)) continue;
      cost.caller = label_of.at(caller);
      if (account.activity != Activity::working) continue;
      cost.name = events_[caller].name;
      cost.label = fmt::format("{} (called from {})", label, cost.caller);
    }
    return costs;
  }

  void fill(std::vector<RegionCost>& costs) {
    std::vector<EventIndex> wanted;
    for (EventIndex event = 0; event < events_.size(); ++event) {
      if (events_[event].kind == kind_ &&
          (places_.contains(accounts_[event]) || activities_.depends_on_thread(event)))
        wanted.push_back(event);
    }
    const auto add = [&](EventIndex event, const Column& column) {
      const bool varies = activities_.depends_on_thread(event);
      auto place = places_.find(accounts_[event]);
      for (std::size_t cell = 0; cell < column.size(); ++cell) {
        if (varies) place = places_.find(account_on(event, column.threads[cell]));
        if (column.exclusive[cell] > 0 && place != places_.end())
          costs[place->second].by_thread.at(column.threads[cell]) += column.exclusive[cell];
      }
    };
    measure_.scan(kind_, add, &wanted);
  }

  Measure& measure_;
  const ThreadActivities& activities_;
  const std::vector<Event>& events_;
  EventKind kind_;
  std::vector<Account> accounts_;  // by event
  std::vector<EventIndex> users_;  // by path: the region of the innermost frame that is the user's code
  std::map<Account, Size> sizes_;
  std::map<Account, std::size_t> places_;  // in the result
};

}  // namespace

std::vector<RegionCost> region_costs(Measure& measure, const ThreadActivities& activities, double runtime) {
  return CostReader(measure, activities).read(runtime);
}

}  // namespace perfvault
