#pragma once

// SQLite does not notice a changed letter or digit in a row, so each trial has a block of its rows'
// checksums. They leave out ids, and so hold in any store. docs/file-format.md says what they cover.

#include "schema/store/packed_trial.hpp"

namespace perfvault {

inline constexpr std::string_view row_checksums_kind = "row-checksums";

/// The summaries' regions must be in event order.
Block row_checksums_block(const PackedTrial& packed);

/// Throws DamagedBlock, naming the rows, unless they are those that the block was made from.
void verify_rows(const PackedTrial& packed, const Block& checksums);

}  // namespace perfvault
