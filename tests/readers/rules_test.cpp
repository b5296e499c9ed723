#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "schema/rules/clocks.hpp"
#include "schema/rules/region_names.hpp"

namespace perfvault {
namespace {

TEST(RegionNames, KeepTheScopesOfLambdasAndTheBracketsOfOperators) {
  const std::map<std::string, std::string> names{
      {"Grid::apply(int) const::{lambda(int)#1}::operator()(int) const",
       "Grid::apply(int) const::{lambda(int)#1}::operator()"},
      {"auto A::f() const &::Local::run(int)", "A::f() const &::Local::run"},
      {"void A::operator()(int) const::{lambda()#2}::operator()() const",
       "A::operator()(int) const::{lambda()#2}::operator()"},
      {"operator()", "operator()"},
      {"Kernel::operator() const", "Kernel::operator()"},
      {"[SAMPLE] operator()", "[SAMPLE] operator()"},
      {"void *operator new(unsigned long)", "operator new"},
      {"void run<int, operator_t>(int)", "run<int, operator_t>"},
      {"operator_t make_operator()", "make_operator"},
      {"solve(Grid&) [clone ._omp_fn.1]", "solve._omp_fn.1"}};
  for (const auto& [function, expected] : names) EXPECT_EQ(short_function_name(function), expected);
}

TEST(RegionNames, OfAStoredRegionAreRefreshed) {
  Event region{.name = "operator() [libm.so.6]", .function = "operator()", .short_name = "operator"};
  refresh_names(region);
  EXPECT_EQ(region.short_name, "operator()");
  EXPECT_EQ(region.module, "libm.so.6");
}

TEST(RegionNames, GiveAModuleOnlyWhereTheyNameOne) {
  const auto module = [](const std::string& name, const std::string& file = "") {
    return module_in_name({.name = name, .function = name, .file = file});
  };
  EXPECT_EQ(module("a.out+0x1f"), "a.out");
  EXPECT_EQ(module("main => [SAMPLE] UNRESOLVED /lib/libm.so"), "libm.so");
  EXPECT_EQ(module("[SAMPLE] exp", "/lib/libm.so.6"), "libm.so.6");
  EXPECT_EQ(module("iteration [5]", "a.c"), "");
  EXPECT_EQ(module("[SAMPLE] UNRESOLVED UNKNOWN"), "");
}

RC_GTEST_PROP(RegionNames, AreNeverEmptyAndRefreshToThemselves, ()) {
  const auto parts = *rc::gen::nonEmpty(rc::gen::container<std::vector<std::string>>(
      rc::gen::element<std::string>("f", " ", "(", ")", "<", ">", "::", "operator", " const", "&", "{", "}",
                                    " [clone .a]", "+0x", "]")));
  Event region{.name = "g"};
  for (const std::string& part : parts) region.name += part;
  region.function = region.name;
  refresh_names(region);
  Event again = region;
  refresh_names(again);
  RC_ASSERT(!region.short_name.empty());
  RC_ASSERT(again.short_name == region.short_name);
}

Metric recognised(const std::string& name) {
  Metric metric{.name = name};
  recognise_clock(metric);
  return metric;
}

TEST(Clocks, AreKnownByTheirNames) {
  for (const char* name : {"perf::task-clock", "cpu-clock", "perf::PERF_COUNT_SW_CPU_CLOCK:u=1",
                           "PAPI_NATIVE_perf::TASK-CLOCK"}) {
    EXPECT_EQ(recognised(name).clock, Clock::cpu) << name;
    EXPECT_EQ(recognised(name).stored_per_unit, 1e9) << name;
  }
  EXPECT_EQ(recognised("PAPI_TIME").clock, Clock::wall);
  EXPECT_EQ(recognised("PAPI_VIRTUAL_TIME").clock, Clock::cpu);
  EXPECT_EQ(recognised("PAPI_VIRTUAL_TIME").stored_per_unit, 1e6);
  for (const char* name : {"time steps", "PAPI_TOT_CYC", "task-clocks"})
    EXPECT_EQ(recognised(name).unit, "count") << name;
}

TEST(Clocks, TimeIsTheMostDependableOne) {
  const auto chosen = [](const std::vector<std::string>& names) -> std::string {
    std::vector<Metric> metrics;
    for (const std::string& name : names) recognise_tau_clock(metrics.emplace_back(Metric{.name = name}));
    const auto time = time_metric_among(metrics);
    return time ? names[*time] : "none";
  };
  EXPECT_EQ(chosen({"GET_TIME_OF_DAY", "TIME"}), "TIME");
  EXPECT_EQ(chosen({"LINUX_TIMERS", "GET_TIME_OF_DAY", "CLOCK_GET_TIME"}), "GET_TIME_OF_DAY");
  EXPECT_EQ(chosen({"CPU_TIME", "PAPI_TIME"}), "PAPI_TIME");
  EXPECT_EQ(chosen({"perf::task-clock", "CPU_TIME"}), "CPU_TIME");
  EXPECT_EQ(chosen({"TAUGPU_TIME", "PAPI_TOT_CYC"}), "none");
}

}  // namespace
}  // namespace perfvault
