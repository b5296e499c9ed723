#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/temporary.hpp"

namespace perfvault {

/// Keeps text until it can be printed: a little in memory, and the rest compressed in a temporary file.
class TextSpool {
 public:
  void add(std::string_view text);
  /// Gives all of it in order. No piece ends within the text of one `add`.
  void replay(const std::function<void(std::string_view)>& take) const;

 private:
  struct Piece {
    std::size_t size, stored_size;
  };
  std::string newest_;
  std::vector<Piece> pieces_;
  std::optional<TemporaryFile> file_;
};

}  // namespace perfvault
