#include "importers/papi/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::papi {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::size_t longest_unescaped_name = 4096;  // PAPI itself keeps far fewer bytes

/// Whether a quoted name has escapes that no one types by chance, as "\t" in a Windows path is.
bool is_escaped(std::string_view quoted) {
  const auto has = [&](std::string_view escape) { return quoted.find(escape) != std::string_view::npos; };
  return (has(R"(\u)") || has(R"(\")")) && nlohmann::json::accept(quoted);
}

}  // namespace

bool Scanner::at_end() {
  const auto is_blank = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  while (position_ < text_.size() && is_blank(text_[position_])) ++position_;
  return position_ == text_.size();
}

bool Scanner::next_is(char sign) { return !at_end() && text_[position_] == sign; }

std::size_t Scanner::line() const {
  return 1 + static_cast<std::size_t>(std::ranges::count(text_.substr(0, position_), '\n'));
}

void Scanner::fail(std::string_view problem) const {
  if (position_ < text_.size()) throw Error(fmt::format("line {}: {}", line(), problem));
  throw Error(fmt::format("it is cut off at line {}; run the program again, or remove this file", line()));
}

bool Scanner::take(char sign) {
  if (!next_is(sign)) return false;
  ++position_;
  return true;
}

void Scanner::expect(char sign) {
  if (!take(sign)) fail(fmt::format("expected '{}', so this is not the JSON that PAPI writes", sign));
}

std::string_view Scanner::token(std::string& decoded) {
  const bool quoted = take('"');
  const std::size_t start = position_;
  if (!quoted) {
    position_ = std::min(text_.find_first_of(",:{}[]\" \t\r\n", start), text_.size());
    if (position_ == start) fail("expected a value");
    return text_.substr(start, position_ - start);
  }
  bool escaped = false;
  for (; position_ < text_.size() && text_[position_] != '"'; ++position_) {
    if (text_[position_] != '\\' || position_ + 1 == text_.size()) continue;
    escaped = true;
    ++position_;
  }
  const std::string_view text = text_.substr(start, position_ - start);
  limits::line_bytes.check(text.size());
  expect('"');
  if (!escaped) return text;
  const auto json = nlohmann::json::parse(text_.substr(start - 1, text.size() + 2), nullptr, false);
  if (!json.is_string()) return text;
  decoded = json.get<std::string>();
  return decoded;
}

std::string_view Scanner::key(std::string& decoded) {
  const std::string_view text = token(decoded);
  expect(':');
  return text;
}

std::string Scanner::scalar() {
  std::string decoded;
  return std::string(token(decoded));
}

double Scanner::number() {
  std::string decoded;
  const std::string_view text = token(decoded);
  const std::optional<double> value = parse_real(text);
  if (!value || !std::isfinite(*value)) fail(fmt::format("'{:.40}' is not a number", valid_utf8(text)));
  return *value;
}

void Scanner::skip_value() {
  std::size_t depth = 0;
  do {
    if (take('{') || take('[')) {
      ++depth;
    } else if (depth > 0 && (take('}') || take(']'))) {
      --depth;
    } else if (depth == 0 || !(take(',') || take(':'))) {
      scalar();
    }
  } while (depth > 0);
}

/// PAPI's own spacing tells where a name ends: at a quotation mark, `after` and a line break, with `next_key`
/// on the next line. A file that another program has rewritten is spaced otherwise, and is true JSON.
std::optional<std::string> Scanner::unescaped_name(std::string_view after, std::string_view next_key) {
  const std::string_view rest = text_.substr(position_, longest_unescaped_name);
  if (!rest.starts_with('"')) return std::nullopt;
  for (std::size_t end = rest.find('"', 1); end != std::string_view::npos; end = rest.find('"', end + 1)) {
    std::string_view tail = rest.substr(end + 1);
    if (!tail.starts_with(after)) continue;
    tail.remove_prefix(after.size());
    const std::size_t indent = std::min(tail.find_first_not_of(blanks), tail.size());
    if (tail.substr(0, indent).find('\n') == std::string_view::npos) continue;
    if (!tail.substr(indent).starts_with('"')) continue;
    if (!tail.substr(indent).starts_with(next_key) || is_escaped(rest.substr(0, end + 1))) break;
    position_ += end + 1;
    return std::string(rest.substr(1, end - 1));
  }
  return std::nullopt;
}

std::string Scanner::region_name() {
  std::optional<std::string> name = unescaped_name(",", R"("parent_region_id":")");
  return name ? std::move(*name) : scalar();
}

std::string Scanner::open_named_region() {
  expect('{');
  std::optional<std::string> name = at_end() ? std::nullopt : unescaped_name(":{", R"("region_count":")");
  if (!name) name = scalar();
  expect(':');
  return std::move(*name);
}

}  // namespace perfvault::papi
