#pragma once

#include "engine/diagnosis/load_ledger.hpp"

namespace perfvault {

/// `slow-host` and `slow-rank`: a few ranks that stand clear of their peers, and are slower at everything.
void find_slow_ranks(RunCase& run, LoadLedger& ledger);

/// " The others wait for it in MPI_Barrier, ...", or nothing if no call was seen to.
std::string waiting_sentence(const RunCase& run, const Saving& saving);

}  // namespace perfvault
