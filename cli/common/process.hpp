// What holds for every command: its store, its signals and its threads.
#pragma once

#include "cli/common/command.hpp"
#include "schema/store/store.hpp"

namespace perfvault {

Options process_options();
/// `main` calls it before the command runs.
void prepare_process(const Arguments& arguments);
StoreOptions store_options(const Arguments& arguments);

}  // namespace perfvault
