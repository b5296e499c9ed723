#include "engine/activity.hpp"

#include <gtest/gtest.h>

#include "importers/common/event_catalog.hpp"
#include "schema/rules/mpi_functions.hpp"

namespace perfvault {
namespace {

/// The activity at the end of a call chain.
Activity under(const std::vector<std::string>& chain, const ActivityRules& rules = {}) {
  std::vector<Event> events;
  EventCatalog catalog(events);
  EventIndex path = no_event;
  for (const auto& name : chain) path = catalog.frame(path, catalog.region(name));
  const EventIndex line = catalog.place(path, PathRole::line, "a.c", 1);
  return event_activities(events, rules)[line];
}

TEST(Activity, AnMpiCallIsAFunctionOfTheStandard) {
  for (const char* name : {"MPI_Allreduce", "PMPI_Allreduce", "mpi_allreduce_", "pmpi_allreduce__",
                           "MPI_ALLREDUCE", "mpi_allreduce_f08_", "MPI_Allreduce_c"}) {
    EXPECT_EQ(mpi_function(name), "allreduce") << name;
  }
  for (const char* name :
       {"mpi_amr_comm_setup_", "MPI_", "mpi", "my_MPI_Send", "mpi_comm_setup", "", "MPI_Sendx"}) {
    EXPECT_EQ(mpi_function(name), "") << name;
  }
}

TEST(Activity, CalleesInheritCommunicationAndWaiting) {
  EXPECT_EQ(under({"main", "PMPI_Wait", "progress", "pthread_cond_wait"}), Activity::communication);
  EXPECT_EQ(under({"main", "gomp_team_barrier_wait_end", "do_spin"}), Activity::idle);
  EXPECT_EQ(under({"start_thread", "__kmp_fork_barrier(int, int)", "sched_yield"}), Activity::idle);
  EXPECT_EQ(under({"main", "void exchange(MPI_Comm)", "wait_for_input"}), Activity::working);
}

TEST(Activity, ATaskRunAtABarrierIsWork) {
  EXPECT_EQ(under({"__kmpc_barrier", "__kmp_invoke_task(int)", "solve"}), Activity::working);
  EXPECT_EQ(under({"gomp_team_barrier_wait_end", "main._omp_fn.1", "solve"}), Activity::working);
}

TEST(Activity, PatternsReplaceTheRules) {
  EXPECT_EQ(under({"MPI_Send"}, {.communication = "^shmem_"}), Activity::working);
  EXPECT_EQ(under({"shmem_put", "memcpy"}, {.communication = "^shmem_"}), Activity::communication);
  EXPECT_EQ(under({"GOMP_barrier"}, {.idle = ""}), Activity::working);
  EXPECT_THROW(under({"f"}, {.idle = "("}), UsageError);
}

TEST(ShortNames, LoseTheReturnTypeAndParametersOnly) {
  const std::map<std::string, std::string> names{
      {"FILE *ffopen(const char *, real (*)[3]) C", "ffopen"},
      {"std::map<int, int> &ns::Grid<int, 2>::at(int) const", "ns::Grid<int, 2>::at"},
      {"bool Key::operator<(const Key &) const", "Key::operator<"},
      {"void Kernel::operator()(int)", "Kernel::operator()"},
      {"(anonymous namespace)::step(double)", "(anonymous namespace)::step"},
      {"Loop: solve()", "Loop: solve"},
      {"solve (phase 2)", "solve (phase 2)"},
      {".TAU application", ".TAU application"}};
  for (const auto& [function, expected] : names) EXPECT_EQ(short_function_name(function), expected);
}

}  // namespace
}  // namespace perfvault
