#include "importers/hpctoolkit/context_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "importers/hpctoolkit/names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::hpctoolkit {
namespace {

/// Every loop and line holds a copy of its file's name.
constexpr Limit file_name_bytes{4096, "bytes in a source file's name"};

/// Regions keep their order and come first. A parent stands before its children, so two passes do.
std::vector<EventIndex> depth_first_numbers(const std::vector<Event>& events) {
  std::vector<EventIndex> sizes(events.size(), 1);
  for (std::size_t index = events.size(); index-- > 0;) {
    if (events[index].parent != no_event) sizes[events[index].parent] += sizes[index];
  }
  std::vector<EventIndex> numbers(events.size());
  EventIndex next_root = 0;
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (events[index].kind == EventKind::region) numbers[index] = next_root++;
  }
  std::vector<EventIndex> next_child(events.size());
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (events[index].kind == EventKind::region) continue;
    EventIndex& next = events[index].parent == no_event ? next_root : next_child[events[index].parent];
    numbers[index] = next;
    next += sizes[index];
    next_child[index] = numbers[index] + 1;
  }
  return numbers;
}

/// Moves each event to its number, in place.
void permute(std::vector<Event>& events, std::vector<EventIndex> numbers) {
  for (std::size_t index = 0; index < events.size(); ++index) {
    while (numbers[index] != index) {
      const EventIndex target = numbers[index];
      std::swap(events[index], events[target]);
      std::swap(numbers[index], numbers[target]);
    }
  }
}

}  // namespace

ContextTree::ContextTree() : nodes_(1) {}

EventIndex ContextTree::procedure(std::string_view name) {
  limits::line_bytes.check(name.size());
  return catalog_.add(describe_procedure(name.empty() ? "<unknown procedure>" : name));
}

void ContextTree::set_module(EventIndex procedure, std::string_view path) {
  const std::string_view module = base_name(known_file(path));
  // A placeholder such as <program root> lies in hpcrun's library, which is not where its time went.
  const std::string& name = events_[procedure].name;
  if (module.empty() || (name.starts_with('<') && name.ends_with('>'))) return;
  file_name_bytes.check(module.size());
  const auto [found, is_new] = modules_.try_emplace(procedure, module);
  if (!is_new && found->second != module) found->second.clear();
}

Node ContextTree::add(Node parent, EventIndex path, bool starts_frame) {
  const auto node = static_cast<Node>(nodes_.size());
  const std::uint32_t depth = nodes_[parent].depth + 1;
  limits::events.check(node);
  limits::nesting.check(depth);
  nodes_.push_back({parent, node, path, depth, starts_frame});
  return node;
}

Node ContextTree::add_frame(Node parent, EventIndex procedure, PathRole role, std::string_view file,
                            std::int64_t line) {
  locate(procedure, role, known_file(file), line);
  return add(parent, catalog_.frame(path(parent), procedure, role), true);
}

Node ContextTree::add_place(Node parent, PathRole role, std::string_view file, std::int64_t line) {
  if (role == PathRole::line && line == 0) return add_part(parent);
  file_name_bytes.check(file.size());
  return add(parent, catalog_.place(enclosing_path(parent), role, known_file(file), line), false);
}

Node ContextTree::add_part(Node parent) { return add(parent, enclosing_path(parent), false); }

EventIndex ContextTree::enclosing_path(Node parent) {
  return parent == root_node ? catalog_.frame(no_event, procedure({})) : path(parent);
}

// Procedures of one name share a region, which keeps the file and line only if they agree. Real frames
// have the last word, since old databases give inlined code its host's name and another file.
void ContextTree::locate(EventIndex procedure, PathRole role, std::string_view file, std::int64_t line) {
  if (file.empty()) return;
  file_name_bytes.check(file.size());
  const auto [found, is_new] = positions_.try_emplace(procedure);
  Position& position = found->second;
  if (is_new || (position.role == PathRole::inlined && role == PathRole::frame)) {
    position = {std::string(file), line, role};
  } else if (position.role == role) {
    if (position.file != file) position.file.clear();
    if (position.line != line || position.file.empty()) position.line = 0;
  }
}

void ContextTree::close() {
  for (std::size_t node = nodes_.size(); node-- > 1;) {
    Node& last = nodes_[nodes_[node].parent].last;
    last = std::max(last, nodes_[node].last);
  }
}

EventIndex ContextTree::pruned(Node node) { return catalog_.frame(path(node), catalog_.region("<pruned>")); }

std::vector<EventIndex> ContextTree::release(std::vector<Event>& events) {
  for (const auto& [procedure, position] : positions_) {
    events_[procedure].file = valid_utf8(position.file);
    events_[procedure].line = position.line;
  }
  for (const auto& [procedure, module] : modules_) {
    if (events_[procedure].module.empty()) events_[procedure].module = valid_utf8(module);
  }
  std::vector<EventIndex> numbers = depth_first_numbers(events_);
  const auto renumber = [&](EventIndex& index) {
    if (index != no_event) index = numbers[index];
  };
  for (Event& event : events_) {
    renumber(event.parent);
    renumber(event.region);
  }
  for (Entry& entry : nodes_) renumber(entry.path);
  permute(events_, numbers);
  events = std::move(events_);
  return numbers;
}

IdTable::IdTable(const std::vector<Entry>& entries) {
  std::size_t size = 0;
  for (const Entry& entry : entries) size = std::max(size, std::size_t{entry.id} + 1);
  dense_.assign(std::min(size, 1024 + 32 * entries.size()), none);
  for (const Entry& entry : entries) {
    Node& node =
        entry.id < dense_.size() ? dense_[entry.id] : sparse_.try_emplace(entry.id, none).first->second;
    if (node != none) throw Error(fmt::format("two contexts have the id {}; the file is damaged", entry.id));
    node = entry.node;
  }
}

}  // namespace perfvault::hpctoolkit
