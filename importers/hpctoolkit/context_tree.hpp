#pragma once

#include <unordered_map>
#include <vector>

#include "importers/common/event_catalog.hpp"

namespace perfvault::hpctoolkit {

/// A node of the source's tree, numbered in depth-first order.
using Node = std::uint32_t;
inline constexpr Node root_node = 0;

/// The source's calling-context tree, and the paths that its nodes become. Several nodes may share a path,
/// as two instructions of one line do. Add the nodes in depth-first order.
class ContextTree {
 public:
  ContextTree();
  ContextTree(const ContextTree&) = delete;
  ContextTree& operator=(const ContextTree&) = delete;

  EventIndex procedure(std::string_view name);
  /// Says in which program or library a procedure lies.
  void set_module(EventIndex procedure, std::string_view path);
  Node add_frame(Node parent, EventIndex procedure, PathRole role, std::string_view file = {},
                 std::int64_t line = 0);
  /// A loop or a line. A line without a number is its parent over again.
  Node add_place(Node parent, PathRole role, std::string_view file, std::int64_t line);
  /// A node whose cost and children count as its parent's.
  Node add_part(Node parent);

  std::size_t size() const { return nodes_.size(); }
  Node parent(Node node) const { return nodes_[node].parent; }
  std::uint32_t depth(Node node) const { return nodes_[node].depth; }
  bool starts_frame(Node node) const { return nodes_[node].starts_frame; }
  /// After the last node: lets `contains` answer.
  void close();
  bool contains(Node ancestor, Node node) const { return ancestor <= node && node <= nodes_[ancestor].last; }

  EventIndex path(Node node) const { return nodes_[node].path; }
  /// The `<pruned>` frame under a node.
  EventIndex pruned(Node node);

  /// Moves the events out: regions, then paths in depth-first order. Returns each one's new index, which
  /// `path` gives too from then on.
  std::vector<EventIndex> release(std::vector<Event>& events);

 private:
  struct Entry {
    Node parent = root_node;
    Node last = root_node;  // of its descendants
    EventIndex path = no_event;
    std::uint32_t depth = 0;
    bool starts_frame = false;
  };
  /// Where the frames of one name say that their procedure is.
  struct Position {
    std::string file;
    std::int64_t line = 0;
    PathRole role = PathRole::frame;
  };

  Node add(Node parent, EventIndex path, bool starts_frame);
  EventIndex enclosing_path(Node parent);
  void locate(EventIndex procedure, PathRole role, std::string_view file, std::int64_t line);

  std::vector<Event> events_;
  EventCatalog catalog_{events_};
  std::vector<Entry> nodes_;
  std::unordered_map<EventIndex, Position> positions_;
  std::unordered_map<EventIndex, std::string> modules_;  // empty where procedures of one name disagree
};

/// Finds what a file's own 32-bit ids stand for. Ids are usually dense, and may be anything.
class IdTable {
 public:
  struct Entry {
    std::uint32_t id;
    Node node;
  };
  static constexpr Node none = UINT32_MAX;

  IdTable() = default;
  /// Throws Error if an id stands twice.
  explicit IdTable(const std::vector<Entry>& entries);

  Node find(std::uint32_t id) const {
    if (id < dense_.size()) return dense_[id];
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? none : found->second;
  }

 private:
  std::vector<Node> dense_;
  std::unordered_map<std::uint32_t, Node> sparse_;
};

}  // namespace perfvault::hpctoolkit
