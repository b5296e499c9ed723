#include "importers/otf2/mpi_records.hpp"

#include <otf2/otf2.h>

#include <utility>

namespace perfvault::otf2 {

void MpiRecords::end_call(Tick time) {
  for (MessageEnd& end : completed_) {
    end.completed = time;
    recording_.messages.add(end);
  }
  completed_.clear();
}

MessageEnd MpiRecords::post() {
  return {.posted = call_.start,
          .recorded = call_.start,
          .order = posted_++,
          .thread = place_.thread,
          .posted_in = call_.path};
}

bool MpiRecords::read_envelope(MessageEnd& end, NumberReader& fields) {
  const Id peer = fields.get(), communicator_id = fields.get();
  end.tag = fields.get<std::uint32_t>();
  end.bytes = fields.get();
  // MPI_PROC_NULL and MPI_ANY_SOURCE are small negative numbers.
  if (peer > UINT32_MAX - 4 || communicator_id == OTF2_UNDEFINED_COMM) {
    ++recording_.oddities.without_peer;
    return false;
  }
  const Communicators::Entry& communicator = recording_.communicators.use(communicator_id);
  const Rank other = recording_.communicators.world_rank(communicator, place_.rank, peer);
  end.communicator = communicator.index;
  end.sender = end.is_send ? place_.rank : other;
  end.receiver = end.is_send ? other : place_.rank;
  return true;
}

void MpiRecords::open_request(std::uint64_t request, const MessageEnd& end) {
  const auto [entry, is_new] = requests_.try_emplace(request, end);
  if (!is_new) abandon(std::exchange(entry->second, end));
}

/// A send is a message even so. Of a receive, not even the sender is known.
void MpiRecords::abandon(const MessageEnd& end) {
  if (end.is_send) recording_.messages.add(end);
  ++(end.is_send ? recording_.oddities.sends_never_completed : recording_.oddities.receives_never_completed);
}

void MpiRecords::complete(MessageEnd end, Tick time) {
  end.recorded = time;
  end.completed_in = call_.path;
  completed_.push_back(end);
}

void MpiRecords::complete_irecv(Tick time, NumberReader& fields) {
  MessageEnd end = post();
  const bool has_peer = read_envelope(end, fields);
  const auto request = requests_.find(fields.get());
  if (request == requests_.end() || request->second.is_send) {
    ++recording_.oddities.receives_never_posted;
  } else {
    end.posted = request->second.posted;
    end.posted_in = request->second.posted_in;
    end.order = request->second.order;
    requests_.erase(request);
  }
  if (has_peer) complete(end, time);
}

void MpiRecords::end_collective(Tick time, NumberReader& fields) {
  const Id operation = fields.get(), communicator_id = fields.get(), root = fields.get();
  CollectivePart part{.begin = std::exchange(collective_begin_, std::nullopt).value_or(call_.start),
                      .end = time,
                      .thread = place_.thread,
                      .call = call_.path,
                      .kind = collective_kind(operation),
                      .bytes_sent = fields.get(),
                      .bytes_received = fields.get()};
  if (communicator_id == OTF2_UNDEFINED_COMM) {
    ++recording_.oddities.without_peer;
    return;
  }
  const Communicators::Entry& communicator = recording_.communicators.use(communicator_id);
  part.communicator = communicator.index;
  if (!communicator.is_self) communicator.position_of(place_.rank);
  if (communicator.first_group > 0 && part.kind != CollectiveKind::other) {
    ++recording_.oddities.intercommunicator_collectives;
    part.kind = CollectiveKind::other;
  }
  if (has_root(part.kind)) part.root = recording_.communicators.world_rank(communicator, place_.rank, root);
  recording_.collectives.add(place_.rank, part);
}

void MpiRecords::read(Record kind, Tick time, NumberReader& fields) {
  has_records_ = true;
  switch (kind) {
    case Record::send:
    case Record::isend:
    case Record::receive: {
      MessageEnd end = post();
      end.is_send = kind != Record::receive;
      end.is_synchronous = call_.is_synchronous;
      const bool has_peer = read_envelope(end, fields);
      if (kind != Record::isend) return has_peer ? complete(end, time) : void();
      const std::uint64_t request = fields.get();
      return has_peer ? open_request(request, end) : void();
    }
    case Record::isend_complete: {
      const auto request = requests_.find(fields.get());
      if (request == requests_.end() || !request->second.is_send) return;
      complete(request->second, time);
      requests_.erase(request);
      return;
    }
    case Record::irecv_request:
      return open_request(fields.get(), post());
    case Record::irecv:
      return complete_irecv(time, fields);
    case Record::request_cancelled:
      recording_.oddities.cancelled_requests += requests_.erase(fields.get());
      return;
    case Record::collective_begin:
      // EZTrace begins MPI_Iallreduce, and never ends it.
      if (std::exchange(collective_begin_, time)) ++recording_.oddities.nonblocking_collectives;
      return;
    default:
      return end_collective(time, fields);
  }
}

void MpiRecords::finish() {
  for (const auto& [request, end] : requests_) abandon(end);
  if (collective_begin_) ++recording_.oddities.nonblocking_collectives;
  if (has_records_ && place_.thread != recording_.layout.main_threads[place_.rank])
    recording_.oddities.further_mpi_threads.insert(place_.thread);
}

}  // namespace perfvault::otf2
