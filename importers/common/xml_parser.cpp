#include "importers/common/xml_parser.hpp"

#include <expat.h>
#include <fmt/core.h>

#include <exception>

#include "schema/base/error.hpp"
#include "schema/limits.hpp"

namespace perfvault {

struct XmlParser::State {
  XmlHandler& handler;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> expat{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr failure;
  std::uint64_t depth = 0;

  /// No exception may cross Expat.
  template <class Work>
  static void guard(void* data, Work work) {
    State& state = *static_cast<State*>(data);
    if (state.failure) return;
    try {
      work(state);
      return;
    } catch (const Error& error) {
      state.failure = std::make_exception_ptr(state.error_here(error.what()));
    } catch (...) {
      state.failure = std::current_exception();
    }
    XML_StopParser(state.expat.get(), XML_FALSE);
  }

  Error error_here(std::string_view what) const {
    return Error(fmt::format("line {}: {}", XML_GetCurrentLineNumber(expat.get()), what));
  }

  void parse(std::string_view bytes, bool last) {
    if (XML_Parse(expat.get(), bytes.data(), static_cast<int>(bytes.size()), last) == XML_STATUS_OK) return;
    if (failure) std::rethrow_exception(failure);
    const XML_Error code = XML_GetErrorCode(expat.get());
    const bool cut_off = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
                         code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION;
    if (cut_off) throw error_here("the XML is cut off; copy the file again");
    throw error_here(fmt::format("the XML is damaged ({})", XML_ErrorString(code)));
  }
};

XmlParser::XmlParser(XmlHandler& handler) : state_(new State{handler}) {
  XML_Parser expat = state_->expat.get();
  if (expat == nullptr) throw std::bad_alloc();
  XML_SetUserData(expat, state_.get());
  XML_SetStartElementHandler(expat, [](void* data, const char* element, const char** attributes) {
    State::guard(data, [&](State& state) {
      limits::nesting.check(++state.depth);
      state.handler.start(element, XmlAttributes(attributes));
    });
  });
  XML_SetEndElementHandler(expat, [](void* data, const char* element) {
    State::guard(data, [&](State& state) {
      --state.depth;
      state.handler.end(element);
    });
  });
  XML_SetCharacterDataHandler(expat, [](void* data, const char* text, int size) {
    State::guard(data, [&](State& state) { state.handler.text({text, static_cast<std::size_t>(size)}); });
  });
  XML_SetEntityDeclHandler(expat, [](void* data, auto...) {
    State::guard(data, [](State&) { throw Error("the XML declares an entity, which no profiler does"); });
  });
}

XmlParser::~XmlParser() = default;

void XmlParser::feed(std::string_view bytes) {
  constexpr std::size_t most_at_once = 1U << 24;
  for (std::size_t offset = 0; offset < bytes.size(); offset += most_at_once) {
    state_->parse(bytes.substr(offset, most_at_once), false);
  }
}

void XmlParser::finish() { state_->parse({}, true); }

}  // namespace perfvault
