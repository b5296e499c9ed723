#include "reports/figures/message_figures.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_messages() {
  return {{.view = "messages",
           .figure = figure_from<message_matrix_figure>,
           .text = concluded_text,
           .caption = "Point-to-point traffic. A band along the diagonal is an exchange between neighbours, "
                      "and a full row or column is a rank that serves all others."},
          {"messages_by_size", figure_from<message_sizes_figure>, concluded_text},
          {"messages_by_host", figure_from<message_hosts_figure>, concluded_text}};
}

}  // namespace perfvault
