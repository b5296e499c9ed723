#include "schema/rules/region_names.hpp"

namespace perfvault {

void refresh_names(Event& region) {
  if (region.short_name == "operator") region.short_name = "operator()";
}

}  // namespace perfvault
