/* Helper threads, for work that is cut into tasks.
 *
 * A task computes on memory that the caller has made ready. It does not allocate, poll, spill or
 * use a tk_context, since the host's services belong to the caller's thread. Which thread runs a
 * task is chance, so results are combined by task and never by worker. Between jobs the helpers
 * yield for a moment, and then sleep. A forked child goes on without them. With -DTK_NO_THREADS
 * there are none. */
#ifndef TK_WORKERS_H
#define TK_WORKERS_H

#include "memory.h"

enum { TK_MAX_WORKERS = 16 };

/* `worker` is below tk_workers_count, and picks scratch memory. The caller's thread is 0. */
typedef void (*tk_task)(void *user, size_t task, int worker);

/* The caller's thread counts too. */
int tk_workers_count(const tk_workers *workers);
/* Runs tasks 0 to count - 1, and returns when all are done. A job is kept to some milliseconds, so
 * that the caller can poll between jobs. */
void tk_workers_run(tk_workers *workers, size_t count, tk_task task, void *user);
/* The two halves of tk_workers_run, between which the caller may do something else. A job that is
 * started meanwhile finishes this one first. Without helpers, the start does all the work. If the
 * host is polled in between, it may fork, so the job must bear being run again from its start. */
void tk_workers_start(tk_workers *workers, size_t count, tk_task task, void *user);
void tk_workers_finish(tk_workers *workers);

#endif
