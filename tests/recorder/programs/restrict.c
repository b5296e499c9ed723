// Runs a command with fewer rights. usage: restrict all|kernel COMMAND...
//   all     perf_event_open fails, as a kernel or a container that forbids it makes it
//   kernel  root has no more right to sample than an ordinary user
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { cap_sys_admin = 21, cap_perfmon = 38 };

static int forbid_perf_events(void) {
  struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof steps / sizeof steps[0], steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int count, char** words) {
  if (count < 3) return 125;
  if (strcmp(words[1], "all") == 0 && forbid_perf_events() != 0) return 125;
  // These fail for an ordinary user, who has nothing to give up.
  prctl(PR_CAPBSET_DROP, cap_sys_admin);
  prctl(PR_CAPBSET_DROP, cap_perfmon);
  execvp(words[2], words + 2);
  return 127;
}
