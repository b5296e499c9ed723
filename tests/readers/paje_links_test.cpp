// Paje's links as messages.
#include "tests/readers/inputs.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/stored_rows.hpp"

namespace perfvault::testing {
namespace {

std::string ranks_with_links() {
  std::string text = paje_definitions();
  for (const char* kind : {"StartLink 30", "EndLink 31"}) {
    text += fmt::format(
        "%EventDef Paje{}\n% Time date\n% Type string\n% Container string\n% Value string\n"
        "% {}Container string\n% Key string\n% Size int\n%EndEventDef\n",
        kind, kind[0] == 'S' ? "Start" : "End");
  }
  return text + "1 M 0 MPI\n3 S M MPI_STATE\n7 0 a M 0 rank-0\n7 0 b M 0 rank-1\n";
}

TEST(PajeLinks, BelongToTheCallsThatTheFileOrdersThemWith) {
  const Imports vault;
  // All of rank 1's calls but the first start at time 5, and SimGrid ends a link after its call.
  vault.import(vault.write("run.trace", ranks_with_links() +
                                            "11 1 b S PMPI_Wait\n12 5 b S\n31 5 L 0 PTP b 1_2_7_1\n"
                                            "11 5 b S PMPI_Recv\n31 5 L 0 PTP b 1_2_8_2\n12 5 b S\n"
                                            "11 5 b S PMPI_Barrier\n12 9 b S\n"
                                            "11 3 a S PMPI_Isend\n30 3 L 0 PTP a 1_2_7_1 64\n12 3 a S\n"
                                            "11 3 a S PMPI_Ssend\n30 3 L 0 PTP a 1_2_8_2\n12 5 a S\n"
                                            "11 6 a S PMPI_Send\n30 6 L 0 PTP a 1_2_8_2 1\n12 7 a S\n"));
  const StoredTimedRows stored(vault);
  EXPECT_THAT(stored.messages(1'000'000'000),
              ElementsAre("0 PMPI_Isend@3..? > 1 ?..PMPI_Wait@5, 64 B",
                          "0 PMPI_Ssend@3..PMPI_Ssend@5 > 1 PMPI_Recv@5..PMPI_Recv@5, -1 B",
                          "0 PMPI_Send@6..PMPI_Send@7 > -1 ?..?, 1 B"));
  EXPECT_EQ(stored.links.at(0).tag, 7);
  EXPECT_EQ(stored.links.at(1).kind, LinkKind::synchronous_message);
  EXPECT_THAT(vault.warnings(), HasSubstr("only one end of 1 message"));
  vault.output({"check"});
}

TEST(PajeLinks, OfRealTracesAreMessagesOnlyWhereTheyStandForSuch) {
  SKIP_WITHOUT_CORPUS();
  const Imports vault;
  const auto links_of = [&](const std::string& name) {
    vault.import(corpus_path("paje/" + name + ".trace"));
    return StoredTimedRows(vault);
  };
  const StoredTimedRows ring = links_of("simgrid-smpi-ring-8ranks");
  EXPECT_EQ(ring.links.size(), 80U);
  for (const Link& link : ring.links) {
    EXPECT_EQ(link.to.thread, (link.from.thread + 1) % 8);
    EXPECT_EQ(named(ring.events, link.from.posted_in).name, "PMPI_Send");
    EXPECT_EQ(named(ring.events, link.to.completed_in).name, "PMPI_Wait");
  }
  const StoredTimedRows starpu = links_of("starpu14-mpi-cholesky-2ranks");
  EXPECT_EQ(std::ranges::count(starpu.links, LinkKind::message, &Link::kind), 66);
  EXPECT_EQ(starpu.links.at(0).bytes, 102400);
  EXPECT_THAT(vault.text("group_concat(message)", "import_note"), HasSubstr("11 messages received before"));
  EXPECT_EQ(std::ranges::count(links_of("eztrace08-mpi").links, LinkKind::other, &Link::kind), 680);
  EXPECT_EQ(links_of("starpu13-cholesky-3gpu-simulated").links.size(), 0U);
}

}  // namespace
}  // namespace perfvault::testing
