#include "engine/timeline/timeline_picture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>

#include "engine/timeline/column_sweep.hpp"
#include "schema/base/parallel.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_threads_per_row = 256;  // each holds a block in memory

/// One key's part of one pixel in a row.
struct RowPart {
  std::uint32_t column;
  std::uint32_t key;
  float part;
};

/// Paints rows one after another, on one core.
class RowPainter {
 public:
  /// The key `keys` is for time that stays blank.
  RowPainter(std::span<const std::uint32_t> key_of, std::size_t keys)
      : key_of_(key_of), keys_(keys), pixel_(keys + 1) {}

  /// Returns what filled the row's pixels.
  std::span<const RowPart> paint(std::span<ColumnSweep> threads, std::span<std::uint32_t> pixels) {
    std::size_t count = 0;
    for (std::uint32_t column = 0; column < pixels.size(); ++column) {
      for (ColumnSweep& thread : threads) thread.add_column(column, key_of_, pixel_);
      if (parts_.size() < count + pixel_.keys().size()) parts_.resize(2 * (count + pixel_.keys().size()));
      // Parts are positive, so their bits are in the same order. Of equal parts, the first key wins.
      std::uint64_t fullest = 0;
      auto blank = static_cast<float>(threads.size());
      for (const std::uint32_t key : pixel_.keys()) {
        if (key == keys_) continue;
        const float part = pixel_[key];
        parts_[count++] = {column, key, part};
        blank -= part;
        fullest = std::max(fullest, std::uint64_t{std::bit_cast<std::uint32_t>(part)} << 32 | ~key);
      }
      const bool is_blank = blank > std::bit_cast<float>(static_cast<std::uint32_t>(fullest >> 32));
      pixels[column] = is_blank ? PaintedLanes::blank : ~static_cast<std::uint32_t>(fullest);
      pixel_.clear();
    }
    return {parts_.data(), count};
  }

 private:
  std::span<const std::uint32_t> key_of_;
  std::size_t keys_;
  PixelParts pixel_;
  std::vector<RowPart> parts_;
};

/// Sums of whole numbers, which are the same in whatever order the cores add their rows.
class ShareSums {
 public:
  ShareSums(std::size_t keys, std::size_t columns, std::size_t threads)
      : sums_(keys), columns_(columns), per_thread_(whole / static_cast<float>(threads)) {}

  void add(std::span<const RowPart> row) {
    const std::lock_guard lock(mutex_);
    for (const RowPart& part : row) {
      std::vector<std::int32_t>& sums = sums_[part.key];
      if (sums.empty()) sums.resize(columns_);
      sums[part.column] += static_cast<std::int32_t>(part.part * per_thread_) + 1;
    }
  }

  std::vector<std::vector<float>> shares() const {
    std::vector<std::vector<float>> shares(sums_.size());
    for (std::size_t key = 0; key < sums_.size(); ++key) {
      for (const std::int32_t sum : sums_[key]) shares[key].push_back(static_cast<float>(sum) / whole);
    }
    return shares;
  }

 private:
  static constexpr float whole = 0x1p30F;
  std::vector<std::vector<std::int32_t>> sums_;
  std::size_t columns_;
  float per_thread_;
  std::mutex mutex_;
};

}  // namespace

PaintedLanes paint_lanes(const TraceReader& traces, std::span<const ThreadIndex> threads, TimeSpan window,
                         PictureSize size, std::vector<std::uint32_t> key_of, std::size_t keys) {
  const std::size_t per_row = std::min((threads.size() - 1) / size.rows + 1, most_threads_per_row);
  const std::size_t rows = (threads.size() - 1) / per_row + 1;
  const PixelColumns columns(window, size.columns);
  // Few lanes can afford steps far finer than a pixel.
  const double fineness = std::min(static_cast<double>(threads.size()) / 64, 1.0);
  const auto blur_ns = static_cast<std::int64_t>(columns.width_ns() * fineness);
  std::ranges::replace(key_of, PaintedLanes::blank, static_cast<std::uint32_t>(keys));

  PaintedLanes lanes{size.columns, per_row, std::vector<std::uint32_t>(rows * size.columns)};
  ShareSums sums(keys, size.columns, threads.size());
  const std::size_t bands = std::min<std::size_t>(rows, 16);
  parallel_for(bands, [&](std::size_t band) {
    RowPainter painter(key_of, keys);
    for (std::size_t row = band; row < rows; row += bands) {
      std::vector<ColumnSweep> sweeps;
      for (std::size_t at = row * per_row; at < std::min((row + 1) * per_row, threads.size()); ++at)
        sweeps.emplace_back(traces.line(threads[at]), columns, blur_ns);
      sums.add(painter.paint(sweeps, std::span(lanes.pixels).subspan(row * size.columns, size.columns)));
    }
  });
  lanes.shares = sums.shares();
  return lanes;
}

void fill_picture(TimelinePicture& picture, const PaintedLanes& lanes, std::span<const std::uint8_t> key_of) {
  picture.columns = lanes.columns;
  picture.threads_per_row = lanes.threads_per_row;
  picture.pixels.resize(lanes.pixels.size());
  std::ranges::transform(lanes.pixels, picture.pixels.begin(), [&](std::uint32_t key) {
    return key == PaintedLanes::blank ? TimelinePicture::untraced : key_of[key];
  });
  const std::size_t keys = picture.keys.size();
  picture.shares.assign(picture.columns * keys, 0);
  for (std::size_t key = 0; key < lanes.shares.size(); ++key) {
    for (std::size_t column = 0; column < lanes.shares[key].size(); ++column)
      picture.shares[column * keys + key_of[key]] += lanes.shares[key][column];
  }
}

std::vector<std::uint8_t> stacked_shares(const TimelinePicture& picture, std::size_t rows) {
  std::vector<std::uint8_t> pixels(picture.columns * rows, TimelinePicture::untraced);
  const std::size_t keys = picture.keys.size();
  for (std::size_t column = 0; column < picture.columns; ++column) {
    double stacked = 0;
    std::size_t filled = 0;
    for (std::size_t key = 0; key < keys; ++key) {
      stacked += picture.shares[column * keys + key];
      const auto top =
          std::min(rows, static_cast<std::size_t>(std::lround(stacked * static_cast<double>(rows))));
      for (; filled < top; ++filled)
        pixels[(rows - 1 - filled) * picture.columns + column] = static_cast<std::uint8_t>(key);
    }
  }
  return pixels;
}

std::vector<double> gauge_peaks(const TraceReader& traces, std::size_t gauge, TimeSpan window,
                                std::size_t count) {
  const GaugeLine line = traces.gauge(gauge);
  const PixelColumns columns(window, count);
  const auto place = [&](std::int64_t time_ns) {
    return std::clamp(columns.place(time_ns), 0.0, static_cast<double>(count));
  };
  // A summary's step may reach beyond the window, and bring a higher peak from there.
  const double highest = line.statistics(window).peak;
  std::vector<double> peaks(count, unknown);
  line.scan(window, static_cast<std::int64_t>(columns.width_ns() / 4), [&](const GaugeSteps& steps) {
    for (std::size_t step = 0; step < steps.values.size(); ++step) {
      const double left = place(steps.edges[step]), right = place(steps.edges[step + 1]);
      for (auto column = static_cast<std::size_t>(left); left < right && static_cast<double>(column) < right;
           ++column)
        peaks[column] = std::fmax(peaks[column], std::min(steps.values[step], highest));
    }
  });
  return peaks;
}

}  // namespace perfvault
