#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>

#include "schema/base/error.hpp"

/// Called by the stubs in deferred_libraries.S. The function's name and version follow the library's name.
extern "C" __attribute__((used)) void* perfvault_find_deferred(const char* library) {
  const char* name = library + std::strlen(library) + 1;
  const char* version = name + std::strlen(name) + 1;
  void* address = nullptr;
  // The search is global, so that a preloaded library comes first, as it would without the stubs.
  if (dlopen(library, RTLD_LAZY | RTLD_GLOBAL) != nullptr)
    address = *version != '\0' ? dlvsym(RTLD_DEFAULT, name, version) : dlsym(RTLD_DEFAULT, name);
  if (address != nullptr) return address;
  throw perfvault::Error(
      fmt::format("this needs the library {}, which cannot be loaded ({}); install it, or add its folder to "
                  "LD_LIBRARY_PATH",
                  library, dlerror()));
}
