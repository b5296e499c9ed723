#include "schema/base/text.hpp"

#include <gmock/gmock.h>

#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Dates, EverydaySpellingsAgree) {
  for (const char* day : {"2025-03-31", "2025/3/31", "20250331", "31.03.2025", "31 Mar 2025",
                          "March 31, 2025", "31/03/2025", "3/31/2025", " 31-MAR-2025 "}) {
    EXPECT_EQ(iso_date(parse_date(day).first_us), "2025-03-31T00:00:00Z") << day;
    EXPECT_EQ(iso_date(parse_date(day).last_us), "2025-03-31T23:59:59Z") << day;
  }
  for (const char* moment : {"2025-03-31T14:05:00Z", "2025-03-31 14:05", "2025-03-31t16:05:00.25+02:00",
                             "2025-03-31 09:05:00 -0500", "20250331T140500Z", "@1743429900",
                             "Mon Mar 31 14:05:00 UTC 2025", "Mon, 31 Mar 2025 14:05:00 GMT"}) {
    EXPECT_EQ(iso_date(parse_date(moment).first_us), "2025-03-31T14:05:00Z") << moment;
  }
}

TEST(Dates, WhatIsAmbiguousOrImpossibleIsRefused) {
  EXPECT_THAT([] { parse_date("01/02/2024"); },
              ThrowsMessage<UsageError>(HasSubstr("2024-02-01 or 2024-01-02")));
  for (const char* text :
       {"", "2025-02-30", "25-03-31", "2025-03", "202503", "2025111", "yesterday", "2025-03-31 14:05 CEST"}) {
    EXPECT_THROW(parse_date(text), UsageError) << text;
  }
}

TEST(Text, CountsAndRanges) {
  EXPECT_EQ(counted(1, "rank"), "1 rank");
  EXPECT_EQ(counted(1234567, "rank"), "1,234,567 ranks");
  EXPECT_EQ(ranges({0, 1, 2, 3, 7, 9, 10}), "0-3, 7, 9-10");
  EXPECT_EQ(ranges({1, 3, 5}, 2), "1, 3, ...");
}

}  // namespace
}  // namespace perfvault::testing
