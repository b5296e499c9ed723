#include "engine/timeline/column_sweep.hpp"

namespace perfvault {

ColumnSweep::ColumnSweep(TraceLine line, const PixelColumns& columns, std::int64_t blur_ns)
    : line_(std::move(line)),
      columns_(columns),
      nodes_(nodes_for(line_.index().line, columns.window(), blur_ns)) {}

bool ColumnSweep::read_next() {
  if (next_node_ == nodes_.size()) return false;
  steps_ = line_.steps(nodes_[next_node_++]);
  step_ = step_at(steps_.edges, columns_.window().from_ns);
  left_ = std::max(columns_.place(steps_.edges[step_]), 0.0);
  return true;
}

void ColumnSweep::add_column(std::size_t column, std::span<const std::uint32_t> key_of, PixelParts& parts) {
  const auto end = static_cast<double>(column + 1);
  while (left_ < end) {
    if (step_ + 1 >= steps_.edges.size()) {
      if (read_next()) continue;
      return;
    }
    // Every record that is drawn passes through here, so the loop keeps its state in local variables.
    const PixelColumns columns = columns_;
    const std::size_t count = steps_.edges.size() - 1;
    std::size_t step = step_;
    double left = left_;
    for (; step < count; ++step) {
      const double right = columns.place(steps_.edges[step + 1]);
      const auto part = static_cast<float>(std::min(right, end) - left);
      if (part > 0) {
        steps_.for_each_event(
            step, [&](EventIndex event, float share) { parts.add(key_of[slot(event)], part * share); });
      }
      left = std::min(right, end);
      if (right > end) break;
    }
    step_ = step;
    left_ = left;
  }
}

}  // namespace perfvault
