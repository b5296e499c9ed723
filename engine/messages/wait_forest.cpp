#include "engine/messages/wait_forest.hpp"

namespace perfvault {

bool WaitForest::is_top(std::uint32_t node) const {
  const Node& parent = nodes_[nodes_[node].parent];
  return parent.children[0] != node && parent.children[1] != node;
}

void WaitForest::update(std::uint32_t node) {
  Node& own = nodes_[node];
  own.total = own.weight + own.hanging + nodes_[own.children[0]].total + nodes_[own.children[1]].total;
}

void WaitForest::rotate(std::uint32_t node) {
  const std::uint32_t parent = nodes_[node].parent, above = nodes_[parent].parent;
  const bool side = nodes_[parent].children[1] == node;
  if (!is_top(parent)) nodes_[above].children[nodes_[above].children[1] == parent] = node;
  const std::uint32_t inner = nodes_[node].children[!side];
  nodes_[parent].children[side] = inner;
  if (inner != 0) nodes_[inner].parent = parent;
  nodes_[node].children[!side] = parent;
  nodes_[parent].parent = node;
  nodes_[node].parent = above;
  update(parent);
  update(node);
}

void WaitForest::splay(std::uint32_t node) {
  while (!is_top(node)) {
    const std::uint32_t parent = nodes_[node].parent;
    if (!is_top(parent)) {
      const bool is_straight =
          (nodes_[parent].children[1] == node) == (nodes_[nodes_[parent].parent].children[1] == parent);
      rotate(is_straight ? parent : node);
    }
    rotate(node);
  }
}

/// Makes the chain from the head to the node one splay tree, with the node on top.
void WaitForest::expose(std::uint32_t node) {
  for (std::uint32_t below = 0, at = node; at != 0; below = at, at = nodes_[at].parent) {
    splay(at);
    nodes_[at].hanging += nodes_[nodes_[at].children[1]].total - nodes_[below].total;
    nodes_[at].children[1] = below;
    update(at);
  }
  splay(node);
}

ThreadIndex WaitForest::head(ThreadIndex thread) {
  std::uint32_t node = thread + 1;
  expose(node);
  while (nodes_[node].children[0] != 0) node = nodes_[node].children[0];
  splay(node);
  return node - 1;
}

void WaitForest::link(ThreadIndex thread, ThreadIndex cause, const WaitCounts& weight) {
  const std::uint32_t node = thread + 1, parent = cause + 1;
  expose(node);
  expose(parent);
  nodes_[node].weight = weight;
  nodes_[node].parent = parent;
  update(node);
  nodes_[parent].hanging += nodes_[node].total;
  update(parent);
}

WaitCounts WaitForest::cut(ThreadIndex thread) {
  const std::uint32_t node = thread + 1;
  expose(node);
  nodes_[nodes_[node].children[0]].parent = 0;
  nodes_[node].children[0] = 0;
  nodes_[node].weight = {};
  update(node);
  return nodes_[node].total;
}

}  // namespace perfvault
