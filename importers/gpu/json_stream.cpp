// simdjson wants a whole document in memory. So this file finds where values end, and hands it batches.
#include "importers/gpu/json_stream.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::gpu {
namespace {

namespace json = simdjson::ondemand;

constexpr std::size_t batch_bytes = 128U << 10;  // with its index, it stays in a core's cache
constexpr Limit record_bytes{1U << 26, "bytes in one JSON record"};

bool is_json_blank(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

std::string_view without_final_blanks(std::string_view text) {
  while (!text.empty() && is_json_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Tools that save JSON again may write the id 7 as 7.0.
std::string_view plain_number(std::string_view token) {
  token = without_final_blanks(token);
  return token.ends_with(".0") ? token.substr(0, token.size() - 2) : token;
}

}  // namespace

struct JsonStream::Parser {
  /// Makes room for a value that starts at this byte of the file.
  std::string* next_value(std::uint64_t offset) {
    batch += offsets.empty() ? '[' : ',';
    offsets.push_back(offset);
    return &batch;
  }

  void flush(JsonReach reach, const Visit& visit) {
    if (offsets.empty()) return;
    batch += ']';
    std::size_t index = 0;
    const auto place = [&] { return offsets[std::min(index, offsets.size() - 1)]; };
    try {
      json::document document = open();
      for (json::value value : document.get_array()) {
        record.fields.clear();
        flatten(value, {}, {}, reach);
        visit(record);
        ++index;
      }
    } catch (const simdjson::simdjson_error&) {
      throw Error(
          fmt::format("the record at byte {} is not valid JSON; write or copy the file again", place()));
    } catch (const Error& error) {
      throw Error(fmt::format("the record at byte {}: {}", place(), error.what()));
    }
    batch.clear();
    offsets.clear();
  }

  json::document open() {
    const auto iterate = [&] {
      const std::size_t size = batch.size();
      batch.append(simdjson::SIMDJSON_PADDING, ' ');
      return parser.iterate(batch.data(), size, batch.size());
    };
    auto document = iterate();
    if (document.error() != simdjson::UTF8_ERROR && document.error() != simdjson::UNESCAPED_CHARS)
      return std::move(document).value();
    // Profilers copy a program's names into their JSON unchecked.
    std::ranges::replace_if(
        batch, [](char letter) { return letter > 0 && letter < ' '; }, ' ');
    make_valid_utf8(batch);
    return iterate().value();
  }

  // NOLINTNEXTLINE(misc-no-recursion): `reach` bounds it
  void flatten(json::value value, std::string_view parent, std::string_view key, JsonReach reach) {
    const JsonReach further{reach.levels - 1, reach.arrays};
    switch (value.type().value()) {
      case json::json_type::object:
        if (reach.levels == 0) break;
        for (json::field field : value.get_object()) {
          const std::string_view name = field.unescaped_key();
          flatten(field.value(), key, name, further);
        }
        break;
      case json::json_type::array:
        if (reach.levels == 0 || !reach.arrays) break;
        for (json::value element : value.get_array()) flatten(element, parent, key, further);
        break;
      case json::json_type::string:
        record.fields.push_back({parent, key, value.get_string().value()});
        break;
      case json::json_type::number:
        record.fields.push_back({parent, key, plain_number(value.raw_json_token())});
        break;
      default:
        break;
    }
  }

  json::parser parser;
  std::string batch;
  std::vector<std::uint64_t> offsets;
  JsonRecord record;
};

std::optional<std::int64_t> JsonRecord::integer(std::string_view parent, std::string_view key) const {
  const std::string_view digits = text(parent, key);
  return digits.empty() ? std::nullopt : parse_integer(digits);
}

JsonStream::JsonStream(const std::string& path, Progress* progress)
    : input_(path, progress), parser_(std::make_unique<Parser>()) {
  refill();
  at_ = piece_.size() - without_byte_order_mark(piece_).size();
}

JsonStream::~JsonStream() = default;

bool JsonStream::refill() {
  bytes_before_ += piece_.size();
  at_ = 0;
  piece_ = input_.next();
  if (piece_.empty() && input_.cut_off()) throw Error("its zipped data is cut off; copy it again");
  return !piece_.empty();
}

std::optional<char> JsonStream::peek() {
  do {
    while (at_ < piece_.size() && is_json_blank(piece_[at_])) ++at_;
    if (at_ < piece_.size()) return piece_[at_];
  } while (!piece_.empty() && refill());
  return std::nullopt;
}

void JsonStream::fail(std::string_view expected) {
  if (!peek()) {
    throw Error(fmt::format(
        "its JSON is cut off at byte {}; copy it again, or let the profiler finish writing", bytes_before_));
  }
  throw Error(
      fmt::format("byte {}: {} was expected; write or copy the file again", bytes_before_ + at_, expected));
}

bool JsonStream::take(char wanted) {
  if (peek() != wanted) return false;
  ++at_;
  return true;
}

void JsonStream::expect(char wanted) {
  if (!take(wanted)) fail(fmt::format("'{}'", wanted));
}

void JsonStream::scan(std::string* copy) {
  const char first = peek().value_or(',');
  if (std::string_view(",:]}").find(first) != std::string_view::npos) fail("a value");
  const bool is_bare = first != '{' && first != '[' && first != '"';
  std::size_t depth = 0;
  bool in_string = false, is_escaped = false, has_ended = false;
  while (true) {
    const char* const from = piece_.c_str() + at_;
    const char* const end = piece_.c_str() + piece_.size();
    const char* next = from;
    while (!has_ended && next < end) {
      if (is_escaped) {
        is_escaped = false;
        ++next;
        continue;
      }
      next += std::strcspn(next, in_string ? "\"\\" : is_bare ? ",]} \n\r\t" : "\"{}[]");
      if (next == end) break;
      if (is_bare && *next != '\0') {
        has_ended = true;
        break;
      }
      const char letter = *next++;
      if (letter == '\0') {
        throw Error(fmt::format("byte {} is zero, which JSON never has; write or copy the file again",
                                bytes_before_ + static_cast<std::size_t>(next - 1 - piece_.c_str())));
      }
      if (letter == '"') in_string = !in_string;
      if (letter == '{' || letter == '[') ++depth;
      if (letter == '}' || letter == ']') --depth;
      is_escaped = letter == '\\';
      has_ended = depth == 0 && !in_string;
    }
    at_ += static_cast<std::size_t>(next - from);
    if (copy != nullptr) record_bytes.check(copy->append(from, next).size());
    if (has_ended) return;
    if (!refill()) fail("more");
  }
}

void JsonStream::skip() { scan(nullptr); }

void JsonStream::read_object(const std::function<void(const std::string&)>& member) {
  expect('{');
  while (!take('}')) {
    if (peek() != '"') fail("a key");
    std::string key;
    scan(&key);
    expect(':');
    member(key.substr(1, key.size() - 2));
    if (!take(',')) return expect('}');
  }
}

void JsonStream::read_array(const std::function<void()>& element) {
  expect('[');
  while (!take(']')) {
    element();
    if (!take(',')) return expect(']');
  }
}

void JsonStream::read_record(JsonReach reach, const Visit& visit) {
  peek();
  scan(parser_->next_value(bytes_before_ + at_));
  parser_->flush(reach, visit);
}

std::string JsonStream::read_scalar() {
  std::string text;
  read_record({.levels = 0}, [&](const JsonRecord& record) { text = record.text({}); });
  return text;
}

bool JsonStream::read_records(JsonReach reach, const Visit& visit, bool may_stay_open) {
  expect('[');
  while (peek().value_or(']') != ']') {
    scan(parser_->next_value(bytes_before_ + at_));
    if (parser_->batch.size() >= batch_bytes) parser_->flush(reach, visit);
    if (!take(',')) break;
  }
  parser_->flush(reach, visit);
  if (may_stay_open && !peek()) return true;
  if (!take(']')) fail("',' or ']'");
  return false;
}

std::string JsonStream::finish() {
  if (peek()) {
    throw Error(fmt::format("more follows the trace's end at byte {}; keep each trace in a file of its own",
                            bytes_before_ + at_));
  }
  return input_.hash();
}

std::string_view value_in_prefix(std::string_view prefix, std::string_view key) {
  const std::size_t found = prefix.find(fmt::format("\"{}\"", key));
  if (found == std::string_view::npos) return {};
  prefix.remove_prefix(std::min(prefix.find_first_not_of(": \n\r\t", found + key.size() + 2), prefix.size()));
  if (prefix.starts_with('"')) return prefix.substr(1, prefix.find('"', 1) - 1);
  return plain_number(prefix.substr(0, prefix.find_first_of(",}]")));
}

}  // namespace perfvault::gpu
