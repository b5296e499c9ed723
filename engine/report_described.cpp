// The report's sections that come from the analyses' own descriptions.
#include "engine/report_parts.hpp"

namespace perfvault {
namespace {

bool has_several_trials(const Analysis& analysis) {
  const Parameter* operand = find_parameter(analysis.parameters, "trials");
  return operand != nullptr && operand->type == ParameterType::trials;
}

class DescribedGatherer : ReportPart {
 public:
  DescribedGatherer(const ReportPart& part, const ParameterValues& values)
      : ReportPart(part), values_(values) {}

  void gather() {
    for (const Analysis& analysis : all_analyses()) {
      for (const AnalysisView& view : analysis.views) {
        if (view.report_title.empty() || !results_.sections.has(view.name)) continue;
        if (has_several_trials(analysis)) {
          gather_view(analysis, view, nullptr);
        } else {
          for (const FeaturedTrial& featured : results_.featured)
            gather_view(analysis, view, &featured.trial);
        }
      }
    }
  }

 private:
  /// The report's own arguments, as far as the analysis takes them; with a `trial`, that in place of the
  /// selection.
  AnalysisRequest request_for(const Analysis& analysis, const TrialInfo* trial) const {
    const Parameters selection = trials_parameters();
    AnalysisRequest request{analysis.name};
    if (trial != nullptr) request.arguments.push_back({"trials", fmt::format("@{}", number(trial->id))});
    for (const Parameter& parameter : analysis.parameters) {
      const Parameter* own = find_parameter(values_.parameters(), parameter.name);
      if (own == nullptr || own->type != parameter.type ||
          (trial && find_parameter(selection, parameter.name)))
        continue;
      for (std::string& value : values_.texts(parameter.name))
        request.arguments.push_back({parameter.name, std::move(value)});
    }
    return request;
  }

  /// Most views apply to few runs, so the reason for leaving one out is given only to a user who asked.
  void gather_view(const Analysis& analysis, const AnalysisView& view, const TrialInfo* trial) {
    bool is_asked_for = results_.sections.names(view.name);
    for (const Parameter& parameter : analysis.parameters) {
      if (!parameter.is_required || parameter.is_operand) continue;
      if (!is_asked_for && !values_.has(parameter.name)) return;
      is_asked_for = true;
    }
    const AnalysisCall call(for_view(request_for(analysis, trial), view),
                            {.for_people = true, .figure = true});
    auto result = attempt(is_asked_for ? view.report_title : "", [&] { return call.run(reader_); });
    if (result && !result->table.rows.empty())
      results_.described.push_back(
          {&view, trial ? std::optional(trial->id) : std::nullopt, std::move(*result)});
  }

  const ParameterValues& values_;
};

}  // namespace

void gather_described(const ReportPart& part, const ParameterValues& values) {
  DescribedGatherer(part, values).gather();
}

}  // namespace perfvault
