/* The little that workers.c needs of the platform's threads: a thread, and a lock to wait on. */
#ifndef TK_THREADS_H
#define TK_THREADS_H

#include <stdbool.h>

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef HANDLE tk_thread;
typedef SRWLOCK tk_lock;
typedef CONDITION_VARIABLE tk_signal;
#define TK_THREAD_FUNCTION(name, argument) DWORD WINAPI name(void *argument)
#define TK_LOCK_INITIALIZER SRWLOCK_INIT
#define TK_SIGNAL_INITIALIZER CONDITION_VARIABLE_INIT
#define tk_thread_start(thread, function, argument)                                                \
  ((*(thread) = CreateThread(NULL, 0, function, argument, 0, NULL)) != NULL)
#define tk_thread_join(thread) (WaitForSingleObject(thread, INFINITE), CloseHandle(thread))
#define tk_thread_yield SwitchToThread
#define tk_lock_acquire AcquireSRWLockExclusive
#define tk_lock_release ReleaseSRWLockExclusive
#define tk_lock_destroy(lock) ((void)(lock))
#define tk_signal_wait(signal, lock) SleepConditionVariableSRW(signal, lock, INFINITE, 0)
#define tk_signal_all WakeAllConditionVariable
#define tk_signal_destroy(signal) ((void)(signal))
#define tk_process_id() 0 /* Windows cannot fork. */

#else

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

typedef pthread_t tk_thread;
typedef pthread_mutex_t tk_lock;
typedef pthread_cond_t tk_signal;
#define TK_THREAD_FUNCTION(name, argument) void *name(void *argument)
#define TK_LOCK_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define TK_SIGNAL_INITIALIZER PTHREAD_COND_INITIALIZER
#define tk_thread_start(thread, function, argument)                                                \
  (pthread_create(thread, NULL, function, argument) == 0)
#define tk_thread_join(thread) pthread_join(thread, NULL)
#define tk_thread_yield sched_yield
#define tk_lock_acquire pthread_mutex_lock
#define tk_lock_release pthread_mutex_unlock
#define tk_lock_destroy pthread_mutex_destroy
#define tk_signal_wait pthread_cond_wait
#define tk_signal_all pthread_cond_broadcast
#define tk_signal_destroy pthread_cond_destroy
#define tk_process_id getpid

#endif

#endif
