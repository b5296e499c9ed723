// Turns one thread's MPI records into the ends of messages and the parts of collectives.
#pragma once

#include "importers/otf2/library.hpp"
#include "importers/otf2/recording.hpp"

namespace perfvault::otf2 {

class MpiRecords {
 public:
  MpiRecords(Recording& recording, const Place& place) : recording_(recording), place_(place) {}

  /// A call is an outermost MPI region. It owns the records within it.
  void begin_call(Tick time, EventIndex path, bool is_synchronous) { call_ = {time, path, is_synchronous}; }
  void end_call(Tick time);

  /// Takes the fields of a record from `send` to `collective_end`.
  void read(Record kind, Tick time, NumberReader& fields);
  /// Call it after the thread's last call.
  void finish();

 private:
  struct Call {
    Tick start = 0;
    EventIndex path = no_event;
    bool is_synchronous = false;
  };

  MessageEnd post();
  /// False for a message without a known peer.
  bool read_envelope(MessageEnd& end, NumberReader& fields);
  void open_request(std::uint64_t request, const MessageEnd& end);
  void abandon(const MessageEnd& end);
  void complete(MessageEnd end, Tick time);
  void complete_irecv(Tick time, NumberReader& fields);
  void end_collective(Tick time, NumberReader& fields);

  Recording& recording_;
  Place place_;
  Call call_;
  std::uint64_t posted_ = 0;
  std::map<std::uint64_t, MessageEnd> requests_;  // that are open
  std::vector<MessageEnd> completed_;             // in this call
  std::optional<Tick> collective_begin_;
  bool has_records_ = false;
};

}  // namespace perfvault::otf2
