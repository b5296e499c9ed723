#include "schema/base/dates.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <vector>

#include "schema/base/error.hpp"

namespace perfvault {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const char* const berlin = "CET-1CEST,M3.5.0,M10.5.0/3";

class LocalZone {
 public:
  explicit LocalZone(const char* zone) {
    if (const char* before = std::getenv("TZ")) before_ = before;
    setenv("TZ", zone, 1);
    tzset();
  }
  LocalZone(const LocalZone&) = delete;
  LocalZone& operator=(const LocalZone&) = delete;
  ~LocalZone() {
    before_ ? setenv("TZ", before_->c_str(), 1) : unsetenv("TZ");
    tzset();
  }

 private:
  std::optional<std::string> before_;
};

std::string in_zone(const char* zone, const char* text) {
  const LocalZone local(zone);
  return iso_date(parse_date(text).first_us);
}

TEST(Dates, AsDateAndGitPrintThem) {
  for (const auto& [zone, text] : {std::pair{"UTC0", "Sat Dec 26 13:53:58 UTC 2026"},
                                   {berlin, "Sat, 26 Dec 2026 14:53:58 +0100"},
                                   {berlin, "Sat Dec 26 14:53:58 CET 2026"},
                                   {"EST5", "Sat Dec 26 08:53:58 EST 2026"},
                                   {"EST5", "Sat 26 Dec 2026 08:53:58 AM EST"},
                                   {"EST5", "Sat Dec 26 01:53:58 PM UTC 2026"},
                                   {"GMT0", "Sat 26 Dec 13:53:58 GMT 2026"},
                                   {"IST-5:30", "Saturday 26 December 2026 07:23:58 PM IST"},
                                   {"AEDT-11", "Sun 27 Dec 2026 12:53:58 a.m. AEDT"},
                                   {"UTC0", "Sat Dec 26 16:53:58 +03 2026"},
                                   {"UTC0", "Sat Dec 26 14:53:58 2026 +0100"},
                                   {berlin, "2026-12-26 14:53:58 CET"},
                                   {berlin, "Sat Dec 26 13:53:58 2026"}}) {
    EXPECT_EQ(in_zone(zone, text), "2026-12-26T13:53:58Z") << text;
  }
}

TEST(Dates, TheZoneNameTellsTheHourThatComesTwice) {
  EXPECT_EQ(in_zone(berlin, "Sun Oct 25 02:30:00 CEST 2026"), "2026-10-25T00:30:00Z");
  EXPECT_EQ(in_zone(berlin, "Sun Oct 25 02:30:00 CET 2026"), "2026-10-25T01:30:00Z");
}

TEST(Dates, AnotherZonesNameIsNotGuessed) {
  EXPECT_THAT([] { in_zone(berlin, "Sat Dec 26 07:53:58 CST 2026"); },
              ThrowsMessage<UsageError>(HasSubstr("offset")));
  EXPECT_THROW(in_zone(berlin, "Sat Dec 26 13:53:58 PM UTC 2026"), UsageError);
}

RC_GTEST_PROP(Dates, WhatStrftimePrintsReadsBack, ()) {
  const std::time_t moment =
      *rc::gen::resize(100, rc::gen::inRange<std::time_t>(1'000'000'000, 2'000'000'000));
  const LocalZone local(*rc::gen::elementOf(
      std::vector<const char*>{berlin, "EST5EDT,M3.2.0,M11.1.0", "<+0545>-5:45", "UTC0"}));
  const char* format =
      *rc::gen::elementOf(std::vector<const char*>{"%a %b %e %H:%M:%S %Z %Y", "%a %d %b %Y %I:%M:%S %p %Z",
                                                   "%a %b %e %I:%M:%S %p %Z %Y", "%a %e %b %H:%M:%S %Z %Y"});
  std::tm fields{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), format, localtime_r(&moment, &fields));
  RC_ASSERT(parse_date(text.data()).first_us == moment * 1'000'000);
}

TEST(Durations, HaveUnits) {
  for (const auto& [text, seconds] : {std::pair{"2000ms", 2.0},
                                      {"3s", 3},
                                      {" 1.5 min ", 90},
                                      {"40 \u00b5s", 40e-6},
                                      {"40\u03bcs", 40e-6},
                                      {"40us", 40e-6},
                                      {"7 NS", 7e-9},
                                      {"2h", 7200},
                                      {"0.25", 0.25},
                                      {"1e3ms", 1},
                                      {"-2", -2}}) {
    EXPECT_EQ(parse_duration(text), seconds) << text;
  }
  for (const char* text : {"", "s", "5m", "1,5s", "1m30s", "nan", "inf", "1e308h", "3 s sec", "3 days"})
    EXPECT_THROW(parse_duration(text), UsageError) << text;
}

}  // namespace
}  // namespace perfvault
