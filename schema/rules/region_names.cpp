#include "schema/rules/region_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "schema/base/text.hpp"
#include "schema/rules/kernel_names.hpp"

namespace perfvault {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Where the bracket that `text[close]` closes was opened.
std::size_t opening_bracket(std::string_view text, std::size_t close) {
  std::size_t depth = 0;
  for (std::size_t at = close + 1; at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return nowhere;
}

/// Skips what may follow a parameter list. "C" is TAU's mark of C linkage.
std::string_view past_qualifiers(std::string_view text) {
  constexpr std::array<std::string_view, 7> qualifiers{" ",      "const", "volatile", "noexcept",
                                                       "static", "&",     "C"};
  for (std::size_t before = nowhere; text.size() < before;) {
    before = text.size();
    for (const auto qualifier : qualifiers) {
      if (text.starts_with(qualifier)) text.remove_prefix(qualifier.size());
    }
  }
  return text;
}

constexpr std::string_view operator_word = "operator";

bool is_operator_at(std::string_view text, std::size_t at) {
  const auto in_word = [&](std::size_t index) {
    return index < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[index])) != 0 || text[index] == '_');
  };
  return text.substr(at).starts_with(operator_word) && (at == 0 || !in_word(at - 1)) &&
         !in_word(at + operator_word.size());
}

/// Where the qualified name at the end of `head` starts, past any return type.
std::size_t name_start(std::string_view head) {
  std::size_t start = 0;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < head.size(); ++at) {
    const char letter = head[at];
    if (letter == '<' || letter == '(' || letter == '{' || letter == '[') ++depth;
    if ((letter == '>' || letter == ')' || letter == '}' || letter == ']') && depth > 0) --depth;
    if (depth > 0) continue;
    if (letter == 'o' && is_operator_at(head, at)) break;
    if (letter == ')') {
      // A lambda or a local class has its function for a scope: "apply(int) const::{lambda(int)#1}".
      const std::string_view rest = past_qualifiers(head.substr(at + 1));
      if (rest.starts_with("::")) at = head.size() - rest.size();
    } else if (letter == ' ' || letter == '*' || letter == '&') {
      // A label such as "Loop: " is no return type.
      start = at > 0 && (head[at - 1] == ':' || head[at - 1] == ']') ? 0 : at + 1;
    }
  }
  return start;
}

std::string_view without_signature(std::string_view function) {
  const std::size_t close = function.rfind(')');
  if (close == nowhere || !past_qualifiers(function.substr(close + 1)).empty()) return function;
  const std::size_t open = opening_bracket(function, close);
  // With a blank before it, as in "solve (phase 2)", the bracket is a remark.
  if (open == nowhere || open == 0 || function[open - 1] == ' ') return function;
  const bool names_call_operator =
      open >= operator_word.size() && is_operator_at(function, open - operator_word.size());
  const std::string_view head = function.substr(0, names_call_operator ? close + 1 : open);
  const std::string_view name = head.substr(name_start(head));
  return name.empty() ? function : name;
}

/// Cuts " [clone ._omp_fn.1]" off the end, and returns "._omp_fn.1": a clone must not look like its original.
std::string take_clones(std::string_view& function) {
  constexpr std::string_view mark = " [clone ";
  constexpr int most_clones = 16;
  std::string clones;
  for (int count = 0; count < most_clones && function.ends_with(']'); ++count) {
    const std::size_t start = function.rfind(mark);
    if (start == nowhere) break;
    clones.insert(0, function.substr(start + mark.size(), function.size() - start - mark.size() - 1));
    function = function.substr(0, start);
  }
  return clones;
}

/// Cuts TAU's labels off the start, and returns them: "[SAMPLE] ", "OpenMP_IMPLICIT_BARRIER: ".
std::string take_label(std::string_view& function) {
  constexpr std::string_view outlined = "[OPENMP] ";
  std::string label(overlay_tag(function));
  function.remove_prefix(label.size());
  const std::size_t blank = function.find(' ');
  if (blank != nowhere && (function.starts_with("OpenMP_") || function.starts_with("Loop: "))) {
    label += function.substr(0, blank + 1);
    function.remove_prefix(blank + 1);
    if (function.starts_with(outlined)) function.remove_prefix(outlined.size());
  }
  return label;
}

