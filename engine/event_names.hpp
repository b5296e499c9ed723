// Finding, matching and labelling regions by name.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "schema/model.hpp"

namespace perfvault {

/// Equal for the same function in any trial: its name and its file's base name, but no folder, line or
/// address. Several regions of one trial may share a key; add them up.
std::string match_key(const Event& region);

/// `match_key` for a series of trials. A throttled OpenMP timer has lost its source position, so it matches
/// the timer of its name in the other trials if there is just one that its own trial lacks.
class MatchKeys {
 public:
  /// Call it for each trial before `of` any of its regions. `region_of(item)` is a `const Event*`.
  template <class Items, class Projection>
  void add_trial(const Items& items, Projection region_of) {
    Constructs constructs;
    for (const auto& item : items) add_construct(*std::invoke(region_of, item), constructs);
    join_constructs(constructs);
  }
  std::string of(const Event& region) const;

 private:
  struct Construct {
    std::set<std::string> located;  // keys
    std::string throttled;          // the key of the one without a position
  };
  using Constructs = std::map<std::string, Construct>;  // by name

  static void add_construct(const Event& region, Constructs& constructs);
  void join_constructs(const Constructs& constructs);

  Constructs earlier_;
  std::map<std::string, std::string> aliases_;
  std::set<std::string> settled_;  // names
};

/// The regions that `typed` may name, best first: by full name; by function, short name or label; and by
/// those in another letter case. None of these lists is empty. Throws Error, with the nearest names, if all
/// would be.
std::vector<std::vector<const Event*>> readings_of_name(std::span<const Event* const> regions,
                                                        std::string_view typed);

/// The best of them.
std::vector<const Event*> regions_named(std::span<const Event* const> regions, std::string_view typed);

/// The one region of a trial that `typed` names. Throws Error that lists them if there are several.
EventIndex find_region(const std::vector<Event>& events, std::string_view typed);

/// Short names for people. Where two would be the same, they gain "(file.c:12)", or else become the full
/// names.
std::vector<std::string> region_labels(std::span<const Event* const> regions);

}  // namespace perfvault
