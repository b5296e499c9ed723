#include "schema/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

template <std::size_t count>
using Words = std::array<std::string_view, count>;

constexpr Words<3> words(ThreadKind) { return {"cpu", "gpu", "worker"}; }
constexpr Words<3> words(ThreadRole) { return {"processor", "helper", "gpu_stream"}; }
constexpr Words<4> words(Activity) { return {"working", "communication", "idle", "overhead"}; }
constexpr Words<3> words(EventKind) { return {"region", "path", "overlay"}; }
constexpr Words<4> words(PathRole) { return {"frame", "inlined", "loop", "line"}; }
constexpr Words<4> words(CallTree) { return {"none", "complete", "chains", "phases"}; }
constexpr Words<4> words(Clock) { return {"none", "other", "cpu", "wall"}; }
constexpr Words<2> words(Severity) { return {"info", "warning"}; }

}  // namespace

template <class Enum>
Enum from_word(std::string_view text) {
  constexpr auto known = words(Enum{});
  const auto found = std::find(known.begin(), known.end(), text);
  if (found == known.end()) throw Error(fmt::format("the store holds the unknown word '{}'", text));
  return static_cast<Enum>(found - known.begin());
}

#define PERFVAULT_WORDS(Enum)                                                                 \
  std::string_view word(Enum value) { return words(value)[static_cast<std::size_t>(value)]; } \
  template Enum from_word<Enum>(std::string_view);
PERFVAULT_WORDS(ThreadKind)
PERFVAULT_WORDS(ThreadRole)
PERFVAULT_WORDS(Activity)
PERFVAULT_WORDS(EventKind)
PERFVAULT_WORDS(PathRole)
PERFVAULT_WORDS(CallTree)
PERFVAULT_WORDS(Clock)
PERFVAULT_WORDS(Severity)
#undef PERFVAULT_WORDS

std::string path_name(const std::vector<Event>& events, EventIndex index) {
  std::vector<std::string> names;
  for (; index != no_event; index = events[index].parent) names.push_back(named(events, index).name);
  std::reverse(names.begin(), names.end());
  return join(names, " => ");
}

}  // namespace perfvault
