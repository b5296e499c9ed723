#include "importers/paje/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "importers/common/cursor.hpp"
#include "importers/common/input.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::paje {
namespace {

constexpr unsigned bit(Field field) { return 1U << static_cast<unsigned>(field); }

struct KindName {
  std::string_view name;
  Kind kind;
  unsigned required;
};

constexpr unsigned placed = bit(Field::time) | bit(Field::type) | bit(Field::container);
constexpr unsigned valued = placed | bit(Field::value);

constexpr std::array kind_names{
    KindName{"PajeDefineContainerType", Kind::define_type, bit(Field::name)},
    KindName{"PajeDefineStateType", Kind::define_type, bit(Field::name)},
    KindName{"PajeDefineEventType", Kind::define_type, bit(Field::name)},
    KindName{"PajeDefineVariableType", Kind::define_type, bit(Field::name)},
    KindName{"PajeDefineLinkType", Kind::define_type, bit(Field::name)},
    KindName{"PajeDefineEntityValue", Kind::define_value, bit(Field::type) | bit(Field::name)},
    KindName{"PajeCreateContainer", Kind::create_container, placed | bit(Field::name)},
    KindName{"PajeDestroyContainer", Kind::destroy_container, bit(Field::time) | bit(Field::name)},
    KindName{"PajeSetState", Kind::set_state, valued},
    KindName{"PajePushState", Kind::push_state, valued},
    KindName{"PajePopState", Kind::pop_state, placed},
    KindName{"PajeResetState", Kind::reset_state, placed},
    KindName{"PajeSetVariable", Kind::set_variable, valued},
    KindName{"PajeAddVariable", Kind::add_variable, valued},
    KindName{"PajeSubVariable", Kind::sub_variable, valued},
    KindName{"PajeNewEvent", Kind::new_event, bit(Field::time)},
    KindName{"PajeStartLink", Kind::start_link, bit(Field::time)},
    KindName{"PajeEndLink", Kind::end_link, bit(Field::time)},
};

/// In the order of `Field`.
constexpr std::array<std::string_view, 10> field_names{
    "Time", "Alias", "Type", "Container", "Name", "Value", "Key", "StartContainer", "Size", "MPITAG"};

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

bool ends_field(char letter) { return is_blank(letter) || letter == '\n' || letter == '#'; }

/// The next byte up to '#', as are all that can end a field. A loop over bytes would mispredict each end.
const char* next_low_byte(const char* text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (;; text += line_slack) {
    const auto word = load<std::uint64_t, std::endian::little>(text);
    const std::uint64_t low = (word - ones * ('#' + 1)) & ~word & ones * 0x80;
    if (low != 0) return text + static_cast<unsigned>(std::countr_zero(low)) / 8;
  }
}

std::optional<std::int64_t> parse_id(std::string_view text) {
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return id;
}

}  // namespace

const char* split_line(const char* text, Fields& fields) {
  fields.clear();
  for (;;) {
    while (is_blank(*text)) ++text;
    if (*text == '\n' || *text == '#') break;
    const bool quoted = *text == '"';
    const char* start = quoted ? ++text : text;
    if (quoted) {
      for (text = next_low_byte(text); *text != '"' && *text != '\n';) text = next_low_byte(text + 1);
      if (*text == '\n') throw Error("a quotation mark is not closed");
    } else {
      for (text = next_low_byte(text); !ends_field(*text);) text = next_low_byte(text + 1);
    }
    fields.emplace_back(start, static_cast<std::size_t>(text - start));
    if (quoted) ++text;
  }
  while (*text != '\n') ++text;
  return text + 1;
}

bool starts_with_definition(std::string_view text) {
  text = trim(without_byte_order_mark(text));
  while (text.starts_with('#')) text = trim(text.substr(std::min(text.find('\n'), text.size())));
  return text.starts_with('%') && trim(text.substr(1)).starts_with("EventDef");
}

// %EventDef PajeSetState 10
// %   Time date
// %EndEventDef
void Definitions::read(Fields& fields) {
  fields.front().remove_prefix(1);
  if (fields.front().empty()) fields.erase(fields.begin());
  if (fields.empty()) return;
  if (fields[0] == "EventDef") {
    if (is_open_) throw Error("the %EventDef before this one has no %EndEventDef");
    if (fields.size() < 3) throw Error("%EventDef needs a kind and a number");
    open(fields[1], fields[2]);
  } else if (!is_open_) {
    throw Error("a line that begins with % stands outside any %EventDef");
  } else if (fields[0] == "EndEventDef") {
    close();
  } else {
    add_field(fields[0]);
  }
}

void Definitions::open(std::string_view kind, std::string_view id) {
  const std::optional<std::int64_t> number = parse_id(id);
  if (!number) throw Error(fmt::format("%EventDef has '{:.40}' in place of a number", valid_utf8(id)));
  const auto* known = std::ranges::find(kind_names, kind, &KindName::name);
  open_ = {.kind = known == kind_names.end() ? Kind::other : known->kind};
  open_id_ = *number;
  is_open_ = true;
}

void Definitions::add_field(std::string_view name) {
  if (name == "ContainerType" || name == "EntityType") name = "Type";
  if (name == "EndContainer" || name == "SourceContainer" || name == "DestContainer") name = "StartContainer";
  const auto field = static_cast<std::size_t>(std::ranges::find(field_names, name) - field_names.begin());
  const std::size_t position = open_.declared++;
  if (field == field_names.size()) return;
  open_.positions.at(field) = position;
  const bool is_link = open_.kind == Kind::start_link || open_.kind == Kind::end_link;
  if (is_link ? field == 0 : field < static_cast<std::size_t>(Field::key)) open_.needed = position + 1;
}

void Definitions::close() {
  const auto* known = std::ranges::find(kind_names, open_.kind, &KindName::kind);
  const unsigned required = known == kind_names.end() ? 0 : known->required;
  for (std::size_t field = 0; field < field_names.size(); ++field) {
    if ((required >> field & 1U) != 0 && open_.positions.at(field) == 0) {
      throw Error(
          fmt::format("the definition of record {} has no {} field", open_id_, field_names.at(field)));
    }
  }
  const auto index = static_cast<std::uint32_t>(closed_.size());
  if (const std::uint32_t* old = by_id_.find(std::to_string(open_id_))) {
    closed_[*old] = open_;
  } else {
    closed_.push_back(open_);
    by_id_.set(std::to_string(open_id_), index);
  }
  is_open_ = false;
}

const Definition& Definitions::of(const Fields& record) const {
  const std::uint32_t* index = by_id_.find(record.front());
  if (index == nullptr) {  // it may be spelled in another way, such as 07
    if (const std::optional<std::int64_t> id = parse_id(record.front()))
      index = by_id_.find(std::to_string(*id));
  }
  if (index == nullptr)
    throw Error(fmt::format("no %EventDef defines record '{:.40}'", valid_utf8(record.front())));
  const Definition& definition = closed_[*index];
  if (record.size() < definition.needed) {
    throw Error(fmt::format("record {:.40} has {} where its definition has {}", record.front(),
                            counted(record.size() - 1, "field"), definition.declared - 1));
  }
  return definition;
}

}  // namespace perfvault::paje
