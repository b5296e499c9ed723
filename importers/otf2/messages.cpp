#include "importers/otf2/messages.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace perfvault::otf2 {
namespace {

/// MPI keeps the order of the messages within one.
struct Channel {
  Rank sender;
  std::uint32_t communicator, tag;

  explicit Channel(const MessageEnd& end)
      : sender(end.sender), communicator(end.communicator), tag(end.tag) {}
  bool operator==(const Channel&) const = default;
};

struct ChannelHash {
  std::size_t operator()(const Channel& channel) const noexcept {
    return ((std::uint64_t{channel.sender} << 32 | channel.communicator) * 0x9E3779B97F4A7C15) + channel.tag;
  }
};

/// A tape has its ends in the order of their completion, which is mostly that of their posting.
void sort_by(std::vector<MessageEnd>& ends, auto key) {
  if (!std::ranges::is_sorted(ends, {}, key)) std::ranges::sort(ends, {}, key);
}

}  // namespace

void Messages::add(const MessageEnd& end) {
  Side& side = (end.is_send ? sends_ : receives_)[end.receiver];
  side.tape.add(step_from(side.posted, end.posted),
                end.completed == no_time ? 0 : end.completed - end.posted + 1, end.recorded - end.posted,
                step_from(side.order, end.order), end.bytes, end.tag, end.communicator, end.sender,
                end.thread, end.posted_in, end.completed_in, end.is_synchronous);
}

std::vector<MessageEnd> Messages::load(const Side& side, Rank receiver) {
  std::vector<MessageEnd> ends;
  ends.reserve(side.tape.records());
  Tick posted = 0;
  std::uint64_t order = 0;
  side.tape.for_each_record([&](NumberReader& numbers) {
    numbers.get_after(posted);
    const auto length = numbers.get<Tick>();
    ends.push_back({.posted = posted,
                    .completed = length == 0 ? no_time : posted + length - 1,
                    .recorded = posted + numbers.get<Tick>(),
                    .order = numbers.get_after(order),
                    .bytes = numbers.get(),
                    .tag = numbers.get<std::uint32_t>(),
                    .communicator = numbers.get<std::uint32_t>(),
                    .sender = numbers.get<Rank>(),
                    .receiver = receiver,
                    .thread = numbers.get<ThreadIndex>(),
                    .posted_in = numbers.get<EventIndex>(),
                    .completed_in = numbers.get<EventIndex>(),
                    .is_synchronous = numbers.get<bool>()});
  });
  return ends;
}

void Messages::match(Rank receiver,
                     const std::function<void(const MessageEnd*, const MessageEnd*)>& visit) const {
  std::vector<MessageEnd> sends = load(sends_[receiver], receiver);
  std::vector<MessageEnd> receives = load(receives_[receiver], receiver);
  sort_by(sends,
          [](const MessageEnd& end) { return std::tie(end.sender, end.posted, end.thread, end.order); });
  sort_by(receives, [](const MessageEnd& end) { return std::tie(end.posted, end.thread, end.order); });

  // Each channel's sends are a list through `next`.
  constexpr std::size_t none = SIZE_MAX, matched = SIZE_MAX - 1;
  std::unordered_map<Channel, std::size_t, ChannelHash> first;
  std::vector<std::size_t> next(sends.size());
  for (std::size_t at = sends.size(); at-- > 0;)
    next[at] = std::exchange(first.try_emplace(Channel(sends[at]), none).first->second, at);

  for (const MessageEnd& receive : receives) {
    std::size_t& at = first.try_emplace(Channel(receive), none).first->second;
    visit(at == none ? nullptr : &sends[at], &receive);
    if (at != none) at = std::exchange(next[at], matched);
  }
  for (std::size_t at = 0; at < sends.size(); ++at) {
    if (next[at] != matched) visit(&sends[at], nullptr);
  }
}

}  // namespace perfvault::otf2
