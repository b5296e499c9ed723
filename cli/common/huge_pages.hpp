#pragma once

namespace perfvault {

/// Asks for the heap's next 256 MiB to be in huge pages. A large trial touches its memory once, and a fault
/// for each small page would be a fifth of the work. Call it before other threads start.
void prefer_huge_pages();

}  // namespace perfvault
