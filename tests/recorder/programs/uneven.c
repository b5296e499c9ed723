// Rank or thread 0 works three times as long as each other one, and all meet after every step.
// Each prints the CPU seconds of its work, by its own clock. usage: uneven STEPS [SLEEP_MS]
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

static volatile double sink;

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) void relax(int units) {
  double value = sink;
  for (long round = 0; round < units * 3000000L; ++round) value = value * 0.999 + 1;
  sink = value;
}

__attribute__((noinline)) double solve(int place, int steps) {
  double work = 0;
  for (int step = 0; step < steps; ++step) {
    const double start = cpu_seconds();
    relax(place == 0 ? 3 : 1);
    work += cpu_seconds() - start;
#ifdef WITH_MPI
    double sum = 0;
    if (step == 5 && place == 1 && getenv("UNEVEN_ABORTS") != NULL) MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Allreduce(&work, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
#pragma omp barrier
    if (step == 1 && getenv("UNEVEN_STARTED") != NULL) fclose(fopen(getenv("UNEVEN_STARTED"), "w"));
  }
  return work;
}

int main(int count, char** words) {
  int rank = 0;
#ifdef WITH_MPI
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
#pragma omp parallel
  {
    int place = rank;
#ifdef _OPENMP
    place = omp_get_thread_num();
#endif
    printf("%d %f\n", place, solve(place, atoi(words[1])));
  }
  if (count > 2) usleep(1000 * (unsigned)atoi(words[2]));
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
