// Heat flows along a rod, of which each MPI rank holds a piece. The program has a performance fault, which
// docs/tutorial.md finds and mends.
#include <mpi.h>
#include <stdio.h>

enum { steps = 50, sweeps = 90, cells = 100000, entries = 1000, terms = 45000 };

static double conductivity[entries];  // by temperature, from 0 to 1
static double temperature[cells + 2];
static double flux[cells + 1];

// A profile counts an inlined function as its caller, so these three stay apart.
__attribute__((noinline)) static void build_table(void) {
  for (int entry = 0; entry < entries; ++entry) {
    double sum = 0;
    for (int term = 1; term <= terms; ++term) sum += 1 / (1 + 1e-7 * entry * term);
    conductivity[entry] = 0.4 * sum / terms;
  }
}

__attribute__((noinline)) static void exchange_ends(int rank, int ranks) {
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(&temperature[1], 1, MPI_DOUBLE, left, 0, &temperature[cells + 1], 1, MPI_DOUBLE, right, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&temperature[cells], 1, MPI_DOUBLE, right, 0, &temperature[0], 1, MPI_DOUBLE, left, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void diffuse(void) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int cell = 0; cell <= cells; ++cell) {
      const int entry = (int)(temperature[cell] * (entries - 1));
      flux[cell] = conductivity[entry] * (temperature[cell + 1] - temperature[cell]);
    }
    for (int cell = 1; cell <= cells; ++cell) temperature[cell] += flux[cell] - flux[cell - 1];
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int cell = 0; cell <= cells + 1; ++cell) temperature[cell] = cell == 0 ? 1 : 0.1;

  for (int step = 0; step < steps; ++step) {
    if (rank == 0) build_table();
    MPI_Bcast(conductivity, entries, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    exchange_ends(rank, ranks);
    diffuse();
  }

  if (rank == 0) printf("temperature of cell 10: %.6f\n", temperature[10]);
  MPI_Finalize();
  return 0;
}
