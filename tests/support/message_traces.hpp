// Simulated traces of MPI programs, whose waits can be worked by hand. Times are milliseconds.
#pragma once

#include "schema/trace/timed_rows.hpp"
#include "schema/trial.hpp"

namespace perfvault::testing {

/// A rank has one thread, and each two ranks a host. All regions lie under `main`.
class MessageTrace {
 public:
  struct Call {
    ThreadIndex rank = 0;
    std::size_t position = 0;
  };
  /// A request that one call posts and another completes; a blocking call does both.
  struct Request {
    Request(Call both) : posted(both), completed(both) {}  // NOLINT(google-explicit-constructor)
    Request(Call first, Call last) : posted(first), completed(last) {}
    Call posted, completed;
  };

  explicit MessageTrace(std::size_t ranks) : regions_(ranks) {}

  /// A rank's regions come in the order of time.
  Call run(ThreadIndex rank, const std::string& region, std::int64_t from, std::int64_t to);
  void message(Request send, std::optional<Request> receive, std::int64_t bytes = 8,
               LinkKind kind = LinkKind::message);
  /// `calls` are in the order of the ranks of a communicator of their own.
  void collective(CollectiveKind kind, const std::vector<Call>& calls, ThreadIndex root = whole_trial);

  Trial trial() const;

 private:
  struct Region {
    std::string name;
    std::int64_t from_ns, to_ns;
  };
  struct Message {
    Request send;
    std::optional<Request> receive;
    std::int64_t bytes;
    LinkKind kind;
  };
  struct Operation {
    CollectiveKind kind;
    std::vector<Call> calls;
    ThreadIndex root;
  };

  std::vector<std::vector<Region>> regions_;
  std::vector<Message> messages_;
  std::vector<Operation> operations_;
};

/// Rank 0 is late out of `assemble`; rank 1 waits for it, and rank 2 for rank 1.
///
///     rank 0  assemble 0-600                       MPI_Send 600-610  solve 610-700     MPI_Barrier 700-910
///     rank 1  solve 0-100  MPI_Recv 100-620  pack 620-700  MPI_Send 700-710            MPI_Barrier 710-910
///     rank 2  solve 0-200  MPI_Recv 200-720                          solve 720-900     MPI_Barrier 900-910
MessageTrace chain_of_waits();

}  // namespace perfvault::testing
