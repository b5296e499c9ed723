// What the interactive profile of an HTML report would otherwise ask a server for.
#pragma once

#include <string>

#include "engine/report.hpp"

namespace perfvault {

/// A JSON array with an item for each featured trial, as explorer/web/src/report/answers.ts reads it. It is
/// empty unless the report has the section `top` or `tree`.
std::string profiles_json(StoreReader& reader, const ReportResults& results);

}  // namespace perfvault
