#include "engine/upkeep/rescue.hpp"

#include <fmt/core.h>

#include "engine/upkeep/check.hpp"
#include "schema/base/text.hpp"
#include "schema/store/stored_rows.hpp"

namespace perfvault {

std::optional<PackedTrial> read_despite_damaged_names(StoreReader& store, TrialId id) {
  ReadOptions lenient = store.options();
  lenient.accept_damaged_names = true;
  StoreReader reader(store.connection(), lenient);
  const auto info = reader.trial(id);
  if (!info || check_trial(reader, *info)) return std::nullopt;

  PackedTrial packed = read_packed(reader, *info);
  std::vector<std::string> names;  // format 1 cannot tell which
  std::vector<Event>& events = packed.trial.events;
  for (EventIndex index = 0; index < events.size(); ++index) {
    Event& event = events[index];
    for (auto* text : {&event.name, &event.function, &event.short_name, &event.file, &event.module})
      make_valid_utf8(*text);
    if (!reader.rows().event(event.id).is_sound) names.push_back("'" + path_name(events, index) + "'");
  }
  constexpr std::size_t most_named = 5;
  if (names.size() > most_named) {
    names[most_named] = fmt::format("{} more", names.size() - most_named);
    names.resize(most_named + 1);
  }
  packed.trial.notes.push_back(
      {Severity::warning,
       fmt::format(
           "It was rescued from a damaged store. Its values are sound, but the name, source position or "
           "activity may be wrong for {}.",
           names.empty() ? "any of its regions" : join(names, ", "))});
  return packed;
}

}  // namespace perfvault
