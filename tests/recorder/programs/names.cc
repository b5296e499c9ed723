// Spends its time in a template, in a signal's handler, and under more stack than a sample copies.
#include <csignal>

namespace mesh {

volatile double sink;

template <class Number, int dimensions>
struct Block {
  [[gnu::noinline]] static void flux(int rounds) {
    Number value = sink;
    for (int round = 0; round < rounds; ++round) value = value * 0.999 + dimensions;
    sink = value;
  }
};

[[gnu::noinline]] void on_signal(int) {
  Block<double, 2>::flux(20'000'000);
  sink = 0;
}

[[gnu::noinline]] void under_large_frame() {
  volatile char room[100'000];
  room[0] = 1;
  Block<double, 1>::flux(20'000'000);
  sink = room[0];
}

}  // namespace mesh

int main() {
  mesh::Block<double, 3>::flux(20'000'000);
  std::signal(SIGUSR1, mesh::on_signal);
  std::raise(SIGUSR1);
  mesh::under_large_frame();
  return 0;
}