bool is_library(std::string_view file) {
  return file.find_first_of(" {") == nowhere && (file.ends_with(".so") || file.find(".so.") != nowhere);
}

}  // namespace

std::string_view overlay_tag(std::string_view name) {
  for (const std::string_view tag :
       {"[SAMPLE] ", "[SUMMARY] ", "[UNWIND] ", "[CONTEXT] ", "[INTERMEDIATE] ", "[CALLSITE] "}) {
    if (name.starts_with(tag)) return tag;
  }
  return {};
}

bool take_throttle_mark(std::string_view& name) {
  constexpr std::string_view mark = " [THROTTLED]";
  if (!name.ends_with(mark) || name.size() == mark.size()) return false;
  name.remove_suffix(mark.size());
  return true;
}

std::string_view take_parameters(std::string_view& name) {
  const std::size_t start = name.ends_with("> ]") ? name.find(" [ <") : nowhere;
  if (start == nowhere || name.find("> = <", start) == nowhere) return {};
  const std::string_view parameters = name.substr(start);
  name = name.substr(0, start);
  return parameters;
}

bool is_throttled(const Event& region) {
  std::string_view name = region.name;
  return take_throttle_mark(name) || region.groups.find("TAU_DISABLE") != std::string::npos;
}

std::string short_function_name(std::string_view function) {
  const std::string parameters(take_parameters(function));
  if (function.ends_with(openmp_mark))  // Opari names a construct, and no function
    return std::string(function.substr(0, function.size() - openmp_mark.size())) + parameters;
  const std::string label = take_label(function);
  const std::string clones = take_clones(function);
  return label + std::string(without_signature(function)) + clones + parameters;
}

std::string module_in_name(const Event& region) {
  constexpr std::string_view unresolved = "UNRESOLVED ";
  const std::string_view name = region.name;
  std::string_view function = region.function;
  if (const std::size_t last = function.rfind(chain_separator); last != nowhere)
    function.remove_prefix(last + chain_separator.size());

  if (const std::size_t at = function.find(unresolved); at != nowhere) {
    const std::string_view path = function.substr(at + unresolved.size());
    return path == "UNKNOWN" || path.starts_with("ADDR") ? "" : std::string(base_name(path));
  }
  if (const std::size_t plus = function.rfind("+0x");
      plus != nowhere && function.find(' ') == nowhere &&
      function.find_first_not_of("0123456789abcdef", plus + 3) == nowhere) {
    return std::string(function.substr(0, plus));
  }
  if (const std::size_t open = name.ends_with(']') ? name.rfind(" [") : nowhere; open != nowhere) {
    const std::string_view file = name.substr(open + 2, name.size() - open - 3);
    if (is_library(file)) return std::string(base_name(file));
  }
  // Without debugging information, TAU gives a sample's library in place of its source file.
  return is_library(base_name(region.file)) ? std::string(base_name(region.file)) : "";
}

void refresh_names(Event& region) {
  if (region.kind == EventKind::path) return;
  if (region.module == gpu_module) {
    region.function = stable_kernel_name(region.name);
    region.short_name = short_kernel_name(region.function);
    return;
  }
  std::string_view rest = region.function;
  take_throttle_mark(rest);
  region.function.resize(rest.size());
  rest = region.function;
  region.short_name.clear();
  for (std::size_t end = 0;
       region.kind == EventKind::overlay && (end = rest.find(chain_separator)) != nowhere;) {
    region.short_name += short_function_name(rest.substr(0, end)).append(chain_separator);
    rest.remove_prefix(end + chain_separator.size());
  }
  region.short_name += short_function_name(rest);
  if (region.module.empty()) region.module = module_in_name(region);
}

}  // namespace perfvault
