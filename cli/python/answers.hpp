// The requests that read a store. With --chart, the last two draw their result and send no rows.
#pragma once

#include "cli/common/command.hpp"
#include "cli/python/reply.hpp"

namespace perfvault {

/// Replies with the registry, if the store can be read.
void describe_analyses(const Arguments& arguments);
/// {"analysis": "top", "arguments": [["trials", "@3"], ["limit", "5"]]}
void answer_analysis(const Json& request, const Arguments& arguments);
/// {"query": "SELECT ?", "parameters": [1]}, or the parameters as an object, by their names.
void answer_query(const Json& request, const Arguments& arguments);

}  // namespace perfvault
