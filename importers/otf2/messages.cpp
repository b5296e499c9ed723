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

/// A tape has its ends in the order of their completion, which is mostly this one too. Sends come a sender at
/// a time, and their order matters only within one.
auto posting_order(const MessageEnd& end) {
  return std::tuple(end.is_send ? end.sender : 0, end.posted, end.thread, end.order);
}

/// What an end mostly shares with the one before it, and then leaves off the tape.
auto route(auto& end) {
  return std::tie(end.is_send, end.is_synchronous, end.communicator, end.sender, end.receiver, end.thread,
                  end.posted_in, end.completed_in);
}

}  // namespace

void Messages::add(const MessageEnd& end) {
  Side& side = (end.is_send ? sends_ : receives_)[end.receiver];
  if (posting_order(end) < posting_order(side.last)) side.is_in_order = false;
  const auto add = [&](auto... new_route) {
    side.tape.add(step_from(side.last.posted, end.posted),
                  end.completed == no_time ? 0 : end.completed - end.posted + 1, end.recorded - end.posted,
                  step_from(side.last.order, end.order), end.bytes, end.tag, sizeof...(new_route),
                  new_route...);
  };
  if (route(end) == route(side.last)) return add();
  std::apply(add, route(end));
  route(side.last) = route(end);
}

void Messages::for_each_end(const Side& side, auto visit) {
  MessageEnd end;
  side.tape.for_each_record([&](NumberReader& numbers) {
    numbers.get_after(end.posted);
    const auto length = numbers.get<Tick>();
    end.completed = length == 0 ? no_time : end.posted + length - 1;
    end.recorded = end.posted + numbers.get<Tick>();
    numbers.get_after(end.order);
    end.bytes = numbers.get();
    end.tag = numbers.get<std::uint32_t>();
    if (numbers.get() > 0)
      std::apply([&]<class... Field>(Field&... field) { ((field = numbers.get<Field>()), ...); }, route(end));
    visit(end);
  });
}

std::vector<MessageEnd> Messages::load_in_order(const Side& side) {
  std::vector<MessageEnd> ends;
  ends.reserve(side.tape.records());
  for_each_end(side, [&](const MessageEnd& end) { ends.push_back(end); });
  if (!side.is_in_order) std::ranges::sort(ends, {}, posting_order);
  return ends;
}

void Messages::match(Rank receiver,
                     const std::function<void(const MessageEnd*, const MessageEnd*)>& visit) const {
  const std::vector<MessageEnd> sends = load_in_order(sends_[receiver]);

  // Each channel's sends are a list through `next`.
  constexpr std::size_t none = SIZE_MAX, matched = SIZE_MAX - 1;
  std::unordered_map<Channel, std::size_t, ChannelHash> first;
  std::vector<std::size_t> next(sends.size());
  for (std::size_t at = sends.size(); at-- > 0;)
    next[at] = std::exchange(first.try_emplace(Channel(sends[at]), none).first->second, at);

  const auto match_receive = [&](const MessageEnd& receive) {
    std::size_t& at = first.try_emplace(Channel(receive), none).first->second;
    visit(at == none ? nullptr : &sends[at], &receive);
    if (at != none) at = std::exchange(next[at], matched);
  };
  if (receives_[receiver].is_in_order) {
    for_each_end(receives_[receiver], match_receive);
  } else {
    std::ranges::for_each(load_in_order(receives_[receiver]), match_receive);
  }
  for (std::size_t at = 0; at < sends.size(); ++at) {
    if (next[at] != matched) visit(&sends[at], nullptr);
  }
}

}  // namespace perfvault::otf2
