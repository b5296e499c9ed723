// Stands in for PAPI's event sets, with the traps of the real ones: a set that is not attached counts the
// caller, and one whose inheritance was not set before its events reads 0. $SCRIPTED_PAPI_FAILS names a call
// that fails.
#include <papi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { callers_count = 7, most_events = 2 };

static struct EventSet {
  int has_component, inherits, attached, running, events;
  long long values[most_events];
} set;

static int fails(const char* call) {
  const char* failing = getenv("SCRIPTED_PAPI_FAILS");
  return failing != NULL && strcmp(failing, call) == 0;
}

int PAPI_create_eventset(int* handle) {
  set = (struct EventSet){0};
  *handle = 1;
  return PAPI_OK;
}

int PAPI_assign_eventset_component(int handle, int component) {
  set.has_component = handle == 1 && component == 0;
  return PAPI_OK;
}

int PAPI_set_opt(int option, PAPI_option_t* value) {
  if (!set.has_component) return PAPI_ENOCMP;
  if (fails("inherit")) return PAPI_ENOEVNT;
  set.inherits = option == PAPI_INHERIT && value->inherit.inherit == PAPI_INHERIT_ALL && set.events == 0;
  return PAPI_OK;
}

int PAPI_attach(int handle, unsigned long process) {
  if (handle != 1 || !set.has_component) return PAPI_ENOCMP;
  if (fails("attach")) return PAPI_ENOEVNT;
  set.attached = process != (unsigned long)getpid();
  return PAPI_OK;
}

int PAPI_add_named_event(int handle, const char* name) {
  const long long value = strcmp(name, "PAPI_TOT_INS") == 0   ? 3000
                          : strcmp(name, "PAPI_TOT_CYC") == 0 ? 2000
                          : strcmp(name, "PAPI_BR_MSP") == 0  ? 30
                                                              : 0;
  if (handle != 1 || value == 0) return PAPI_ENOEVNT;
  if (set.events == most_events) return PAPI_ECNFLCT;
  set.values[set.events++] = value;
  return PAPI_OK;
}

int PAPI_start(int handle) {
  set.running = handle == 1 && !fails("start");
  return set.running ? PAPI_OK : PAPI_ESYS;
}

int PAPI_stop(int handle, long long* values) {
  if (handle != 1 || !set.running || fails("stop")) return PAPI_ESYS;
  for (int event = 0; values != NULL && event < set.events; ++event) {
    values[event] = !set.attached ? callers_count : set.inherits ? set.values[event] : 0;
  }
  return PAPI_OK;
}

int PAPI_cleanup_eventset(int handle) { return handle == 1 ? PAPI_OK : PAPI_ENOEVST; }

int PAPI_destroy_eventset(int* handle) {
  *handle = PAPI_NULL;
  return PAPI_OK;
}
