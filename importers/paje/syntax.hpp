// Paje's lines: their fields, and the %EventDef blocks that say what each field is.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "importers/paje/index_table.hpp"

namespace perfvault::paje {

using Fields = std::vector<std::string_view>;

/// Lines are searched a word at a time, so this many bytes after one must be readable.
inline constexpr std::size_t line_slack = 8;

/// Splits the line at `text`, which must end in a newline, and returns where the next one starts.
/// Quotes are removed, and a comment is left out.
const char* split_line(const char* text, Fields& fields);

/// Whether the first line that is neither blank nor a comment opens a definition.
bool starts_with_definition(std::string_view text);

enum class Kind : std::uint8_t {
  define_type,
  define_value,
  create_container,
  destroy_container,
  set_state,
  push_state,
  pop_state,
  reset_state,
  set_variable,
  add_variable,
  sub_variable,
  new_event,
  start_link,
  end_link,
  other,
};

/// Those from `key` on are read only of links, and a line may lack them.
enum class Field : std::uint8_t { time, alias, type, container, name, value, key, endpoint, size, tag };

/// What the lines that begin with one number hold. Positions count that number, so 0 means "absent".
struct Definition {
  Kind kind = Kind::other;
  std::array<std::size_t, 10> positions{};
  std::size_t declared = 1;
  std::size_t needed = 1;  // the fields after these are not read

  std::size_t position(Field field) const { return positions.at(static_cast<std::size_t>(field)); }
};

class Definitions {
 public:
  /// Takes the fields of a line that begins with "%".
  void read(Fields& fields);
  /// The definition of a record. Throws Error if there is none, or if the record lacks fields.
  const Definition& of(const Fields& record) const;

 private:
  void open(std::string_view kind, std::string_view id);
  void add_field(std::string_view name);
  void close();

  std::vector<Definition> closed_;
  IndexTable by_id_;  // as text, which spares a line the parsing of its own
  Definition open_;
  std::int64_t open_id_ = 0;
  bool is_open_ = false;
};

}  // namespace perfvault::paje
