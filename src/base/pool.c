#include "base/pool.h"

#include "base/sizes.h"
#include "system/threads.h"

#include <stdatomic.h>
#include <string.h>

/* Waking a thread takes about this long, so a thread watches for as long before it sleeps. */
static const double spin_seconds = 50e-6;

enum { MOST_HELPERS = 1023, MOST_SHARES = 64 };

/* One call of swm_parallel, on its caller's stack. */
typedef struct call {
    swm_task *task;
    void *context;
    int64_t count;
    int shares;
    _Atomic int64_t taken[MOST_SHARES]; /* of each share of the tasks */
    atomic_bool is_dealt;
    int seats, seated;   /* the threads that may join, and that have; the caller is the first */
    atomic_uint helping; /* helpers that may still touch this struct */
    struct call *later;
} call;

static struct {
    swm_lock lock;
    swm_condition posted, left;
    call *calls;
    atomic_uint posts; /* changes with each new call */
    int helpers;
    atomic_int started; /* gives each helper its number */
} pool;

/* Whether `word` soon stopped being `value`. */
static bool changes_soon(const atomic_uint *word, unsigned value) {
    const double deadline = swm_now() + spin_seconds;
    while (atomic_load(word) == value)
        if (swm_now() > deadline) return false;
    return true;
}

/* The lock is held only for moments, which is not worth sleeping for. */
static void lock(void) {
    for (int tries = 0; tries < 200; tries++)
        if (swm_lock_try(&pool.lock)) return;
    swm_lock_enter(&pool.lock);
}

static void unlock(void) { swm_lock_leave(&pool.lock); }

/* A thread begins with the same share in each call, since its core's caches may still hold that
 * part of the data. Then it helps with the others. */
static void work(call *shared, int worker, int thread) {
    for (int turn = 0; turn < shared->shares && !shared->is_dealt; turn++) {
        const int share = (thread + turn) % shared->shares;
        const int64_t first = shared->count * share / shared->shares;
        const int64_t count = shared->count * (share + 1) / shared->shares - first;
        for (int64_t nth = shared->taken[share]++; nth < count; nth = shared->taken[share]++)
            shared->task(shared->context, first + nth, worker);
    }
    shared->is_dealt = true;
}

/* These two are entered and left with the lock held. */
static void join(call *shared, int thread) {
    const int worker = shared->seated++;
    shared->helping++;
    unlock();
    work(shared, worker, thread);
    lock();
    if (--shared->helping == 0) swm_condition_wake_all(&pool.left);
}

static void wait_for_post(void) {
    const unsigned seen = pool.posts;
    unlock();
    (void)changes_soon(&pool.posts, seen);
    lock();
    if (pool.posts == seen) swm_condition_wait(&pool.posted, &pool.lock, 3600);
}

static void *help(void *unused) {
    const int thread = ++pool.started;
    lock();
    for (;;) {
        call *open = pool.calls;
        while (open && (open->seated == open->seats || open->is_dealt)) open = open->later;
        if (open)
            join(open, thread);
        else
            wait_for_post();
    }
    return unused;
}

/* A forked child has none of the parent's other threads. */
static void start_afresh(void) { memset(&pool, 0, sizeof pool); }

static bool survives_fork;
static void watch_forks(void) { survives_fork = swm_after_fork(start_afresh); }

static void hire(int helpers) {
    for (swm_thread thread; pool.helpers < helpers && swm_thread_start(&thread, help, NULL);)
        pool.helpers++;
}

static void post(call *shared) {
    lock();
    if (pool.helpers < shared->seats - 1) hire(shared->seats - 1);
    shared->later = pool.calls;
    pool.calls = shared;
    pool.posts++;
    const bool wants_all = pool.helpers < shared->seats;
    unlock();
    if (wants_all) swm_condition_wake_all(&pool.posted);
    for (int seat = 1; !wants_all && seat < shared->seats; seat++)
        swm_condition_wake_one(&pool.posted);
}

/* Entered and left with the lock held. */
static void wait_for_helpers(const call *shared, const swm_watch *watch) {
    const double seconds_between_looks = 0.02;
    while (shared->helping) {
        swm_condition_wait(&pool.left, &pool.lock, seconds_between_looks);
        if (!watch || !shared->helping) continue;
        unlock();
        watch->look(watch->context);
        lock();
    }
}

static void withdraw(call *shared, const swm_watch *watch) {
    unsigned helping = shared->helping;
    while (helping && changes_soon(&shared->helping, helping)) helping = shared->helping;
    lock();
    call **link = &pool.calls;
    while (*link != shared) link = &(*link)->later;
    *link = shared->later;
    wait_for_helpers(shared, watch);
    unlock();
}

void swm_parallel_watched(int threads, int64_t count, swm_task *task, void *context,
                          const swm_watch *watch) {
    static swm_once once;
    const int seats = (int)swm_min(swm_min(threads, count), MOST_HELPERS + 1);
    if (seats > 1) swm_do_once(&once, watch_forks);
    if (seats <= 1 || !survives_fork) {
        for (int64_t index = 0; index < count; index++) task(context, index, 0);
        return;
    }
    call shared = {.task = task, .context = context, .count = count, .seats = seats, .seated = 1};
    shared.shares = (int)swm_min(seats, MOST_SHARES);
    post(&shared);
    work(&shared, 0, 0);
    withdraw(&shared, watch);
}

typedef struct attempts {
    swm_attempt *attempt;
    void *context;
    swm_error *error;
    _Atomic swm_status status;
} attempts;

static void attempt_one(void *context, int64_t index, int worker) {
    (void)worker;
    attempts *all = context;
    swm_error own;
    if (all->status != SWM_OK) return;
    const swm_status status = all->attempt(all->context, index, &own);
    swm_status earlier = SWM_OK;
    if (status != SWM_OK && atomic_compare_exchange_strong(&all->status, &earlier, status) &&
        all->error)
        *all->error = own;
}

swm_status swm_attempt_all(int threads, int64_t count, swm_attempt *attempt, void *context,
                           swm_error *error) {
    attempts all = {attempt, context, error, SWM_OK};
    swm_parallel(threads, count, attempt_one, &all);
    return all.status;
}
