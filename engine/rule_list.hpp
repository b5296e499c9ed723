// The rules that tell work from waiting, as a table.
#pragma once

#include "engine/table.hpp"
#include "schema/store/user_rules.hpp"

namespace perfvault {

/// In the order in which they apply: the users' rules, newest first, and then the built-in ones.
Table rules_table(const std::vector<UserRule>& added);

}  // namespace perfvault
