#include "importers/otf2/collectives.hpp"

#include <otf2/otf2.h>

#include <algorithm>
#include <unordered_map>

namespace perfvault::otf2 {

CollectiveKind collective_kind(std::uint64_t operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
      return CollectiveKind::barrier;
    case OTF2_COLLECTIVE_OP_BCAST:
      return CollectiveKind::broadcast;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
      return CollectiveKind::gather;
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
      return CollectiveKind::scatter;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
      return CollectiveKind::all_gather;
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
      return CollectiveKind::all_to_all;
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
      return CollectiveKind::all_reduce;
    case OTF2_COLLECTIVE_OP_REDUCE:
      return CollectiveKind::reduce;
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
      return CollectiveKind::reduce_scatter;
    case OTF2_COLLECTIVE_OP_SCAN:
      return CollectiveKind::scan;
    case OTF2_COLLECTIVE_OP_EXSCAN:
      return CollectiveKind::exclusive_scan;
    default:
      return CollectiveKind::other;
  }
}

bool has_root(CollectiveKind kind) {
  using enum CollectiveKind;
  return kind == broadcast || kind == scatter || kind == gather || kind == reduce;
}

void Collectives::add(Rank rank, const CollectivePart& part) {
  tapes_[rank].add(step_from(last_begin_, part.begin), part.end - part.begin, part.thread, part.call,
                   part.kind, part.communicator, part.root + 1, part.bytes_sent, part.bytes_received);
}

void Collectives::end_rank(Rank rank) {
  tapes_[rank].shrink();
  last_begin_ = 0;
}

std::vector<CollectivePart> Collectives::load(Rank rank) const {
  std::vector<CollectivePart> parts;
  parts.reserve(tapes_[rank].records());
  Tick begin = 0;
  tapes_[rank].for_each_record([&](NumberReader& numbers) {
    numbers.get_after(begin);
    parts.push_back({.begin = begin,
                     .end = begin + numbers.get<Tick>(),
                     .thread = numbers.get<ThreadIndex>(),
                     .call = numbers.get<EventIndex>(),
                     .kind = numbers.get<CollectiveKind>(),
                     .communicator = numbers.get<std::uint32_t>(),
                     .root = numbers.get<Rank>() - 1,
                     .bytes_sent = numbers.get(),
                     .bytes_received = numbers.get()});
  });
  // Several threads of the rank may take turns on a communicator.
  if (!std::ranges::is_sorted(parts, {}, &CollectivePart::begin))
    std::ranges::stable_sort(parts, {}, &CollectivePart::begin);
  std::unordered_map<std::uint32_t, std::size_t> counts;
  for (CollectivePart& part : parts) part.number = counts[part.communicator]++;
  return parts;
}

Dependencies::Dependencies(const Collectives& collectives, const Communicators& communicators) {
  for (std::size_t at = 0; at < communicators.size(); ++at)
    communicators_.push_back({.members = &communicators[at].members});
  for (Rank rank = 0; rank < collectives.ranks(); ++rank) {
    for (const CollectivePart& part : collectives.load(rank)) {
      OnCommunicator& on = communicators_[part.communicator];
      if (on.members->size() < 2) continue;
      if (part.number == on.instances.size()) on.instances.push_back({part.kind, part.root});
      Instance& instance = on.instances[part.number];
      instance.agrees = instance.agrees && instance.kind == part.kind && instance.root == part.root;
      ++instance.members;
      on.spans.resize(on.members->size());
      std::vector<Span>& spans = on.spans[communicators[part.communicator].position_of(rank)];
      if (spans.empty()) spans.reserve(on.instances.size());
      spans.push_back({part.begin, part.end});
    }
  }
  for (OnCommunicator& on : communicators_) {
    for (Instance& instance : on.instances) {
      if (instance.agrees && instance.members == on.members->size()) continue;
      instance.kind = CollectiveKind::other;
      ++ragged_;
    }
  }
}

void Dependencies::walk(auto start, auto needed, auto needing) const {
  using enum CollectiveKind;
  for (const OnCommunicator& on : communicators_) {
    const std::vector<Rank>& members = *on.members;
    for (std::size_t number = 0; number < on.instances.size(); ++number) {
      const CollectiveKind kind = on.instances[number].kind;
      const Rank root = on.instances[number].root;
      if (kind == other) continue;
      start();
      const bool from_root = kind == broadcast || kind == scatter;
      const bool to_root = kind == reduce || kind == gather;
      const bool is_scan = kind == scan || kind == exclusive_scan;
      // No member ends before it begins, so it does no harm that one needs itself.
      for (std::size_t at = 0; at < members.size(); ++at) {
        if (!from_root || members[at] == root) needed(members[at], on.spans[at][number].begin);
        if (is_scan) needing(members[at], on.spans[at][number].end);
      }
      for (std::size_t at = 0; at < members.size() && !is_scan; ++at) {
        if (!to_root || members[at] == root) needing(members[at], on.spans[at][number].end);
      }
    }
  }
}

void Dependencies::for_each_need(const std::vector<Tick>& shifts,
                                 const std::function<void(Rank, Rank, Tick)>& visit) const {
  Rank last = no_rank;
  Tick last_begin = 0;
  walk([&] { last = no_rank; },
       [&](Rank rank, Tick begin) {
         if (last != no_rank && begin + shifts[rank] <= last_begin) return;
         last = rank;
         last_begin = begin + shifts[rank];
       },
       [&](Rank rank, Tick end) {
         if (last != no_rank) visit(last, rank, last_begin - (end + shifts[rank]));
       });
}

std::size_t Dependencies::violations() const {
  std::size_t count = 0;
  std::vector<Tick> begins;
  Tick latest = 0;
  std::size_t sorted = 0;  // of the begins, which are put in order only if a member ends too early
  walk(
      [&] {
        begins.clear();
        latest = 0;
        sorted = 0;
      },
      [&](Rank, Tick begin) {
        begins.push_back(begin);
        latest = std::max(latest, begin);
      },
      [&](Rank, Tick end) {
        if (end >= latest) return;
        const auto unsorted = begins.begin() + static_cast<std::ptrdiff_t>(sorted);
        std::sort(unsorted, begins.end());
        std::inplace_merge(begins.begin(), unsorted, begins.end());
        sorted = begins.size();
        count += static_cast<std::size_t>(begins.end() - std::ranges::upper_bound(begins, end));
      });
  return count;
}

}  // namespace perfvault::otf2
