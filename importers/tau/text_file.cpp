#include "importers/tau/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "importers/common/input.hpp"
#include "importers/tau/fields.hpp"
#include "importers/tau/xml_fragments.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::tau {
namespace {

constexpr std::string_view timers_heading = "templated_functions";
constexpr Limit group_lists{1000, "different groups for one timer"};

struct Heading {
  std::uint64_t count = 0;
  std::string_view rest;
};

/// "8 templated_functions_MULTI_TIME", "0 aggregates" or "29 userevents".
std::optional<Heading> parse_heading(std::string_view line, std::string_view word) {
  const std::size_t blank = std::min(line.find_first_of(" \t"), line.size());
  const auto count = parse_integer(line.substr(0, blank));
  const std::string_view rest = trim(line.substr(blank));
  if (!count || *count < 0 || !rest.starts_with(word)) return std::nullopt;
  return Heading{static_cast<std::uint64_t>(*count), rest.substr(word.size())};
}

/// Whether `text` is how a profile ends, from any byte on. That stays where a shorter one is written over it.
bool is_old_tail(std::string_view text) {
  // Part of one line may be a heading that was cut off.
  if (text.find('\n', text.find_first_not_of("\r\n")) == std::string_view::npos) return false;
  if (text.find(timers_heading) != std::string_view::npos) return false;
  text = trim(text);
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    text = trim(text.substr(end));
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.starts_with('"') && !line.starts_with('#') && !parse_heading(line, "aggregates") &&
        !parse_heading(line, "userevents")) {
      return false;
    }
  }
  return std::string_view("0 aggregates").ends_with(text) || (text.back() >= '0' && text.back() <= '9');
}

class MetadataItems : public XmlHandler {
 public:
  explicit MetadataItems(std::vector<Metadata>& items) : items_(items) {}

  void start(std::string_view /*element*/, XmlAttributes /*attributes*/) override { text_.clear(); }
  void text(std::string_view part) override { text_ += part; }
  void end(std::string_view element) override {
    if (element == "name") item_.key = text_;
    if (element == "value") item_.value = text_;
    if (element == "attribute") items_.push_back(std::exchange(item_, {}));
  }

 private:
  std::vector<Metadata>& items_;
  Metadata item_;
  std::string text_;
};

class TextFileParser {
 public:
  TextFileParser(std::string_view bytes, TimerTable& timers)
      : rest_(without_byte_order_mark(bytes)), timers_(timers) {}

  TextFile parse() {
    if (trim(rest_).empty()) throw Error("is empty");
    const Heading heading = read_heading(timers_heading, "a count and 'templated_functions'");
    constexpr std::string_view metric_mark = "_MULTI_";
    file_.metric = heading.rest.starts_with(metric_mark) ? heading.rest.substr(metric_mark.size()) : "TIME";
    read_metadata();
    constexpr std::size_t shortest_row = 12;
    file_.rows.reserve(std::min(heading.count, rest_.size() / shortest_row));
    for (auto n = heading.count; n > 0; --n) read_timer();
    for (auto n = read_heading("aggregates", "a count and 'aggregates'").count; n > 0; --n)
      next_line("an aggregate");
    const std::string_view next = trim(rest_);
    if (parse_heading(next.substr(0, next.find('\n')), "userevents") ||
        (!next.empty() && !is_old_tail(rest_)))
      read_counters();
    if (trim(rest_).empty()) return std::move(file_);
    if (!is_old_tail(rest_)) fail(next_line({}), "the end of the file");
    file_.notes.push_back({Severity::warning,
                           "skipped the end of a longer profile that follows this one; if several processes "
                           "wrote to the file, all but one are lost, so use a TAU that is built with MPI or "
                           "give each its own PROFILEDIR"});
    return std::move(file_);
  }

 private:
  /// The next line that is not empty, trimmed.
  std::string_view next_line(std::string_view expected) {
    while (!rest_.empty()) {
      const std::size_t end = rest_.find('\n');
      const std::string_view line = trim(rest_.substr(0, end));
      line_is_whole_ = end != std::string_view::npos;
      rest_.remove_prefix(line_is_whole_ ? end + 1 : rest_.size());
      ++line_;
      limits::line_bytes.check(line.size());
      if (!line.empty()) return line;
    }
    throw Error(fmt::format("is cut off after line {}, before {}", line_, expected));
  }

  [[noreturn]] void fail(std::string_view line, std::string_view expected) const {
    if (!line_is_whole_) throw Error(fmt::format("is cut off in line {}", line_));
    throw Error(fmt::format("line {} should hold {}, but is {}", line_, expected, excerpt(line)));
  }

  Heading read_heading(std::string_view word, std::string_view expected) {
    const std::string_view line = next_line(expected);
    const auto heading = parse_heading(line, word);
    if (!heading) fail(line, expected);
    limits::events.check(heading->count);
    return *heading;
  }

