#include "importers/path_tags.hpp"

#include <glib.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "importers/common/unpack.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using TagMap = std::map<std::string, std::string>;

bool is_letter(std::string_view text, std::size_t at) {
  return at < text.size() && g_ascii_isalpha(text[at]);
}
bool is_digit(std::string_view text, std::size_t at) { return at < text.size() && g_ascii_isdigit(text[at]); }
bool is_one_of(std::string_view text, std::size_t at, std::string_view these) {
  return at < text.size() && these.find(text[at]) != std::string_view::npos;
}

/// At a ',' or '.' that a letter follows, so that "1.5" stays whole.
std::vector<std::string_view> parts_of_name(std::string_view name) {
  std::vector<std::string_view> parts;
  std::size_t first = 0;
  for (std::size_t at = 0; at <= name.size(); ++at) {
    if (at < name.size() && !(is_one_of(name, at, ".,") && is_letter(name, at + 1))) continue;
    parts.push_back(name.substr(first, at - first));
    first = at + 1;
  }
  return parts;
}

/// "compiler=gcc-13", "size=30_num_threads=4".
void read_assignments(std::string_view part, TagMap& tags) {
  for (std::size_t equals = part.find('='); equals != std::string_view::npos; equals = part.find('=')) {
    const std::string_view key = trim(part.substr(0, equals));
    part.remove_prefix(equals + 1);
    const std::size_t next_equals = part.find('=');
    std::size_t end = part.size();
    if (next_equals != std::string_view::npos) {
      end = part.substr(0, next_equals).find_first_of("_ ");
      if (end == std::string_view::npos) end = part.rfind('-', next_equals);
      if (end == std::string_view::npos) return;
    }
    if (!key.empty()) tags[valid_utf8(key)] = valid_utf8(trim(part.substr(0, end)));
    part.remove_prefix(std::min(end + 1, part.size()));
  }
}

/// The end of "27", "1.5", "13.2.0", "1e6" or "64k".
std::size_t end_of_number(std::string_view text, std::size_t at) {
  while (is_digit(text, at) || (is_one_of(text, at, ".,") && is_digit(text, at + 1))) ++at;
  if (is_one_of(text, at, "e")) {
    const std::size_t exponent = at + (is_one_of(text, at + 1, "+-") ? 2 : 1);
    if (is_digit(text, exponent)) return end_of_number(text, exponent);
  }
  return is_one_of(text, at, "kKMG") && !is_digit(text, at + 1) && !is_letter(text, at + 1) ? at + 1 : at;
}

/// So that --tag p=8 finds "p008".
std::string plain_number(std::string_view text) {
  while (text.starts_with('0') && is_digit(text, 1)) text.remove_prefix(1);
  std::string number(text);
  std::ranges::replace(number, ',', '.');
  return number;
}

/// "p27", "ranks-4", "run_p27_n3". With `may_run_together` also "x1y2z3", which elsewhere could be a commit.
void read_numbered_words(std::string_view part, bool may_run_together, TagMap& tags) {
  for (std::size_t at = 0; at < part.size();) {
    TagMap found;
    while (is_letter(part, at) && (found.empty() || may_run_together)) {
      const std::size_t first = at;
      while (is_letter(part, at)) ++at;
      const std::size_t digits = at + (is_one_of(part, at, "-_") ? 1 : 0);
      if (!is_digit(part, digits)) {
        found.clear();
        break;
      }
      const std::string key(part.substr(first, at - first));
      at = end_of_number(part, digits);
      found[key] = plain_number(part.substr(digits, at - digits));
    }
    // More digits after it make it a date or a job's id.
    const bool ends_here = at == part.size() || (is_one_of(part, at, "-_ ") && !is_digit(part, at + 1));
    if (ends_here) {
      for (auto& [key, value] : found) tags[key] = std::move(value);
    }
    at = std::min(part.find_first_of("-_ ", at), part.size()) + 1;
  }
}

}  // namespace

TagMap tags_in_path(const std::string& path) {
  TagMap tags;
  for (const std::filesystem::path& name : std::filesystem::path(path)) {
    bool follows_a_prefix = false;
    for (const std::string_view part : parts_of_name(without_archive_suffix(name.native()))) {
      if (part.find('=') != std::string_view::npos) {
        read_assignments(part, tags);
      } else {
        read_numbered_words(part, follows_a_prefix, tags);
      }
      follows_a_prefix = true;
    }
  }
  return tags;
}

}  // namespace perfvault
