#include "tests/support/message_traces.hpp"

#include "importers/common/trace_builder.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault::testing {

MessageTrace::Call MessageTrace::run(ThreadIndex rank, const std::string& region, std::int64_t from,
                                     std::int64_t to) {
  regions_[rank].push_back({region, from * 1'000'000, to * 1'000'000});
  return {rank, regions_[rank].size() - 1};
}

void MessageTrace::message(Request send, std::optional<Request> receive, std::int64_t bytes, LinkKind kind) {
  messages_.push_back({send, receive, bytes, kind});
}

void MessageTrace::collective(CollectiveKind kind, const std::vector<Call>& calls, ThreadIndex root) {
  operations_.push_back({kind, calls, root});
}

Trial MessageTrace::trial() const {
  Trial trial{.format = "otf2"};
  for (std::int64_t rank = 0; rank < std::ssize(regions_); ++rank) {
    trial.threads.push_back(
        {.name = "rank " + std::to_string(rank), .rank = rank, .host = "node" + std::to_string(rank / 2)});
  }
  TraceBuilder builder(trial);
  std::vector<std::vector<EventIndex>> paths(regions_.size());
  for (ThreadIndex rank = 0; rank < regions_.size(); ++rank) {
    ThreadBuilder thread(builder, rank);
    thread.enter(regions_[rank].at(0).from_ns, builder.catalog().region("main"));
    for (const Region& region : regions_[rank]) {
      paths[rank].push_back(thread.enter(region.from_ns, builder.catalog().region(region.name)));
      thread.leave(region.to_ns);
    }
    thread.finish(regions_[rank].back().to_ns);
  }
  builder.finish();

  const auto part = [&](const Request& request) {
    const auto [rank, first] = request.posted;
    const std::size_t last = request.completed.position;
    return Participation{rank, regions_[rank][first].from_ns, regions_[rank][last].to_ns, paths[rank][first],
                         paths[rank][last]};
  };
  TimedWriter<Link> links(*trial.blocks);
  for (const Message& one : messages_)
    links.add({part(one.send), one.receive ? part(*one.receive) : Participation{}, one.kind, one.bytes});
  links.finish();

  std::vector<Communicator> communicators;
  TimedWriter<Collective> collectives(*trial.blocks);
  for (const Operation& operation : operations_) {
    const auto index = static_cast<std::uint32_t>(communicators.size());
    Communicator& communicator = communicators.emplace_back();
    for (const Call& call : operation.calls) {
      communicator.members.push_back(call.rank);
      collectives.add({part(call), operation.kind, index, 0, operation.root});
    }
  }
  collectives.finish();
  write_communicators(*trial.blocks, communicators);
  return trial;
}

MessageTrace chain_of_waits() {
  MessageTrace trace(3);
  trace.run(0, "assemble", 0, 600);
  trace.run(1, "solve", 0, 100);
  trace.run(2, "solve", 0, 200);
  trace.message(trace.run(0, "MPI_Send", 600, 610), trace.run(1, "MPI_Recv", 100, 620), 3000);
  trace.run(1, "pack", 620, 700);
  trace.message(trace.run(1, "MPI_Send", 700, 710), trace.run(2, "MPI_Recv", 200, 720), 1000);
  trace.run(0, "solve", 610, 700);
  trace.run(2, "solve", 720, 900);
  trace.collective(CollectiveKind::barrier,
                   {trace.run(0, "MPI_Barrier", 700, 910), trace.run(1, "MPI_Barrier", 710, 910),
                    trace.run(2, "MPI_Barrier", 900, 910)});
  return trace;
}

}  // namespace perfvault::testing
