// Sleeps under one function, and then spends its time in the kernel under another.
#include <time.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void rest(void) { sink = usleep(400000); }

__attribute__((noinline)) void poll_for_work(void) {
  while (clock() < CLOCKS_PER_SEC / 2) {
    for (int round = 0; round < 1000; ++round) sink = getppid();
  }
}

int main(void) {
  rest();
  poll_for_work();
  return 0;
}
