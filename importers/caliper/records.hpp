// A file's records, added up as they are read. Only its end tells what kind of profile they make.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "importers/caliper/attribute.hpp"
#include "importers/importer.hpp"

namespace perfvault::caliper {

using AttributeIndex = std::uint32_t;
using PathIndex = std::uint32_t;
using NameIndex = std::uint32_t;
inline constexpr PathIndex no_path = 0;
inline constexpr NameIndex no_name = 0;

/// What some attributes and their values say of where a record was measured.
struct Context {
  PathIndex path = no_path;
  PathIndex stack = no_path;
  std::int32_t rank = -1;
  std::int32_t thread = -1;
  NameIndex kernel = no_name;
  NameIndex gpu_activity = no_name;
  bool is_time_series = false;  // Spot's, which repeats the time of its profile
};

struct Place {
  PathIndex path = no_path;
  std::int32_t rank = -1;
  std::int32_t thread = 0;
  NameIndex gpu_work = no_name;  // a kernel, or another activity, that the path launched

  auto operator<=>(const Place&) const = default;
};

struct Tally {
  double sum = 0;
  std::size_t records = 0;
};

struct Series {
  Attribute attribute;
  std::map<Place, Tally> tallies;
  bool is_used = false;
  bool has_fractions = false;
};

struct PathStep {
  PathIndex parent = no_path;  // comes before its children
  NameIndex name = no_name;
};

class Records {
 public:
  AttributeIndex define(Attribute attribute);
  PathIndex child(PathIndex parent, std::string_view name);
  /// Takes in one more attribute's value, unless that is a measurement.
  void extend(Context& context, AttributeIndex attribute, std::string_view text);
  void extend(Context& context, const Context& inner);

  /// Nothing for a record that is left out.
  std::optional<Place> place_of(const Context& context);
  void add(const Place& place, AttributeIndex attribute, double value);

  const Attribute& attribute(AttributeIndex index) const { return series_[index].attribute; }
  const std::vector<Series>& series() const { return series_; }
  const std::vector<PathStep>& paths() const { return paths_; }
  const std::string& name(NameIndex index) const { return *names_[index]; }
  /// Each rank with each of its threads. The rank is -1 where a record names none.
  const std::set<std::pair<std::int32_t, std::int32_t>>& threads() const { return threads_; }
  std::size_t left_out() const { return left_out_; }

  std::map<std::string, std::string> globals;

 private:
  NameIndex intern(std::string_view name);
  PathIndex child(PathIndex parent, NameIndex name);
  PathIndex joined(PathIndex outer, PathIndex inner);

  std::vector<Series> series_;
  std::vector<PathStep> paths_{PathStep{}};
  std::unordered_map<std::uint64_t, PathIndex> path_indexes_;
  std::unordered_map<std::string, NameIndex> name_indexes_;
  std::vector<const std::string*> names_{nullptr};
  std::set<std::pair<std::int32_t, std::int32_t>> threads_;
  std::size_t left_out_ = 0;
};

/// Fills a trial that has its format and its hash. Throws Error if nothing was measured.
void fill_trial(Trial& trial, const Records& records, const ImportOptions& options);

}  // namespace perfvault::caliper
