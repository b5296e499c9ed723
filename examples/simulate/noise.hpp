#pragma once

#include <cstdint>

namespace perfvault::simulation {

/// SplitMix64's mixing step. The standard library's distributions differ between implementations.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// A factor, uniform within 1 - `noise` and 1 + `noise`, that depends on the arguments alone.
constexpr double jitter(double noise, std::uint64_t seed, std::uint64_t thread, std::uint64_t event) {
  const std::uint64_t bits = mix(mix(mix(seed) + thread) + event);
  return 1 + noise * (static_cast<double>(bits >> 11) * 0x1p-52 - 1);
}

}  // namespace perfvault::simulation
