#include "schema/rules/rule_matcher.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "schema/base/text.hpp"
#include "schema/rules/mpi_functions.hpp"

namespace perfvault {
namespace {

void expand_braces(const std::string& pattern, std::vector<std::string>& patterns) {
  const std::size_t open = pattern.find('{');
  if (open == std::string::npos) return patterns.push_back(pattern);
  std::vector<std::size_t> borders{open};
  for (std::size_t at = open + 1, depth = 1; depth > 0; ++at) {
    if (pattern.at(at) == '{') ++depth;
    if (pattern[at] == '}') --depth;
    if (depth == 0 || (depth == 1 && pattern[at] == ',')) borders.push_back(at);
  }
  for (std::size_t at = 1; at < borders.size(); ++at) {
    expand_braces(pattern.substr(0, open) +
                      pattern.substr(borders[at - 1] + 1, borders[at] - borders[at - 1] - 1) +
                      pattern.substr(borders.back() + 1),
                  patterns);
  }
}

/// Of "*_fn.*" a name must hold "_fn.", which is far quicker to see.
std::string literal_part(const std::string& pattern) {
  const std::size_t first = pattern.starts_with('*') ? 1 : 0;
  return pattern.substr(first, pattern.find_first_of("*[\\", first) - first);
}

/// A trial may have a million regions, so each is held only against the patterns that start as it does.
class PatternIndex {
 public:
  void add(std::string pattern, const RuntimeRule& rule) {
    const std::size_t literal = std::min(pattern.find_first_of("*[\\"), pattern.size());
    std::string part = literal_part(pattern);
    auto& entries =
        by_start_[literal < start_size && literal < pattern.size() ? "" : pattern.substr(0, start_size)];
    entries.push_back({std::move(pattern), std::move(part), &rule});
  }

  /// Adds the rules that match.
  void find(const std::string& name, std::vector<const RuntimeRule*>& rules) const {
    for (const std::string& start : {name.substr(0, start_size), std::string()}) {
      const auto entries = by_start_.find(start);
      if (entries == by_start_.end()) continue;
      for (const Entry& entry : entries->second) {
        if (name.find(entry.part) != std::string::npos &&
            fnmatch(entry.pattern.c_str(), name.c_str(), 0) == 0)
          rules.push_back(entry.rule);
      }
    }
  }

