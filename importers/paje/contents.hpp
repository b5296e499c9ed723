// A Paje file as read, before anything that depends on its producer.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "importers/common/progress.hpp"
#include "importers/paje/syntax.hpp"

namespace perfvault::paje {

using Index = std::uint32_t;
inline constexpr Index root = 0;  // the first type and the first container
inline constexpr double never = std::numeric_limits<double>::infinity();

struct Value {
  std::string alias;
  std::string name;  // the alias, unless `defined`
  bool defined = false;
};

struct Type {
  std::string alias;
  std::string name;
  std::vector<Value> values;
};

struct Container {
  std::string alias;
  std::string name;
  Index type = root;
  Index parent = root;
  bool created = false;  // otherwise, lines only refer to it
  double created_at = 0;
  std::optional<double> destroyed_at;  // once the file is read, an ancestor's end counts too
  std::vector<Index> stacks;
  std::optional<Index> last_changed;  // of its stacks, while the file is read
};

struct StateChange {
  double time = 0;
  Index value = 0;
  Kind kind = Kind::set_state;
  bool detailed = false;  // its line has fields beyond Paje's own
};

struct VariableChange {
  double time = 0;
  double amount = 0;
  bool relative = false;
};

/// What happens to one type in one container, in time order; changes of equal time keep the file's order.
template <class Change>
struct Series {
  Index container = root;
  Index type = root;
  std::vector<Change> changes;
};
using Stack = Series<StateChange>;
using Variable = Series<VariableChange>;

struct LinkEnd {
  double time = 0;
  Index container = root;
  Index ties = 0;  // the container's state changes of the same time that come before it in the file
};

/// A link, of which the file may have only one end.
struct Arrow {
  Index type = root;
  std::optional<LinkEnd> start, end;
  std::int64_t bytes = -1;
  std::int64_t tag = -1;
};

/// Times are in the file's own unit.
struct Contents {
  std::vector<Type> types;
  std::vector<Container> containers;
  std::vector<Index> creation_order;  // parents first, without the root
  std::vector<Stack> stacks;
  std::vector<Variable> variables;
  std::vector<Arrow> arrows;
  double start = 0;  // 0, or the smallest time if that is negative
  double end = 0;    // the largest time

  std::size_t lines = 0;             // whole ones
  std::size_t links_to_nowhere = 0;  // their lines lack a type, a key or a container
  std::size_t instants = 0;
  std::size_t other_records = 0;
  std::size_t overlong_lines = 0;
  std::optional<std::string> renamed_value;  // an alias that was defined twice, with two names
  bool cut_off = false;
  std::string hash;
};

/// Throws Error with the line's number.
Contents read_contents(const std::string& path, Progress* progress);

}  // namespace perfvault::paje
