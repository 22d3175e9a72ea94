/* A pool that runs one job at a time. The caller takes tasks too, so a helper that is slow to wake,
 * or that could not be started, delays nothing. */
#include "workers.h"

static void run_tasks_alone(size_t count, tk_task task, void *user) {
  for (size_t i = 0; i < count; i++)
    task(user, i, 0);
}

#ifdef TK_NO_THREADS

tk_status tk_workers_new(tk_context *cx, int helpers, tk_workers **workers) {
  (void)cx, (void)helpers;
  *workers = NULL;
  return TK_OK;
}

int tk_workers_count(const tk_workers *workers) {
  (void)workers;
  return 1;
}

void tk_workers_start(tk_workers *workers, size_t count, tk_task task, void *user) {
  (void)workers;
  run_tasks_alone(count, task, user);
}

void tk_workers_finish(tk_workers *workers) {
  (void)workers;
}

void tk_workers_free(tk_context *cx, tk_workers *workers) {
  (void)cx, (void)workers;
}

#else

#include "threads.h"

typedef struct helper_thread {
  tk_thread thread;
  tk_workers *pool;
} helper_thread;

typedef struct task_range {
  size_t next, end;
} task_range;

struct tk_workers {
  int allowed, started; /* helpers */
  int64_t process;      /* The helpers live in the process that made the pool. */
  helper_thread helpers[TK_MAX_WORKERS - 1];

  tk_lock lock; /* guards all that follows */
  tk_signal has_work, all_done;
  tk_task task;
  void *user;
  size_t count, taken, done;         /* tasks of the job */
  task_range shares[TK_MAX_WORKERS]; /* These are the tasks that are not yet taken. */
  bool closing;
};

tk_status tk_workers_new(tk_context *cx, int helpers, tk_workers **workers) {
  *workers = NULL;
  if (helpers <= 0)
    return TK_OK;
  *workers = tk_new(cx, sizeof **workers);
  if (!*workers)
    return TK_NO_MEMORY;
  **workers = (tk_workers){.allowed = helpers < TK_MAX_WORKERS ? helpers : TK_MAX_WORKERS - 1,
                           .process = tk_process_id(),
                           .lock = TK_LOCK_INITIALIZER,
                           .has_work = TK_SIGNAL_INITIALIZER,
                           .all_done = TK_SIGNAL_INITIALIZER};
  return TK_OK;
}

int tk_workers_count(const tk_workers *workers) {
  return workers ? 1 + workers->allowed : 1;
}

/* A fork copies no thread but the caller's. The lock and the signals stay as the helpers left them,
 * so the child must never touch them. */
static bool was_forked(const tk_workers *pool) {
  return pool->process != tk_process_id();
}

/* A worker starts with its own share, so that in a series of like jobs it meets the data that its
 * cache holds. Then it takes from the end of another's. */
static size_t next_task(tk_workers *pool, int worker) {
  task_range *share = &pool->shares[worker];
  pool->taken++;
  if (share->next < share->end)
    return share->next++;
  for (share = pool->shares; share->next == share->end;)
    share++;
  return --share->end;
}

/* The lock is held before and after. */
static void take_tasks(tk_workers *pool, int worker) {
  while (pool->taken < pool->count) {
    size_t task = next_task(pool, worker);
    tk_lock_release(&pool->lock);
    pool->task(pool->user, task, worker); /* the job cannot change until this task is done */
    tk_lock_acquire(&pool->lock);
    if (++pool->done == pool->count)
      tk_signal_all(&pool->all_done);
  }
}

/* One turn of a loop that waits, with the lock held. Jobs often follow each other sooner than a
 * sleeping thread wakes, so the first turns only yield. */
static void wait_a_turn(tk_workers *pool, tk_signal *signal, int *turns) {
  enum { YIELDING_TURNS = 256 };
  if (*turns == YIELDING_TURNS) {
    tk_signal_wait(signal, &pool->lock);
    return;
  }
  ++*turns;
  tk_lock_release(&pool->lock);
  tk_thread_yield();
  tk_lock_acquire(&pool->lock);
}

static TK_THREAD_FUNCTION(run_helper, argument) {
  helper_thread *helper = argument;
  tk_workers *pool = helper->pool;
  tk_lock_acquire(&pool->lock);
  while (!pool->closing) {
    take_tasks(pool, 1 + (int)(helper - pool->helpers));
    for (int turns = 0; pool->taken == pool->count && !pool->closing;)
      wait_a_turn(pool, &pool->has_work, &turns);
  }
  tk_lock_release(&pool->lock);
  return 0;
}

static void start_helpers(tk_workers *pool, size_t wanted) {
  for (; pool->started < pool->allowed && (size_t)pool->started < wanted; pool->started++) {
    helper_thread *helper = &pool->helpers[pool->started];
    helper->pool = pool;
    if (!tk_thread_start(&helper->thread, run_helper, helper))
      return;
  }
}

void tk_workers_start(tk_workers *workers, size_t count, tk_task task, void *user) {
  tk_workers_finish(workers);
  if (!workers || was_forked(workers)) {
    run_tasks_alone(count, task, user);
    return;
  }
  start_helpers(workers, count);
  tk_lock_acquire(&workers->lock);
  workers->task = task;
  workers->user = user;
  workers->count = count;
  workers->taken = workers->done = 0;
  for (size_t i = 0, shares = 1 + (size_t)workers->started; i < shares; i++)
    workers->shares[i] = (task_range){count * i / shares, count * (i + 1) / shares};
  tk_lock_release(&workers->lock);
  tk_signal_all(&workers->has_work);
}

void tk_workers_finish(tk_workers *workers) {
  if (!workers)
    return;
  if (was_forked(workers)) {
    if (workers->done < workers->count)
      run_tasks_alone(workers->count, workers->task, workers->user);
    workers->done = workers->count;
    return;
  }
  tk_lock_acquire(&workers->lock);
  take_tasks(workers, 0);
  for (int turns = 0; workers->done < workers->count;)
    wait_a_turn(workers, &workers->all_done, &turns);
  tk_lock_release(&workers->lock);
}

static void end_helpers(tk_workers *workers) {
  tk_lock_acquire(&workers->lock);
  assert(workers->done == workers->count);
  workers->closing = true;
  tk_lock_release(&workers->lock);
  tk_signal_all(&workers->has_work);
  for (int i = 0; i < workers->started; i++)
    tk_thread_join(workers->helpers[i].thread);
  tk_signal_destroy(&workers->has_work);
  tk_signal_destroy(&workers->all_done);
  tk_lock_destroy(&workers->lock);
}

void tk_workers_free(tk_context *cx, tk_workers *workers) {
  if (workers && !was_forked(workers))
    end_helpers(workers);
  tk_delete(cx, workers);
}

#endif

void tk_workers_run(tk_workers *workers, size_t count, tk_task task, void *user) {
  if (count < 2) {
    run_tasks_alone(count, task, user);
    return;
  }
  tk_workers_start(workers, count, task, user);
  tk_workers_finish(workers);
}