 private:
  static constexpr std::size_t start_size = 3;
  struct Entry {
    std::string pattern, part;
    const RuntimeRule* rule;
  };
  std::unordered_map<std::string, std::vector<Entry>> by_start_;
};

struct RuleIndex {
  PatternIndex names, modules;
  const RuntimeRule* mpi = nullptr;
};

const RuleIndex& rule_index() {
  static const RuleIndex index = [] {
    RuleIndex made;
    for (const RuntimeRule& rule : runtime_rules()) {
      if (rule.target == RuleTarget::mpi_function) {
        made.mpi = &rule;
        continue;
      }
      const bool of_module =
          rule.target == RuleTarget::module || rule.target == RuleTarget::unnamed_in_module;
      for (std::string& pattern : expand_patterns(rule.patterns))
        (of_module ? made.modules : made.names).add(std::move(pattern), rule);
    }
    return made;
  }();
  return index;
}

/// "poll" from "__GI___poll", "poll@plt" and "__libc_poll.part.0".
std::string_view bare_name(std::string_view name) {
  for (const std::string_view prefix : {"[SAMPLE] ", "[UNWIND] ", "__wrap_", "__GI_", "__libc_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  for (const std::string_view suffix :
       {" [ <", "@plt", "@@", "@GLIBC", ".cold", ".part.", ".isra.", ".constprop."})
    name = name.substr(0, name.find(suffix, 1));
  return name.ends_with("()") ? name.substr(0, name.size() - 2) : name;
}

bool has_no_symbol(std::string_view name) {
  return name.starts_with("<unknown") || name.starts_with("~unknown") ||
         name.find("+0x") != std::string_view::npos || name.find("UNRESOLVED") != std::string_view::npos;
}

/// Where a format has no field for it, a shared library's name is part of the region's name or file.
std::string module_of(const Event& region) {
  if (!region.module.empty()) return lower_case(base_name(region.module));
  const std::string_view name = region.name;
  const std::size_t suffix = name.rfind(".so");
  if (suffix == std::string_view::npos) return {};
  const std::size_t start = name.find_last_of(" [{/", suffix) + 1;
  return lower_case(name.substr(start, name.find_first_of(" ]}>", suffix) - start));
}

bool may_be_the_c_library(const Event& region, std::string_view bare, const std::string& module) {
  const bool instrumented = region.name.find("} {") != std::string::npos && region.name.ends_with("}]") &&
                            region.kind != EventKind::overlay;
  const std::array<std::string_view, 6> system{"libc.", "libc-", "libm.", "libm-", "libpthread", "librt"};
  const auto holds_it = [&](std::string_view library) { return module.starts_with(library); };
  return lower_case(bare) == bare && !instrumented &&
         (module.find(".so") == std::string::npos || std::ranges::any_of(system, holds_it));
}

}  // namespace

std::vector<std::string> expand_patterns(std::string_view patterns) {
  std::vector<std::string> all;
  while (!patterns.empty()) {
    const std::string_view pattern = patterns.substr(0, patterns.find('|'));
    expand_braces(std::string(pattern), all);
    patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
  }
  return all;
}

bool RuleMatcher::applies(const RuntimeRule& rule) const {
  if (rule.needs.empty()) return true;
  for (const auto& [known, met] : needs_met_) {
    if (known == &rule) return met;
  }
  const auto patterns = expand_patterns(lower_case(rule.needs));
  std::vector<std::string> parts(patterns.size());
  std::ranges::transform(patterns, parts.begin(), literal_part);
  const bool met = std::ranges::any_of(events_, [&](const Event& event) {
    const std::string name = lower_case(event.short_name);
    for (std::size_t at = 0; at < patterns.size(); ++at) {
      if (name.find(parts[at]) != std::string::npos && fnmatch(patterns[at].c_str(), name.c_str(), 0) == 0)
        return true;
    }
    return false;
  });
  return needs_met_.emplace_back(&rule, met).second;
}

const RuntimeRule* RuleMatcher::match(const Event& region) const {
  const std::string_view bare = bare_name(region.short_name);
  const std::string module = module_of(region);
  std::string name = lower_case(bare);
  if (region.function.find(" [OpenMP]") != std::string::npos) name += " [openmp]";

  const RuleIndex& index = rule_index();
  std::vector<const RuntimeRule*> rules;
  index.names.find(name, rules);
  if (!mpi_function(bare).empty()) rules.push_back(index.mpi);
  if (!module.empty()) index.modules.find(module, rules);
  // A thread that a runtime started is that runtime's, by its function or by its library.
  constexpr std::string_view pthread = "[pthread] ";
  if (name.starts_with(pthread)) {
    index.names.find(std::string(bare_name(std::string_view(name).substr(pthread.size()))), rules);
    index.names.find(name + " " + module, rules);
  }

  const auto is_excluded = [&](const RuntimeRule* rule) {
    return (rule->target == RuleTarget::c_function && !may_be_the_c_library(region, bare, module)) ||
           (rule->target == RuleTarget::worker_state) != (region.activity == Activity::working) ||
           (rule->target == RuleTarget::unnamed_in_module && !has_no_symbol(region.name)) || !applies(*rule);
  };
  std::erase_if(rules, is_excluded);
  if (rules.empty()) return nullptr;
  std::ranges::sort(rules);
  if ((rules.front()->traits & trait::pthread_root) == 0) return rules.front();
  const auto telling =
      std::ranges::find_if(rules, [](const RuntimeRule* rule) { return rule->activity.has_value(); });
  return telling == rules.end() ? rules.front() : *telling;
}

}  // namespace perfvault
