#pragma once

#include <string>

#include "importers/common/xml_parser.hpp"

namespace perfvault::tau {

/// Parses XML as TAU writes it: any number of roots, with stray control characters and bytes that are not
/// UTF-8. The handler sees them inside one element, where no DOCTYPE can stand, so no entity is ever defined.
class XmlFragments {
 public:
  explicit XmlFragments(XmlHandler& handler) : parser_(handler) {}

  void feed(std::string_view bytes);
  /// Throws Error if the input ended inside an element.
  void finish();

 private:
  XmlParser parser_;
  std::string pending_ = "<fragments>";  // later the last bytes, which may be half a character
};

}  // namespace perfvault::tau
