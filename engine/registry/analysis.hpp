// The description of an analysis, from which every front end is made. The file engine/analyses/NAME.cpp
// defines `Analysis describe_NAME()`, and the build lists those files.
// See docs/internals/adding-an-analysis.md.
#pragma once

#include <any>

#include "engine/registry/scope.hpp"
#include "engine/registry/topic.hpp"
#include "engine/regression/gate.hpp"
#include "engine/table.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {

class AnalysisCall;

/// Its texts may hold mentions, which the front end spells.
struct AnalysisResult {
  Table table;                     // with the notes
  std::any data;                   // what its figure, and its text for people, are made from
  std::optional<Verdict> verdict;  // of a gate
  std::string conclusion;          // what the table comes to, in a sentence or two; may be empty

  template <class Data>
  const Data& data_as() const {
    return std::any_cast<const Data&>(data);
  }
};

/// One of an analysis's tables. Its columns are the same whatever the data.
struct AnalysisView {
  std::string name;     // of its SQL function; the first view's is the analysis's
  std::string summary;  // what a row is: "A row for each region"
  std::vector<Field> (*fields)() = nullptr;
  AnalysisResult (*run)(AnalysisScope& scope, const AnalysisCall& call) = nullptr;
  /// Any of these arguments chooses it; one without a value stands for any value. The last view so chosen
  /// is taken, or else the first.
  std::vector<NamedValue> chosen_by;
  std::vector<NamedValue> refuses;
  /// What its SQL function takes by position, after the operands. Public, and only ever extended.
  std::vector<std::string> positional{"metric"};
  /// The keys whose values are numbers in some rows and text in others, and so have no type in SQL.
  std::vector<std::string> untyped;
  /// With a title, the report has a section of this view wherever it is available, and takes the parameters
  /// that the analysis requires.
  std::string report_title;
};

struct Analysis {
  std::string name;
  Topic topic = Topic::analyse;
  std::string summary;  // a short line with no full stop
  std::string details;  // a line for each paragraph
  Parameters parameters;
  std::vector<AnalysisView> views;
  std::vector<std::vector<NamedValue>> examples;
};

/// By name. They never change, so any thread may use them.
const std::vector<Analysis>& all_analyses();
const Analysis* find_analysis(std::string_view name);
/// Throws UsageError, with the nearest names.
const Analysis& analysis_named(std::string_view name);

/// Adds the argument that chooses the view, unless one is there. Throws UsageError if that needs a value.
AnalysisRequest for_view(AnalysisRequest request, const AnalysisView& view);

/// What the front end will do with a result.
struct Purpose {
  bool for_people = false;
  bool figure = false;  // work that only the figure needs is done only then
  std::string store;    // how the user named the store, for the commands that a result offers
};

/// A request that has been checked. It holds no state, and may run on any store.
class AnalysisCall : public ParameterValues {
 public:
  /// Throws UsageError.
  explicit AnalysisCall(const AnalysisRequest& request, Purpose purpose = {});

  const Analysis& analysis() const { return analysis_; }
  const AnalysisView& view() const { return *view_; }
  const Purpose& purpose() const { return purpose_; }
  /// The mention of the argument that chose the view; empty for the first view.
  const std::string& view_chosen_by() const { return view_chosen_by_; }

  AnalysisResult run(StoreReader& reader) const;

 private:
  bool gives(const NamedValue& argument) const;
  void choose_view();

  const Analysis& analysis_;
  Purpose purpose_;
  const AnalysisView* view_;
  std::string view_chosen_by_;
};

/// `limit`, which the command line also spells -n.
Parameter limit_parameter(std::size_t rows);
Parameter flag_parameter(std::string name, std::string help);
/// The first choice is the default.
Parameter choice_parameter(std::string name, std::string placeholder, std::string help,
                           std::vector<std::string> choices);
/// From 1 up, with no default.
Parameter positive_parameter(std::string name, std::string help);

}  // namespace perfvault
