#pragma once

#include <functional>
#include <memory>

#include "schema/blocks/block.hpp"

namespace perfvault {

/// Holds a trial's blocks until the store is locked: in memory at first, then in a nameless temporary file.
class BlockSpool {
 public:
  BlockSpool();
  ~BlockSpool();

  /// Safe to call from several threads.
  void add(Block block);
  /// Visits the blocks by kind, owner, level and first; equal ones in the order they were added.
  void for_each(const std::function<void(const Block&)>& visit) const;
  /// In no particular order.
  std::vector<BlockKey> keys() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfvault
