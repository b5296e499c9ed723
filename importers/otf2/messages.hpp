// Matches sends with receives, one receiver at a time.
#pragma once

#include "importers/otf2/layout.hpp"
#include "importers/otf2/tape.hpp"

namespace perfvault::otf2 {

/// A send or a receive.
struct MessageEnd {
  Tick posted = 0;           // the start of the call that posts it
  Tick completed = no_time;  // the end of the call that completes it
  Tick recorded = 0;         // the record that completes a receive
  std::uint64_t order = 0;   // of its posting, on its thread
  std::uint64_t bytes = 0;
  std::uint32_t tag = 0;
  std::uint32_t communicator = 0;
  Rank sender = 0;
  Rank receiver = 0;
  ThreadIndex thread = 0;
  EventIndex posted_in = no_event;
  EventIndex completed_in = no_event;
  bool is_send = false;
  bool is_synchronous = false;
};

class Messages {
 public:
  Messages(TapeStore& store, std::size_t ranks) : sends_(ranks, {Tape(store)}), receives_(sends_) {}

  void add(const MessageEnd& end);
  /// Call it after a rank's last record.
  void end_rank(Rank rank) { receives_[rank].tape.shrink(); }

  /// Visits the messages to a rank, in the order in which it posted the receives, and then the sends that it
  /// never received. An end without a match comes with null. Safe on several threads.
  void match(Rank receiver,
             const std::function<void(const MessageEnd* send, const MessageEnd* receive)>& visit) const;

 private:
  struct Side {
    Tape tape;
    MessageEnd last;
    bool is_in_order = true;  // of posting
  };
  /// In the order of the tape.
  static void for_each_end(const Side& side, auto visit);
  static std::vector<MessageEnd> load_in_order(const Side& side);

  std::vector<Side> sends_, receives_;  // by receiver
};

}  // namespace perfvault::otf2
