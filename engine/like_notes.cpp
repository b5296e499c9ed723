#include "engine/like_notes.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Counts and names differ from run to run, so only the first letters tell what a note is about.
std::string opening_letters(std::string_view text, std::size_t count) {
  std::string letters;
  for (std::size_t at = 0; at < text.size() && letters.size() < count; ++at) {
    if (std::isalpha(static_cast<unsigned char>(text[at])) != 0) letters += text[at];
  }
  return letters;
}

}  // namespace

void merge_like_notes(std::vector<std::string>& notes) {
  struct Like {
    std::vector<std::size_t> positions;
    std::vector<std::int64_t> trials;
  };
  std::map<std::string, Like> by_opening;
  for (std::size_t at = 0; at < notes.size(); ++at) {
    const std::string_view note = notes[at];
    const std::size_t id = note.find(" (@"), end = note.find("): ", id);
    const auto trial =
        end == std::string::npos ? std::nullopt : parse_integer(note.substr(id + 3, end - id - 3));
    if (!trial) continue;
    Like& like = by_opening[opening_letters(note, 7) + opening_letters(note.substr(end), 12)];
    like.positions.push_back(at);
    like.trials.push_back(*trial);
  }
  for (auto& entry : by_opening) {
    auto& [positions, trials] = entry.second;
    // Two notes of one trial say different things.
    std::vector<std::int64_t> all = trials;
    std::ranges::sort(all);
    if (all.size() < 3 || std::ranges::adjacent_find(all) != all.end()) continue;
    std::erase(all, trials.back());
    notes[positions.back()] += " The same holds for the trials with the ids " + ranges(all) + ".";
    positions.pop_back();
    for (const std::size_t position : positions) notes[position].clear();
  }
  std::erase(notes, std::string());
}

}  // namespace perfvault
