#include "importers/caliper/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "importers/common/lines.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::caliper {
namespace {

constexpr Limit joined_depth{256, "regions in a record's second chain of regions"};

std::int32_t rank_or_thread(const Attribute& attribute, std::string_view text) {
  const double number = number_in(text);
  if (!(number >= -1 && number < static_cast<double>(limits::threads.most)) || number != std::floor(number))
    throw Error(fmt::format("{} is {}, which is not a valid number for it", attribute.name, excerpt(text)));
  return static_cast<std::int32_t>(number);
}

}  // namespace

AttributeIndex Records::define(Attribute attribute) {
  limits::metrics.check(series_.size() + 1);
  interpret(attribute);
  series_.push_back({.attribute = std::move(attribute)});
  return static_cast<AttributeIndex>(series_.size() - 1);
}

NameIndex Records::intern(std::string_view name) {
  const auto [entry, is_new] = name_indexes_.try_emplace(std::string(name.empty() ? "<unnamed>" : name),
                                                         static_cast<NameIndex>(names_.size()));
  if (is_new) names_.push_back(&entry->first);
  return entry->second;
}

PathIndex Records::child(PathIndex parent, std::string_view name) { return child(parent, intern(name)); }

PathIndex Records::child(PathIndex parent, NameIndex name) {
  limits::events.check(paths_.size());
  const auto [entry, is_new] =
      path_indexes_.try_emplace(std::uint64_t{parent} << 32 | name, static_cast<PathIndex>(paths_.size()));
  if (is_new) paths_.push_back({parent, name});
  return entry->second;
}

PathIndex Records::joined(PathIndex outer, PathIndex inner) {
  if (outer == no_path) return inner;
  std::vector<NameIndex> names;
  for (; inner != no_path; inner = paths_[inner].parent) {
    names.push_back(paths_[inner].name);
    joined_depth.check(names.size());
  }
  for (; !names.empty(); names.pop_back()) outer = child(outer, names.back());
  return outer;
}

void Records::extend(Context& context, AttributeIndex index, std::string_view text) {
  const Attribute& own = attribute(index);
  if (own.role == Role::path) context.path = child(context.path, text);
  if (own.role == Role::stack) context.stack = child(context.stack, text);
  if (own.role == Role::rank) context.rank = rank_or_thread(own, text);
  if (own.role == Role::thread) context.thread = rank_or_thread(own, text);
  if (own.role == Role::kernel) context.kernel = intern(text);
  if (own.role == Role::gpu_activity) context.gpu_activity = intern(fmt::format("<GPU {}>", text));
  if (own.role == Role::channel) context.is_time_series = text != "regionprofile";
}

void Records::extend(Context& context, const Context& inner) {
  context.path = joined(context.path, inner.path);
  context.stack = joined(context.stack, inner.stack);
  if (inner.rank >= 0) context.rank = inner.rank;
  if (inner.thread >= 0) context.thread = inner.thread;
  if (inner.kernel != no_name) context.kernel = inner.kernel;
  if (inner.gpu_activity != no_name) context.gpu_activity = inner.gpu_activity;
  context.is_time_series = context.is_time_series || inner.is_time_series;
}

std::optional<Place> Records::place_of(const Context& context) {
  if (context.is_time_series) {
    ++left_out_;
    return std::nullopt;
  }
  return Place{.path = context.stack != no_path ? context.stack : context.path,
               .rank = context.rank,
               .thread = std::max(context.thread, 0),
               .gpu_work = context.kernel != no_name ? context.kernel : context.gpu_activity};
}

void Records::add(const Place& place, AttributeIndex attribute, double value) {
  Series& series = series_[attribute];
  series.is_used = true;
  if (!series.attribute.is_measured()) return;
  series.has_fractions = series.has_fractions || value != std::floor(value);
  Tally& tally = series.tallies[place];
  tally.sum += value;
  if (tally.records++ == 0) threads_.emplace(place.rank, place.thread);
}

}  // namespace perfvault::caliper
