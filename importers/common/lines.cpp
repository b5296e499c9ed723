#include "importers/common/lines.hpp"

#include <fmt/core.h>

#include "importers/common/input.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault {
namespace {

/// Visits what stood before a line feed: one line, unless carriage returns alone end the lines.
template <class Visit>
void split_at_returns(std::string_view text, const Visit& visit) {
  while (text.ends_with('\r')) text.remove_suffix(1);
  for (std::size_t end = 0; (end = text.find('\r')) != std::string_view::npos; text.remove_prefix(end + 1))
    visit(text.substr(0, end));
  visit(text);
}

}  // namespace

LinesRead for_each_line(const std::string& path, Progress* progress,
                        const std::function<void(std::string_view, std::size_t)>& visit) {
  std::size_t number = 0;
  const auto take_one = [&](std::string_view line) {
    if (++number == 1) line = without_byte_order_mark(line);
    try {
      visit(line, number);
    } catch (const Error& error) {
      throw Error(fmt::format("line {}: {}", number, error.what()));
    }
  };
  const auto take = [&](std::string_view text) { split_at_returns(text, take_one); };
  InputStream stream(path, progress);
  std::string begun;
  for (std::string_view piece; !(piece = stream.next()).empty();) {
    for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos;) {
      take(begun.empty() ? piece.substr(0, end) : std::string_view(begun.append(piece.substr(0, end))));
      begun.clear();
      piece.remove_prefix(end + 1);
    }
    limits::line_bytes.check(begun.append(piece).size());
  }
  if (stream.cut_off()) throw Error(fmt::format("it is cut off after line {}; copy it again", number));
  if (!begun.empty()) take(begun);
  return {stream.hash(), !begun.empty() && !begun.ends_with('\r')};
}

std::vector<std::string_view> lines_of_prefix(std::string_view prefix) {
  constexpr std::size_t surely_whole = 60'000;
  if (const std::size_t end = prefix.find_last_of("\r\n"); prefix.size() > surely_whole)
    prefix = prefix.substr(0, end);
  prefix = without_byte_order_mark(prefix);
  std::vector<std::string_view> lines;
  while (!prefix.empty()) {
    const std::string_view line = prefix.substr(0, prefix.find('\n'));
    split_at_returns(line, [&](std::string_view part) { lines.push_back(part); });
    prefix.remove_prefix(std::min(prefix.size(), line.size() + 1));
  }
  return lines;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 60;
  text = trim(text);
  return fmt::format("'{}{}'", valid_utf8(text.substr(0, most)), text.size() > most ? "..." : "");
}

}  // namespace perfvault
