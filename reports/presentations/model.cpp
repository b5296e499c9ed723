#include "reports/figures/model_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_model() {
  return {{.view = "model",
           .figure = figure_from<model_figure>,
           .caption = "Markers are the medians of the runs, and curves the formulas. The error is that of "
                      "predicting each setting from the others."}};
}

}  // namespace perfvault
