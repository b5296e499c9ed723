#include "reports/figures/profile_figures.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

Figure draw_top(const AnalysisResult& result) {
  const auto& [profile, order] = result.data_as<std::pair<Top, TopOrder>>();
  return top_figure(profile, order);
}

}  // namespace

Presentations present_top() { return {{"top", draw_top}}; }

}  // namespace perfvault
