#include "engine/sql/message_table.hpp"

#include <algorithm>

#include "engine/messages/mpi_trace.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault {
namespace {

class MessageRows : public TrialRows {
 public:
  enum {
    trial_id,
    sender,
    receiver,
    bytes,
    tag,
    communicator,
    synchronous,
    sender_thread_id,
    receiver_thread_id,
    send_posted_ns,
    send_completed_ns,
    receive_posted_ns,
    receive_completed_ns,
    send_event,
    receive_event,
    send_path_id,
    receive_path_id
  };
  using TrialRows::TrialRows;

  Cell cell(std::size_t column) override {
    const Link& link = links_[next_link_ - 1];
    const auto known = [](std::int64_t value, std::int64_t none) {
      return value == none ? Cell() : Cell(value);
    };
    switch (column) {
      case trial_id:
        return number(trial().info().id);
      case sender:
        return rank(link.from.thread);
      case receiver:
        return rank(link.to.thread);
      case bytes:
        return known(link.bytes, -1);
      case tag:
        return known(link.tag, -1);
      case communicator:
        return link.communicator == no_communicator ? Cell() : Cell(communicator_name(link.communicator));
      case synchronous:
        return std::int64_t{link.kind == LinkKind::synchronous_message};
      case sender_thread_id:
        return thread_id(link.from.thread);
      case receiver_thread_id:
        return thread_id(link.to.thread);
      case send_posted_ns:
        return known(link.from.posted_ns, no_time);
      case send_completed_ns:
        return known(link.from.completed_ns, no_time);
      case receive_posted_ns:
        return known(link.to.posted_ns, no_time);
      case receive_completed_ns:
        return known(link.to.completed_ns, no_time);
      default:
        return call(
            column == send_event || column == send_path_id ? link.from.posted_in : link.to.completed_in,
            column == send_event || column == receive_event);
    }
  }

  RowKey key() override {
    return key_in_trial(static_cast<std::uint64_t>(blocks_->id(wanted_[next_block_ - 1])), next_link_);
  }

 private:
  Cell rank(ThreadIndex thread) {
    return thread == whole_trial ? Cell() : Cell(trial().threads()[thread].rank);
  }

  Cell call(EventIndex path, bool by_name) {
    if (path == no_event) return {};
    const std::vector<Event>& events = trial().events();
    if (by_name) return named(events, path).name;
    return events[path].kind == EventKind::path ? Cell(events[path].id) : Cell();
  }

  std::string_view communicator_name(std::uint32_t index) {
    if (communicators_.empty()) communicators_ = read_communicators(scan().reader(), trial().info());
    return communicators_[index].name;
  }

  void start_trial() override {
    blocks_ = std::make_unique<TimedBlocks<Link>>(scan().reader(), trial().info(), TimedSearch{});
    scan().add_work(100 * blocks_->size());
    const auto wanted_rank = scan().integer("receiver");
    const auto wanted_thread = scan().integer("receiver_thread_id");
    wanted_.clear();
    for (std::size_t block = 0; block < blocks_->size(); ++block) {
      const ThreadIndex owner = blocks_->owner(block);
      const bool exists = owner < trial().threads().size();
      if ((!wanted_rank || (exists && rank(owner) == Cell(*wanted_rank))) &&
          (!wanted_thread || (exists && thread_id(owner) == Cell(*wanted_thread)))) {
        wanted_.push_back(block);
      }
    }
    communicators_.clear();
    links_.clear();
    next_block_ = next_link_ = 0;
  }

  bool next_in_trial() override {
    for (;;) {
      while (next_link_ < links_.size()) {
        if (is_message(links_[next_link_++])) return true;
      }
      if (next_block_ == wanted_.size()) return false;
      links_ = blocks_->rows(wanted_[next_block_++]);
      scan().add_work(14 * links_.size());
      next_link_ = 0;
    }
  }

  std::uint64_t size_in_trial() override {
    std::uint64_t rows = 0;
    for (const std::size_t block : wanted_) rows += blocks_->items(block);
    return rows;
  }

  std::unique_ptr<TimedBlocks<Link>> blocks_;
  std::vector<std::size_t> wanted_;
  std::vector<Communicator> communicators_;
  std::vector<Link> links_;
  std::size_t next_block_ = 0, next_link_ = 0;
};

}  // namespace

VirtualTable message_table() {
  return {"message",
          {trial_id_column(),
           {"sender", "INTEGER"},
           {"receiver", "INTEGER", Pushdown::equality, 10},
           {"bytes", "INTEGER"},
           {"tag", "INTEGER"},
           {"communicator", "TEXT"},
           {"synchronous", "INTEGER"},
           {"sender_thread_id", "INTEGER"},
           {"receiver_thread_id", "INTEGER", Pushdown::equality, 10},
           {"send_posted_ns", "INTEGER"},
           {"send_completed_ns", "INTEGER"},
           {"receive_posted_ns", "INTEGER"},
           {"receive_completed_ns", "INTEGER"},
           {"send_event", "TEXT"},
           {"receive_event", "TEXT"},
           {"send_path_id", "INTEGER"},
           {"receive_path_id", "INTEGER"}},
          [](TableScan& scan) { return std::make_unique<MessageRows>(scan); }};
}

}  // namespace perfvault
