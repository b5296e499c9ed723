#include "engine/timeline/timeline_picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "schema/base/parallel.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {
namespace {

/// Each key's part of a pixel, where one thread fills 1.
using Cell = std::array<float, TimelinePicture::most_keys + 1>;

/// Maps times to columns, with fractions.
class Columns {
 public:
  Columns(TimeSpan window, std::size_t count)
      : window_(window),
        count_(count),
        per_ns_(static_cast<double>(count) / static_cast<double>(window.length_ns())) {}

  TimeSpan window() const { return window_; }
  double width_ns() const { return 1 / per_ns_; }

  /// Calls `visit(step, column, the part of the column that the step covers)` within the window.
  template <class Visit>
  void cover(std::span<const std::int64_t> edges, Visit&& visit) const {
    std::size_t step = step_at(edges, window_.from_ns);
    double left = place(edges[step]);
    for (; step + 1 < edges.size() && edges[step] < window_.to_ns; ++step) {
      const double right = place(edges[step + 1]);
      for (auto column = static_cast<int>(left); left < right; ++column) {
        const double end = std::min<double>(right, column + 1);
        visit(step, static_cast<std::size_t>(column), static_cast<float>(end - left));
        left = end;
      }
    }
  }

 private:
  double place(std::int64_t time_ns) const {
    return std::clamp(static_cast<double>(time_ns - window_.from_ns) * per_ns_, 0.0,
                      static_cast<double>(count_));
  }

  TimeSpan window_;
  std::size_t count_;
  double per_ns_;
};

void add_line(TraceLine line, const Columns& columns, std::int64_t blur_ns,
              const std::vector<std::uint8_t>& key_of, std::vector<Cell>& row) {
  line.scan(columns.window(), blur_ns, [&](const TraceSteps& steps) {
    columns.cover(steps.edges, [&](std::size_t step, std::size_t column, float part) {
      Cell& cell = row[column];
      steps.for_each_event(step,
                           [&](EventIndex event, float share) { cell[key_of[slot(event)]] += part * share; });
    });
  });
}

std::uint8_t fullest(const Cell& cell, std::size_t keys, std::size_t threads) {
  const auto* const end = cell.data() + keys;
  const auto* const most = std::max_element(cell.data(), end);
  const float untraced = static_cast<float>(threads) - std::accumulate(cell.data(), end, 0.0F);
  return most == end || untraced > *most ? TimelinePicture::untraced
                                         : static_cast<std::uint8_t>(most - cell.data());
}

}  // namespace

void paint_lanes(TimelinePicture& picture, const TraceReader& traces, const std::vector<ThreadIndex>& threads,
                 TimeSpan window, const std::vector<std::uint8_t>& key_of) {
  const std::size_t keys = picture.keys.size();
  const std::size_t per_row = (threads.size() - 1) / TimelinePicture::most_rows + 1;
  const std::size_t rows = (threads.size() - 1) / per_row + 1;
  // Thin lanes get pixels as wide as they are high, and few lanes can afford steps far finer than a pixel.
  picture.columns = threads.size() > TimelinePicture::most_rows / 2 ? 500 : 1000;
  const Columns columns(window, picture.columns);
  const double fineness = std::min(static_cast<double>(threads.size()) / 64, 1.0);
  const auto blur_ns = static_cast<std::int64_t>(columns.width_ns() * fineness);

  picture.threads_per_row = per_row;
  picture.pixels.resize(rows * picture.columns);
  const std::size_t bands = std::min<std::size_t>(rows, 16);
  std::vector<std::vector<float>> sums(bands, std::vector<float>(picture.columns * keys));
  parallel_for(bands, [&](std::size_t band) {
    std::vector<Cell> cells;
    for (std::size_t row = band; row < rows; row += bands) {
      cells.assign(picture.columns, {});
      const std::size_t count = std::min(per_row, threads.size() - row * per_row);
      for (std::size_t i = 0; i < count; ++i) {
        add_line(traces.line(threads[row * per_row + i]), columns, blur_ns, key_of, cells);
      }
      for (std::size_t column = 0; column < picture.columns; ++column) {
        picture.pixels[row * picture.columns + column] = fullest(cells[column], keys, count);
        for (std::size_t key = 0; key < keys; ++key) sums[band][column * keys + key] += cells[column][key];
      }
    }
  });
  picture.shares.assign(picture.columns * keys, 0);
  for (const std::vector<float>& sum : sums) {
    for (std::size_t i = 0; i < sum.size(); ++i)
      picture.shares[i] += sum[i] / static_cast<float>(threads.size());
  }
}

std::vector<double> gauge_peaks(const TraceReader& traces, std::size_t gauge, TimeSpan window,
                                std::size_t count) {
  const GaugeLine line = traces.gauge(gauge);
  const Columns columns(window, count);
  // A summary's step may reach beyond the window, and bring a higher peak from there.
  const double highest = line.statistics(window).peak;
  std::vector<double> peaks(count, unknown);
  line.scan(window, static_cast<std::int64_t>(columns.width_ns() / 4), [&](const GaugeSteps& steps) {
    columns.cover(steps.edges, [&](std::size_t step, std::size_t column, float) {
      peaks[column] = std::fmax(peaks[column], std::min(steps.values[step], highest));
    });
  });
  return peaks;
}

}  // namespace perfvault
