// An analysis with parameters, as a value: what a front end asks for, and where a finding says to look.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfvault {

/// A parameter's name, and its value as a user would type it. A flag needs no value.
struct NamedValue {
  std::string name;
  std::string value;
};

///   AnalysisRequest{"threads", {{"trials", "@3"}, {"event", "solve"}, {"sorted"}}}
struct AnalysisRequest {
  std::string analysis;
  std::vector<NamedValue> arguments;  // a parameter that repeats has one for each value
};

/// "perfvault threads @3 solve --sorted", quoted for a POSIX shell. With a `store`, it names that too.
std::string command_line(const AnalysisRequest& request, std::string_view store = {});

/// "SELECT * FROM threads('@3', 'solve') WHERE arg_sorted = 1"
std::string sql_query(const AnalysisRequest& request);

}  // namespace perfvault
