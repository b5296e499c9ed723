#include <array>

#include "engine/sql/lake/lake_tables.hpp"
#include "schema/base/dates.hpp"

namespace perfvault {
namespace {

class DateSpanRow : public Rows {
 public:
  explicit DateSpanRow(DateSpan span) : ends_{iso_date(span.first_us), iso_date(span.last_us)} {}
  bool next() override { return !std::exchange(is_given_, true); }
  RowKey key() override { return {}; }
  Cell cell(std::size_t column) override { return ends_.at(column); }

 private:
  std::array<std::string, 2> ends_;
  bool is_given_ = false;
};

}  // namespace

VirtualTable date_span_table() {
  const auto open = [](TableScan& scan) {
    return std::make_unique<DateSpanRow>(parse_date(scan.text("arg_date").value_or("")));
  };
  return {.name = "stored_date_span",
          .columns = {{"first", "TEXT"}, {"last", "TEXT"}, {"arg_date", "TEXT", Pushdown::argument}},
          .open = open,
          .streams = true,
          .reads_store = false};
}

}  // namespace perfvault