  std::string_view read_column_names() {
    constexpr std::string_view expected = "'#' and the names of the columns";
    const std::string_view line = next_line(expected);
    if (!line.starts_with('#')) fail(line, expected);
    return line;
  }

  /// "# Name Calls Subrs Excl Incl ProfileCalls # <metadata><attribute><name>pid</name><value>7</value>..."
  void read_metadata() {
    const std::string_view line = read_column_names();
    const std::size_t start = line.find("<metadata>");
    const std::string_view columns = line.substr(0, start);
    // With TAU's statistics option, a sum of squares stands before the last column.
    has_sum_of_squares_ = columns.find("SumExclSqr") != std::string_view::npos;
    if (start == std::string_view::npos) return;

    MetadataItems items(file_.metadata);
    XmlFragments parser(items);
    try {
      parser.feed(line.substr(start));
      parser.finish();
    } catch (const Error&) {
      file_.notes.push_back(
          {Severity::info, "skipped the end of the metadata, which is not well-formed XML"});
    }
    const auto named = std::ranges::find(file_.metadata, std::string_view("Metric Name"), &Metadata::key);
    if (named == file_.metadata.end()) return;
    if (!trim(named->value).empty()) file_.metric = named->value;
    file_.metadata.erase(named);
  }

  /// Splits `"name" numbers` at the last quote, since a name may hold quotes.
  static bool split_row(std::string_view line, std::string_view& name, std::span<double> numbers) {
    const std::size_t quote = line.rfind('"');
    if (!line.starts_with('"') || quote == 0) return false;
    name = line.substr(1, quote - 1);
    return parse_numbers(line.substr(quote + 1), numbers);
  }

  /// "MPI_Init()  " 1 0 1047345 1047345 0 GROUP="MPI"
  void read_timer() {
    constexpr std::string_view expected =
        "a timer's quoted name, calls, subroutines, exclusive and inclusive values";
    constexpr std::string_view groups_mark = "GROUP=\"";
    const std::string_view line = next_line(expected);
    std::string_view row = line;
    std::string_view groups;
    if (row.ends_with('"')) {
      row.remove_suffix(1);
      groups = row.substr(row.rfind('"') + 1);
      row.remove_suffix(groups.size());
      if (!row.ends_with(groups_mark)) fail(line, expected);
      row.remove_suffix(groups_mark.size());
    }
    std::string_view name;
    std::array<double, 6> numbers{};
    if (!split_row(row, name, std::span(numbers).first(has_sum_of_squares_ ? 6 : 5))) fail(line, expected);
    file_.rows.push_back({timers_.add(name, groups), numbers[0], numbers[1], numbers[2], numbers[3]});
  }

  /// "Message size for all-to-all" 300 30 26 27.3 225200
  void read_counters() {
    constexpr std::string_view expected =
        "a user event's quoted name, samples, max, min, mean and sum of squares";
    const std::uint64_t count = read_heading("userevents", "a count and 'userevents'").count;
    if (count == 0 && trim(rest_).empty()) return;
    read_column_names();
    for (auto n = count; n > 0; --n) {
      const std::string_view line = next_line(expected);
      std::string_view name;
      std::array<double, 5> numbers{};
      const auto cell = split_row(line, name, numbers) ? counter_cell(numbers) : std::nullopt;
      if (!cell) fail(line, expected);
      file_.counters.emplace_back(name, *cell);
    }
    if (count > 0 && !line_is_whole_) {
      file_.notes.push_back(
          {Severity::warning, "the last line has no end, so its sum of squares may be cut off"});
    }
  }

  std::string_view rest_;
  TimerTable& timers_;
  TextFile file_;
  std::uint64_t line_ = 0;
  bool line_is_whole_ = true;
  bool has_sum_of_squares_ = false;
};

}  // namespace

std::uint32_t TimerTable::add(std::string_view name, std::string_view groups) {
  // Most files list the same timers in the same order, and comparing a name is quicker than hashing it.
  if (!timers_.empty()) {
    const std::uint32_t likely = timers_[last_].next;
    if (timers_[likely].name == name && timers_[likely].groups == groups) return last_ = likely;
  }
  const auto [first, end] = by_name_.equal_range(name);
  const auto found =
      std::find_if(first, end, [&](const auto& entry) { return timers_[entry.second].groups == groups; });
  const auto index = found == end ? static_cast<std::uint32_t>(timers_.size()) : found->second;
  if (found == end) {
    group_lists.check(static_cast<std::uint64_t>(std::distance(first, end)));
    by_name_.emplace(timers_.emplace_back(Timer{std::string(name), std::string(groups)}).name, index);
  }
  timers_[last_].next = index;
  return last_ = index;
}

bool is_text_profile(std::string_view prefix) {
  prefix = trim(without_byte_order_mark(prefix));
  return parse_heading(prefix.substr(0, prefix.find('\n')), timers_heading).has_value();
}

TextFile parse_text_file(std::string_view bytes, TimerTable& timers) {
  return TextFileParser(bytes, timers).parse();
}

}  // namespace perfvault::tau
