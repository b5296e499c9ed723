// Makes a process see the limits of a cluster's login node:
//   NODE_CPUS          the CPUs that it may run on
//   NODE_THREADS       how many threads it can start; each attempt adds a byte to the file NODE_THREAD_LOG
//   NODE_LOCK_ERRNO    what its file system answers to any POSIX lock
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static int setting(const char* name) {
  const char* text = getenv(name);
  return text == NULL ? -1 : (int)strtol(text, NULL, 10);
}

int sched_getaffinity(pid_t process, size_t size, cpu_set_t* allowed) {
  const int cpus = setting("NODE_CPUS");
  if (cpus < 0) return REAL(sched_getaffinity)(process, size, allowed);
  CPU_ZERO_S(size, allowed);
  for (int cpu = 0; cpu < cpus; ++cpu) CPU_SET_S(cpu, size, allowed);
  return 0;
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*work)(void*),
                   void* argument) {
  static atomic_int attempts;
  const char* log = getenv("NODE_THREAD_LOG");
  if (log != NULL) {
    const int file = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(file, ".", 1) != 1) abort();
    close(file);
  }
  const int most = setting("NODE_THREADS");
  if (most >= 0 && attempts++ >= most) return EAGAIN;
  return REAL(pthread_create)(thread, attributes, work, argument);
}

int fcntl64(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const int refusal = setting("NODE_LOCK_ERRNO");
  if (refusal < 0 || (command != F_SETLK && command != F_SETLKW && command != F_GETLK))
    return REAL(fcntl64)(descriptor, command, argument);
  errno = refusal;
  return -1;
}

int fcntl(int descriptor, int command, ...) __attribute__((alias("fcntl64")));
