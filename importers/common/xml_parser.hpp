#pragma once

#include <memory>
#include <optional>
#include <string_view>

namespace perfvault {

class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}

  std::optional<std::string_view> find(std::string_view name) const {
    for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
      if (name == pair[0]) return pair[1];
    }
    return std::nullopt;
  }
  /// Empty if it is missing.
  std::string_view text(std::string_view name) const { return find(name).value_or(""); }

 private:
  const char** pairs_;
};

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;
  virtual void start(std::string_view element, XmlAttributes attributes) = 0;
  virtual void end(std::string_view element) = 0;
  /// A text may come in several pieces.
  virtual void text(std::string_view /*piece*/) {}
};

/// Streams a document to a handler. Entity declarations and runaway nesting are refused. Every Error, the
/// handler's too, gains the line number.
class XmlParser {
 public:
  explicit XmlParser(XmlHandler& handler);
  ~XmlParser();

  void feed(std::string_view bytes);
  /// Throws Error if the document is not whole.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfvault
