#include "importers/tau/xml_fragments.hpp"

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

/// Blanks the control characters that XML forbids. Returns whether the text is all ASCII.
bool blank_controls(std::string& text) {
  const auto unusual = [](char byte) { return static_cast<signed char>(byte) < ' ' && byte != '\n'; };
  bool ascii = true;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), unusual)) != text.end(); ++at) {
    if (static_cast<signed char>(*at) < 0) {
      ascii = false;
    } else if (*at != '\r' && *at != '\t') {
      *at = ' ';
    }
  }
  return ascii;
}

/// Where a last character that may be incomplete begins.
std::size_t whole_characters(std::string_view text) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, text.size()); ++back) {
    if (static_cast<unsigned char>(text[text.size() - back]) >= 0xC0) return text.size() - back;
  }
  return text.size();
}

}  // namespace

void XmlFragments::feed(std::string_view bytes) {
  pending_ += bytes;
  const bool ascii = blank_controls(pending_);
  const std::string_view ready = std::string_view(pending_).substr(0, whole_characters(pending_));
  if (ascii) {
    parser_.feed(ready);
  } else {
    parser_.feed(valid_utf8(ready));
  }
  pending_.erase(0, ready.size());
}

void XmlFragments::finish() {
  try {
    parser_.feed(valid_utf8(pending_) + "</fragments>");
    parser_.finish();
  } catch (const Error&) {
    throw Error("the XML is cut off inside an element; copy it again");
  }
}

}  // namespace perfvault::tau
