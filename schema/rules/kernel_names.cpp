#include "schema/rules/kernel_names.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cctype>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t longest_kernel_name = 100;
constexpr std::string_view file_scope = "(anonymous namespace)";

bool is_in_identifier(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

std::string_view leading_identifier(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_in_identifier)};
}

/// The length of the bracket that starts `text`, with its content.
std::size_t bracket_length(std::string_view text, char close) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == text[0]) ++depth;
    if (text[at] == close && --depth == 0) return at + 1;
  }
  return text.size();
}

/// "2" from "{lambda(int)#2}" or "[lambda(int) (instance 2)]".
std::string_view lambda_number(std::string_view lambda) {
  const std::size_t end = lambda.find_last_not_of(")]}") + 1;
  const std::size_t start = lambda.substr(0, end).find_last_not_of("0123456789") + 1;
  return lambda.substr(start, end - start);
}

/// Writes a name without its namespaces, parameter lists and casts.
class KernelShortener {
 public:
  explicit KernelShortener(std::string_view name) : rest_(name) {}

  std::string run() {
    while (!rest_.empty()) step();
    return std::string(trim(out_));
  }

 private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void step() {
    if (take("(anonymous namespace)::") || take("::operator()")) return;
    if (take(" const::")) {
      out_ += "::";
    } else if (rest_.starts_with("{lambda") || rest_.starts_with("[lambda")) {
      const std::size_t length = bracket_length(rest_, rest_[0] == '{' ? '}' : ']');
      // A lambda within a lambda: "lambda#1#3".
      if (lambda_end_ > 0 && lambda_end_ + 2 == out_.size() && out_.ends_with("::")) {
        out_.resize(lambda_end_);
      } else {
        out_ += "lambda";
      }
      out_.append("#").append(lambda_number(rest_.substr(0, length)));
      lambda_end_ = out_.size();
      rest_.remove_prefix(length);
    } else if (rest_[0] == '(' && !(depth_ == 0 && out_.ends_with(' '))) {  // after a blank, it is a remark
      rest_.remove_prefix(bracket_length(rest_, ')'));
    } else if (const std::string_view word = leading_identifier(rest_); !word.empty()) {
      rest_.remove_prefix(word.size());
      const bool is_namespace = rest_.starts_with("::") && !rest_.substr(2).starts_with("operator()") &&
                                rest_.substr(0, 3).find_first_of("{['") != 2;
      if (is_namespace) {
        rest_.remove_prefix(2);
      } else if (word == "void" && rest_.starts_with(' ') && !leading_identifier(rest_.substr(1)).empty()) {
        rest_.remove_prefix(1);  // a return type
      } else {
        out_ += word;
      }
    } else {
      if (rest_[0] == '<') ++depth_;
      if (rest_[0] == '>' && depth_ > 0) --depth_;
      if (rest_[0] == '>' && out_.ends_with("> ")) out_.pop_back();
      out_ += rest_[0];
      rest_.remove_prefix(1);
    }
  }

  std::string_view rest_;
  std::string out_;
  std::size_t depth_ = 0;
  std::size_t lambda_end_ = 0;
};

}  // namespace

std::string stable_kernel_name(std::string_view name) {
  for (const std::string_view descriptor : {" [clone .kd]", ".kd"}) {  // AMD's symbol for a kernel
    if (name.ends_with(descriptor) && name != descriptor) name.remove_suffix(descriptor.size());
  }
  std::string stable;
  // Clang puts the source file's device and inode into the name of an OpenMP target region.
  if (constexpr std::string_view offload = "__omp_offloading_"; name.starts_with(offload)) {
    const std::size_t device_end = std::min(name.find('_', offload.size()), name.size());
    if (const std::size_t end = name.find('_', device_end + 1); end != std::string_view::npos) {
      stable = offload;
      name.remove_prefix(end + 1);
    }
  }
  while (!name.empty()) {
    std::string_view word = name.starts_with("<unnamed>") ? name.substr(0, 9) : leading_identifier(name);
    if (word.empty()) word = name.substr(0, 1);
    name.remove_prefix(word.size());
    const bool is_scope = name.starts_with("::");
    if (is_scope &&
        (word == "<unnamed>" || word.starts_with("_GLOBAL__N_") || word.starts_with("_INTERNAL_"))) {
      stable += file_scope;
    } else if (is_scope && word.ends_with("_NS") &&
               (word.starts_with("CUB_") || word.starts_with("THRUST_"))) {
      name.remove_prefix(2);  // it holds the library's version and the GPUs that it was built for
    } else {
      stable += word;
    }
  }
  return stable;
}

std::string short_kernel_name(std::string_view name) {
  std::string text = KernelShortener(name).run();
  if (text.empty()) text = name;
  if (text.size() <= longest_kernel_name) return text;
  std::size_t cut = longest_kernel_name - 10;
  while (cut > 0 && (static_cast<unsigned char>(text[cut]) & 0xC0U) == 0x80) --cut;  // within a character
  return fmt::format("{}...#{:06x}", text.substr(0, cut), XXH3_64bits(name.data(), name.size()) >> 40U);
}

}  // namespace perfvault
