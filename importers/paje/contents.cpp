#include "importers/paje/contents.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>

#include "importers/common/input.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::paje {
namespace {

/// Finds a type, container or value by its alias, else by its name.
class Directory {
 public:
  const Index* by_alias(std::string_view alias) const { return aliases_.find(alias); }
  const Index* find(std::string_view reference) const {
    const Index* found = by_alias(reference);
    return found != nullptr ? found : names_.find(reference);
  }
  void add_alias(std::string_view alias, Index index) { aliases_.set(alias, index); }
  void add_name(std::string_view name, Index index) { names_.set(name, index); }

 private:
  IndexTable aliases_;
  IndexTable names_;
};

template <class Item>
Index append(std::vector<Item>& items, Directory& directory, std::string_view alias) {
  limits::events.check(items.size());
  const auto index = static_cast<Index>(items.size());
  items.push_back({.alias = std::string(alias), .name = std::string(alias)});
  directory.add_alias(alias, index);
  return index;
}

/// A reference may come before the definition, or have none.
template <class Item>
Index refer(std::vector<Item>& items, Directory& directory, std::string_view reference) {
  const Index* found = directory.find(reference);
  return found != nullptr ? *found : append(items, directory, reference);
}

template <class Item>
Index define(std::vector<Item>& items, Directory& directory, std::string_view alias, std::string_view name) {
  const Index* found = directory.by_alias(alias);
  const Index index = found != nullptr ? *found : append(items, directory, alias);
  items[index].name = name;
  directory.add_name(name, index);
  return index;
}

double number(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;
  const bool has_comma = text.find(',') != std::string_view::npos;
  throw Error(fmt::format("'{:.40}' is not a number{}", valid_utf8(text),
                          has_comma ? " (it has a decimal comma: write the trace under LC_ALL=C)" : ""));
}

std::string joined(std::span<const std::string_view> words) {
  return join({words.begin(), words.end()}, " ");
}

/// Empty if the text lacks `before`.
std::string_view text_between(std::string_view text, std::string_view before, char after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

template <class Change>
void sort_by_time(std::vector<Series<Change>>& all) {
  for (Series<Change>& series : all) {
    if (!std::ranges::is_sorted(series.changes, {}, &Change::time)) {
      std::ranges::stable_sort(series.changes, {}, &Change::time);
    }
  }
}

class Reader {
 public:
  explicit Reader(Contents& contents) : contents_(contents) {
    type("0");
    contents_.containers[container("0")].created = true;
  }

  /// `text` is empty or ends in a newline, and `line_slack` bytes follow it.
  void read_lines(std::string_view text) {
    if (contents_.lines == 0) text = without_byte_order_mark(text);
    try {
      for (const char* line = text.data(); line != text.data() + text.size();) {
        ++contents_.lines;
        line = split_line(line, fields_);
        if (fields_.empty()) continue;
        if (fields_.front().starts_with('%')) {
          definitions_.read(fields_);
        } else {
          read_record();
        }
      }
    } catch (const Error& error) {
      throw Error(fmt::format("line {}: {}; correct or remove that line", contents_.lines, error.what()));
    }
  }

 private:
  using LinkKey = std::tuple<Index, Index, std::string>;

  // 10  39.305312000  w1  WS  "B"
  void read_record() {
    definition_ = &definitions_.of(fields_);
    const double time = has(Field::time) ? read_time() : 0;
    switch (definition_->kind) {
      case Kind::define_type:
        define(contents_.types, types_, alias(), field(Field::name));
        return;
      case Kind::define_value:
        return define_value();
      case Kind::create_container:
        return create_container(time);
      case Kind::destroy_container:
        return destroy_container(time);
      case Kind::set_state:
      case Kind::push_state:
      case Kind::pop_state:
      case Kind::reset_state:
        return change_state(time);
      case Kind::set_variable:
      case Kind::add_variable:
      case Kind::sub_variable:
        return change_variable(time);
      case Kind::new_event:
        ++contents_.instants;
        return;
      case Kind::start_link:
      case Kind::end_link:
        return add_link_end(time);
      case Kind::other:
        ++contents_.other_records;
        return;
    }
  }

  bool has(Field which) const { return definition_->position(which) != 0; }
  std::string_view field(Field which) const { return fields_[definition_->position(which)]; }
  std::string_view alias() const {
    return has(Field::alias) && !field(Field::alias).empty() ? field(Field::alias) : field(Field::name);
  }
  std::size_t surplus() const { return fields_.size() - std::min(fields_.size(), definition_->declared); }

  double read_time() {
    const double time = number(field(Field::time));
    if (!std::isfinite(time)) throw Error(fmt::format("'{:.40}' is not a time", field(Field::time)));
    contents_.start = std::min(contents_.start, time);
    contents_.end = std::max(contents_.end, time);
    return time;
  }

  Index type(std::string_view reference) { return refer(contents_.types, types_, reference); }
  Index container(std::string_view reference) { return refer(contents_.containers, containers_, reference); }
  Directory& values_of(Index owner) {
    if (owner >= values_.size()) values_.resize(owner + 1);
    return values_[owner];
  }

  void add_value(std::string_view type_reference, std::string_view alias, std::string_view name) {
    const Index owner = type(type_reference);
    std::vector<Value>& values = contents_.types[owner].values;
    const Index* old = values_of(owner).by_alias(alias);
    if (old != nullptr && values[*old].defined && values[*old].name != name) contents_.renamed_value = alias;
    values[define(values, values_of(owner), alias, name)].defined = true;
  }

  // StarPU does not quote a task's name:  6  my task  WS  my task  "0.0 0.6 0.4"
  void define_value() {
    const std::size_t words = surplus() / 2 + 1;
    if (words > 1 && definition_->position(Field::type) == 2 && definition_->position(Field::name) == 3) {
      const std::string name = joined(std::span(fields_).subspan(1, words));
      if (name == joined(std::span(fields_).subspan(words + 2, words))) {
        return add_value(fields_[words + 1], name, name);
      }
    }
    if (surplus() > 0) ++contents_.overlong_lines;
    add_value(field(Field::type), alias(), field(Field::name));
  }

  Index state_value(Index owner) {
    if (surplus() > 0) {
      const auto words = std::span(fields_).subspan(definition_->position(Field::value), surplus() + 1);
      if (const Index* found = values_of(owner).find(joined(words))) return *found;
      ++contents_.overlong_lines;
    }
    return refer(contents_.types[owner].values, values_of(owner), field(Field::value));
  }

  /// The container that a creation is about. Earlier lines may have referred to it by alias or by name.
  Index mentioned_container() {
    if (const Index* found = containers_.by_alias(alias())) return *found;
    const Index* named = containers_.by_alias(field(Field::name));
    if (named == nullptr || contents_.containers[*named].created)
      return append(contents_.containers, containers_, alias());
    const Index index = *named;
    contents_.containers[index].alias = alias();
    containers_.add_alias(alias(), index);
    return index;
  }

  void create_container(double time) {
    std::vector<Container>& all = contents_.containers;
    Index parent = container(field(Field::container));
    if (!all[parent].created) parent = root;
    Index index = mentioned_container();
    if (all[index].created) {
      if (index == root || (all[index].parent == parent && !all[index].destroyed_at)) return;
      index = append(all, containers_, alias());  // the alias is used again
    }
    limits::threads.check(all.size());
    containers_.add_name(field(Field::name), index);
    Container& made = all[index];
    made.name = field(Field::name);
    made.type = type(field(Field::type));
    made.parent = parent;
    made.created = true;
    made.created_at = time;
    contents_.creation_order.push_back(index);
  }

  void destroy_container(double time) {
    std::optional<double>& end = contents_.containers[container(field(Field::name))].destroyed_at;
    end = std::max(end.value_or(time), time);
  }

  template <class Change>
  Series<Change>& series(std::vector<Series<Change>>& all, IndexTable& indexes) {
    const Index owner = container(field(Field::container));
    const Index of_type = type(field(Field::type));
    const std::uint64_t key = std::uint64_t{owner} << 32U | of_type;
    if (const Index* found = indexes.find(key)) return all[*found];
    indexes.set(key, static_cast<Index>(all.size()));
    return all.emplace_back(Series<Change>{.container = owner, .type = of_type});
  }

  void change_state(double time) {
    Stack& stack = series(contents_.stacks, stack_indexes_);
    contents_.containers[stack.container].last_changed = static_cast<Index>(&stack - contents_.stacks.data());
    const Kind kind = definition_->kind;
    const Index value = kind == Kind::set_state || kind == Kind::push_state ? state_value(stack.type) : 0;
    stack.changes.push_back({time, value, kind, definition_->declared > definition_->needed});
  }

  std::string_view optional_field(Field which) const {
    return has(which) && definition_->position(which) < fields_.size() ? field(which) : "";
  }

  LinkEnd link_end(double time) {
    LinkEnd end{time, container(field(Field::endpoint))};
    if (const std::optional<Index> stack = contents_.containers[end.container].last_changed) {
      const std::vector<StateChange>& changes = contents_.stacks[*stack].changes;
      end.ties =
          static_cast<Index>(changes.end() - std::ranges::lower_bound(changes, time, {}, &StateChange::time));
    }
    return end;
  }

  /// The two ends share a type, a container and a key. Either may come first, and a key may be used again.
  void add_link_end(double time) {
    const bool is_start = definition_->kind == Kind::start_link;
    if (optional_field(Field::type).empty() || optional_field(Field::key).empty() ||
        optional_field(Field::endpoint).empty()) {
      if (is_start) ++contents_.links_to_nowhere;
      return;
    }
    LinkKey key{type(field(Field::type)), container(optional_field(Field::container)), field(Field::key)};
    auto& others = is_start ? unpaired_ends_ : unpaired_starts_;
    std::size_t index = contents_.arrows.size();
    if (const auto other = others.lower_bound(key); other != others.end() && other->first == key) {
      index = other->second;
      others.erase(other);
    } else {
      contents_.arrows.push_back({.type = std::get<0>(key)});
      (is_start ? unpaired_starts_ : unpaired_ends_).emplace(std::move(key), index);
    }
    Arrow& arrow = contents_.arrows[index];
    (is_start ? arrow.start : arrow.end) = link_end(time);
    if (is_start) read_envelope(arrow);
  }

  // SimGrid has a Size field if asked, and the key "1_2_TAG_9". StarPU's value is the size, and EZTrace's
  // holds "len=4,".
  void read_envelope(Arrow& arrow) const {
    const std::string_view value = optional_field(Field::value);
    std::string_view bytes = optional_field(Field::size), tag = optional_field(Field::tag);
    if (contents_.types[arrow.type].alias == "MPIL") bytes = value;
    if (bytes.empty()) bytes = text_between(value, "len=", ',');
    if (value == "PTP") {
      const std::string_view key = field(Field::key);
      tag = text_between(key.substr(key.find('_') + 1), "_", '_');
    }
    arrow.bytes = std::max<std::int64_t>(parse_integer(bytes).value_or(-1), -1);
    arrow.tag = parse_integer(tag).value_or(-1);
  }

  void change_variable(double time) {
    if (surplus() > 0) ++contents_.overlong_lines;
    const double amount = number(field(Field::value));
    const Kind kind = definition_->kind;
    series(contents_.variables, variable_indexes_)
        .changes.push_back({time, kind == Kind::sub_variable ? -amount : amount, kind != Kind::set_variable});
  }

  Contents& contents_;
  Definitions definitions_;
  Fields fields_;
  const Definition* definition_ = nullptr;
  Directory types_;
  Directory containers_;
  std::vector<Directory> values_;  // by type
  IndexTable stack_indexes_;
  IndexTable variable_indexes_;
  std::multimap<LinkKey, std::size_t> unpaired_starts_, unpaired_ends_;  // and their arrows
};

void link_containers(Contents& contents) {
  for (const Index index : contents.creation_order) {
    Container& container = contents.containers[index];
    const std::optional<double> parents_end = contents.containers[container.parent].destroyed_at;
    if (parents_end) container.destroyed_at = std::min(*parents_end, container.destroyed_at.value_or(never));
  }
  for (Index stack = 0; stack < contents.stacks.size(); ++stack) {
    contents.containers[contents.stacks[stack].container].stacks.push_back(stack);
  }
}

}  // namespace

Contents read_contents(const std::string& path, Progress* progress) {
  Contents contents;
  Reader reader(contents);
  InputStream input(path, progress);
  std::string unfinished;  // a line that goes on in the next piece
  for (std::string_view piece = input.next(); !piece.empty(); piece = input.next()) {
    for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos;) {
      const std::size_t size = unfinished.append(piece.substr(0, end + 1)).size();
      reader.read_lines({unfinished.append(line_slack, ' ').data(), size});
      unfinished.clear();
      piece.remove_prefix(end + 1);
      // The other lines are read in place, but for those at the very end.
      const std::string_view inner = piece.substr(0, piece.size() - std::min(piece.size(), line_slack));
      const std::string_view lines = inner.substr(0, inner.rfind('\n') + 1);
      reader.read_lines(lines);
      piece.remove_prefix(lines.size());
    }
    limits::line_bytes.check(unfinished.append(piece).size());
  }
  contents.cut_off = input.cut_off() || !trim(unfinished).empty();
  contents.hash = input.hash();
  sort_by_time(contents.stacks);
  sort_by_time(contents.variables);
  link_containers(contents);
  return contents;
}

}  // namespace perfvault::paje
