// Multiplies a lower triangular matrix by a vector, over and over. A static schedule gives the second of two
// threads three times the work of the first; OMP_SCHEDULE=static,1 evens it out.
#include <omp.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 4000 };

static double vector[rows];
static double product[rows];

static double multiply_row(unsigned row) {
  double sum = 0;
  for (unsigned column = 0; column <= row; ++column) sum += vector[column] / (1 + row - column);
  return sum;
}

static void step(void) {
  PAPI_hl_region_begin("multiply");
#pragma omp for schedule(runtime) nowait
  for (unsigned row = 0; row < rows; ++row) product[row] = multiply_row(row);
  PAPI_hl_region_end("multiply");

  // Under this name, perfvault counts the wait as idle time.
  PAPI_hl_region_begin("GOMP_barrier");
#pragma omp barrier
  PAPI_hl_region_end("GOMP_barrier");
}

int main(int argc, char** argv) {
  const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 50;
  if (getenv("OMP_SCHEDULE") == NULL) omp_set_schedule(omp_sched_static, 0);

  PAPI_hl_region_begin("setup");
  for (unsigned row = 0; row < rows; ++row) vector[row] = 1.0 / (1 + row);
  PAPI_hl_region_end("setup");

#pragma omp parallel
  {
    PAPI_hl_region_begin("solve");
    for (long done = 0; done < steps; ++done) step();
    PAPI_hl_region_end("solve");
  }

  printf("last element: %.6f\n", product[rows - 1]);
  return 0;
}
