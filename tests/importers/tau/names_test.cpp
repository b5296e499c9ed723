#include "importers/tau/names.hpp"

#include <gmock/gmock.h>

#include "importers/tau/java_text.hpp"

namespace perfvault::tau {
namespace {

TEST(TauNames, AreTrimmedAndCollapsed) {
  EXPECT_EQ(clean_name("  f [{a.c} {1}]   => g()  "), "f [{a.c} {1}] => g()");
  EXPECT_EQ(clean_name("   "), "<unnamed>");
}

TEST(TauNames, SplitIntoFunctionAndPosition) {
  struct Example {
    std::string name, function, short_name, file;
    int line;
  };
  const std::vector<Example> examples{
      {"int f(int) C [{f.c} {3,1}-{7,1}]", "int f(int)", "f", "f.c", 3},
      {"int f(int) C [{f.c} {3,1}-{7,1}] [THROTTLED]", "int f(int)", "f", "f.c", 3},
      {"MPI_Send() [THROTTLED]", "MPI_Send()", "MPI_Send", "", 0},
      {".TAU application", ".TAU application", ".TAU application", "", 0},
      {"ICE::MELT [{/my src/ice.f90} {26,14}]", "ICE::MELT", "ICE::MELT", "/my src/ice.f90", 26},
      {"[SUMMARY] g [{/src/g.c}]", "[SUMMARY] g", "[SUMMARY] g", "/src/g.c", 0},
      {"[SAMPLE] g [{(unknown)} {0}]", "[SAMPLE] g", "[SAMPLE] g", "", 0},
      {"[SAMPLE] UNRESOLVED libm.so ADDR 0x7f3a", "[SAMPLE] UNRESOLVED libm.so",
       "[SAMPLE] UNRESOLVED libm.so", "", 0},
      {"barrier enter/exit [OpenMP]", "barrier enter/exit [OpenMP]", "barrier enter/exit", "", 0},
      {"paralleldo [OpenMP location: file:/src/push.F95 <72, 150>]", "paralleldo [OpenMP]", "paralleldo",
       "/src/push.F95", 72},
      {"OpenMP_IMPLICIT_BARRIER: [OPENMP] compute [{m.c} {86}]", "OpenMP_IMPLICIT_BARRIER: [OPENMP] compute",
       "OpenMP_IMPLICIT_BARRIER: compute", "m.c", 86},
      {"OpenMP_PARALLEL_REGION: merge(std::map<int, A*>&) [{u.cc} {10,0}]",
       "OpenMP_PARALLEL_REGION: merge(std::map<int, A*>&)", "OpenMP_PARALLEL_REGION: merge", "u.cc", 10},
      {"Loop: void f(int) C [{f.c} {5,3}-{9,3}]", "Loop: void f(int)", "Loop: f", "f.c", 5},
      {"int f(int) C [{f.c} {5,1}-{11,1}] [ <n> = <100> ]", "int f(int) [ <n> = <100> ]", "f [ <n> = <100> ]",
       "f.c", 5},
      {"int f() [{f.c} {1}] => [SAMPLE] g [{g.c} {2}]", "int f() => [SAMPLE] g", "f => [SAMPLE] g", "g.c", 2},
  };
  for (const Example& example : examples) {
    const Event event =
        describe_timer(example.name, is_overlay(example.name, "") ? EventKind::overlay : EventKind::region);
    EXPECT_EQ(std::tie(event.function, event.short_name, event.file, event.line),
              std::tie(example.function, example.short_name, example.file, example.line));
  }
}

TEST(TauNames, TellOverlaysFromRegionsAndPaths) {
  for (const char* name :
       {"[SAMPLE] f", "[SUMMARY] f", "[UNWIND] f", "[CONTEXT] f", "[INTERMEDIATE] f", "[CALLSITE] f",
        "a => [CONTEXT] a => b", "f [ <n> = <1> ]", "a => f [ <n> = <1> ] => g"}) {
    EXPECT_TRUE(is_overlay(name, "")) << name;
  }
  EXPECT_TRUE(is_overlay("f", "TAU_PARAM | TAU_USER"));
  for (const char* name : {"f", "a => b", "Iteration [5]", "[OPENMP] f", "f [SAMPLE] g"}) {
    EXPECT_FALSE(is_overlay(name, "TAU_PARAMETERS")) << name;
  }
  EXPECT_THAT(split_chain("main => A::operator<=>(A)"), ::testing::ElementsAre("main", "A::operator<=>(A)"));
}

TEST(TauNames, GiveMetricsTheirClock) {
  for (const char* name : {"TIME", "Time", "GET_TIME_OF_DAY", "P_WALL_CLOCK_TIME", "LINUX_TIMERS"}) {
    EXPECT_EQ(describe_metric(name).clock, Clock::wall) << name;
    EXPECT_EQ(describe_metric(name).stored_per_unit, 1e6) << name;
  }
  EXPECT_EQ(describe_metric("CPU_TIME").clock, Clock::cpu);
  EXPECT_EQ(describe_metric("P_VIRTUAL_TIME").clock, Clock::cpu);
  EXPECT_EQ(describe_metric("TAUGPU_TIME").clock, Clock::other);
  EXPECT_EQ(describe_metric("PAPI_NATIVE_TIME_STAMP").unit, "count");
  const Metric rate = describe_metric("(PAPI_FP_INS / TIME)");
  EXPECT_FALSE(rate.additive);
  EXPECT_EQ(rate.clock, Clock::none);
}

TEST(TauNames, UseJavasEncodingInPpk) {
  const std::string utf8 = "\xC3\xA9\xF0\x9F\x98\x80";  // U+00E9 U+1F600
  const std::string java = "\xC3\xA9\xED\xA0\xBD\xED\xB8\x80";
  EXPECT_EQ(to_java_text(utf8), java);
  EXPECT_EQ(from_java_text(java), utf8);
  EXPECT_EQ(from_java_text("a\xC0\x80"), std::string("a\0", 2));
  EXPECT_EQ(from_java_text("\xED\xA0\xBD"), "\xED\xA0\xBD");
}

}  // namespace
}  // namespace perfvault::tau
