#include "cli/common/huge_pages.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace perfvault {

void prefer_huge_pages() {
  constexpr int mebibyte = 1 << 20;
  constexpr std::size_t left_in_small_pages = 16 * mebibyte;  // all that a small trial needs
  mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);
  mallopt(M_TRIM_THRESHOLD, 512 * mebibyte);

  auto* const start = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, 256 * mebibyte);
  void* volatile grows_the_heap = std::malloc(mebibyte);
  std::free(grows_the_heap);
  mallopt(M_TOP_PAD, mebibyte);
  const auto grown = static_cast<std::size_t>(static_cast<char*>(sbrk(0)) - start);
  if (grown > left_in_small_pages)
    madvise(start + left_in_small_pages, grown - left_in_small_pages, MADV_HUGEPAGE);
}

}  // namespace perfvault
