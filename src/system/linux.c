/* Every call to Linux. It needs glibc 2.28. */
#include "system/cgroups.h"
#include "system/files.h"
#include "system/memory.h"
#include "system/process.h"
#include "system/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* ---- Memory ---- */

static size_t at_least_one(int64_t bytes) { return bytes > 0 ? (size_t)bytes : 1; }

enum { HUGE_PAGE = 2 << 20, LARGE_BYTES = 2 * HUGE_PAGE };

/* With small pages, filling much memory is slow, and so is walking down a column of it. */
static void *in_huge_pages(char *memory, int64_t bytes) {
    const size_t before = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && bytes >= LARGE_BYTES)
        (void)madvise(memory + before, (size_t)bytes - before, MADV_HUGEPAGE);
    return memory;
}

void *swm_allocate(int64_t bytes) { return in_huge_pages(calloc(1, at_least_one(bytes)), bytes); }

void *swm_allocate_block(int64_t bytes) {
    void *block = NULL;
    if (posix_memalign(&block, bytes >= LARGE_BYTES ? HUGE_PAGE : SWM_ALIGNMENT,
                       at_least_one(bytes)))
        return NULL;
    return in_huge_pages(block, bytes);
}

void *swm_reallocate(void *memory, int64_t bytes) { return realloc(memory, at_least_one(bytes)); }

void swm_free(void *memory) { free(memory); }

int64_t swm_host_memory_bytes(void) {
    const int64_t pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? pages * sysconf(_SC_PAGESIZE) : INT64_MAX / 4;
}

int64_t swm_last_cache_bytes(void) {
    const int64_t bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    return bytes > 0 ? bytes : 0;
}

/* ---- Threads ---- */

double swm_now(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static struct timespec span_of(double seconds) {
    const time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)(1e9 * (seconds - (double)whole))};
}

void swm_sleep(double seconds) {
    const struct timespec span = span_of(seconds);
    (void)nanosleep(&span, NULL);
}

static cpu_set_t process_cores;
static int core_count;

/* The system keeps an affinity for each thread and none for the process. The one at loading shows
 * what taskset or a batch system allows, before the program pins threads of its own. */
__attribute__((constructor)) static void note_process_cores(void) {
    (void)sched_getaffinity(getpid(), sizeof process_cores, &process_cores);
}

static void count_cores(void) {
    /* The set is empty on a machine with more cores than it can name. */
    const int named = CPU_COUNT(&process_cores);
    const int cores = named ? named : (int)sysconf(_SC_NPROCESSORS_ONLN);
    const int quota = swm_quota_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    core_count = cores < 1 ? 1 : cores < quota ? cores : quota;
}

int swm_core_count(void) {
    static swm_once once;
    swm_do_once(&once, count_cores);
    return core_count;
}

bool swm_thread_start(swm_thread *thread, void *(*body)(void *), void *argument) {
    sigset_t blocked, before;
    (void)sigfillset(&blocked);
    /* A fault in a mapped file must still reach the program's handler. */
    (void)sigdelset(&blocked, SIGBUS);
    (void)sigdelset(&blocked, SIGSEGV);
    (void)pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t handle = 0;
    const bool started = pthread_create(&handle, NULL, body, argument) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    /* It would keep its creator's cores, and a program often pins the thread that serves its card.
     */
    if (started) (void)pthread_setaffinity_np(handle, sizeof process_cores, &process_cores);
    *thread = (swm_thread){handle, started ? getpid() : 0};
    return started;
}

void swm_thread_join(swm_thread *thread) {
    if (thread->process) (void)pthread_join(thread->handle, NULL);
}

bool swm_thread_is_lost(const swm_thread *thread) {
    return thread->process && thread->process != getpid();
}

bool swm_after_fork(void (*prepare)(void)) { return pthread_atfork(NULL, NULL, prepare) == 0; }

/* On Linux, the initial values of these two are all zeros. */
_Static_assert(sizeof(pthread_once_t) <= sizeof(swm_once), "a swm_once holds a pthread_once_t");
_Static_assert(sizeof(pthread_mutex_t) <= sizeof(swm_lock), "a swm_lock holds a mutex");

void swm_do_once(swm_once *once, void (*action)(void)) { (void)pthread_once((void *)once, action); }

void swm_lock_enter(swm_lock *lock) { (void)pthread_mutex_lock((void *)lock); }
bool swm_lock_try(swm_lock *lock) { return pthread_mutex_trylock((void *)lock) == 0; }
void swm_lock_leave(swm_lock *lock) { (void)pthread_mutex_unlock((void *)lock); }

/* A condition is a futex, because before glibc 2.30 a pthread_cond_t that starts as zeros can wait
 * only by the time of day, which may jump. Its count of waiters may be too high, never too low. */
enum { WAKES, WAITERS };

void swm_condition_wait(swm_condition *condition, swm_lock *lock, double seconds) {
    const struct timespec span = span_of(seconds);
    const uint32_t seen = __atomic_load_n(&condition->state[WAKES], __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&condition->state[WAITERS], 1, __ATOMIC_SEQ_CST);
    swm_lock_leave(lock);
    (void)syscall(SYS_futex, &condition->state[WAKES], FUTEX_WAIT_PRIVATE, seen, &span);
    swm_lock_enter(lock);
}

static void wake(swm_condition *condition, uint32_t most) {
    uint32_t *const waiters = &condition->state[WAITERS];
    uint32_t count = __atomic_load_n(waiters, __ATOMIC_SEQ_CST);
    do {
        if (count == 0) return;
    } while (!__atomic_compare_exchange_n(waiters, &count, count > most ? count - most : 0, true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    __atomic_fetch_add(&condition->state[WAKES], 1, __ATOMIC_SEQ_CST);
    (void)syscall(SYS_futex, &condition->state[WAKES], FUTEX_WAKE_PRIVATE, most);
}

void swm_condition_wake_one(swm_condition *condition) { wake(condition, 1); }
void swm_condition_wake_all(swm_condition *condition) { wake(condition, INT_MAX); }

/* ---- Files ---- */

static bool take_facts(int result, const struct stat *found, swm_file_facts *facts) {
    if (result != 0) return false;
    const swm_file_kind kind = S_ISREG(found->st_mode)   ? SWM_ORDINARY_FILE
                               : S_ISDIR(found->st_mode) ? SWM_FOLDER
                                                         : SWM_PIPE_OR_DEVICE;
    *facts =
        (swm_file_facts){kind, found->st_size, found->st_dev, found->st_ino, found->st_mode & 0777};
    return true;
}

bool swm_examine_path(const char *path, swm_file_facts *facts) {
    struct stat found;
    return take_facts(stat(path, &found), &found, facts);
}

bool swm_examine(int fd, swm_file_facts *facts) {
    struct stat found;
    return take_facts(fstat(fd, &found), &found, facts);
}

bool swm_is_terminal(int fd) { return isatty(fd); }

int64_t swm_free_disk_bytes(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : -1;
}

int swm_open(const char *path) { return open(path, O_RDONLY | O_CLOEXEC); }

int swm_open_ordinary(const char *path) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    swm_file_facts facts = {0};
    if (fd < 0 || (swm_examine(fd, &facts) && facts.kind == SWM_ORDINARY_FILE)) return fd;
    const int cause = facts.kind == SWM_FOLDER ? EISDIR : facts.kind ? ESPIPE : errno;
    (void)close(fd);
    errno = cause;
    return -1;
}

int swm_open_for_writing(const char *path) { return open(path, O_WRONLY | O_CLOEXEC); }

int swm_create_unique(char *path) { return mkostemp(path, O_CLOEXEC); }

void swm_set_permissions(int fd, const swm_file_facts *replaced) {
    /* The mask can be read only by setting it, which no two threads may do at once. */
    static swm_lock lock;
    swm_lock_enter(&lock);
    const mode_t mask = umask(077);
    umask(mask);
    swm_lock_leave(&lock);
    /* Some file systems have no permissions, which is no reason to stop. */
    (void)fchmod(fd, replaced ? replaced->permissions | 0600 : 0666 & ~mask);
}

FILE *swm_open_stream(const char *path) { return fopen(path, "re"); }
int swm_duplicate(int fd) { return dup(fd); }
bool swm_close(int fd) { return close(fd) == 0; }

int64_t swm_read(int fd, void *to, int64_t bytes) {
    return TEMP_FAILURE_RETRY(read(fd, to, (size_t)bytes));
}

int64_t swm_read_at(int fd, void *to, int64_t bytes, int64_t offset) {
    return TEMP_FAILURE_RETRY(pread(fd, to, (size_t)bytes, offset));
}

int64_t swm_write(int fd, const void *data, int64_t bytes) {
    return TEMP_FAILURE_RETRY(write(fd, data, (size_t)bytes));
}

int64_t swm_seek(int fd, int64_t offset, int origin) { return lseek(fd, offset, origin); }
bool swm_truncate(int fd, int64_t bytes) { return ftruncate(fd, bytes) == 0; }
bool swm_flush(int fd) { return fsync(fd) == 0 || errno == EINVAL; }

bool swm_becomes_readable(int fd, double seconds) {
    struct pollfd waiting = {.fd = fd, .events = POLLIN};
    return poll(&waiting, 1, seconds > 0 ? (int)(1000 * seconds) : 0) > 0;
}

void swm_widen_pipe(int fd, int bytes) { (void)fcntl(fd, F_SETPIPE_SZ, bytes); }

static int64_t past_page(int64_t place) { return place % sysconf(_SC_PAGESIZE); }

const char *swm_map(int fd, int64_t offset, int64_t bytes, bool is_eager) {
    const int64_t lead = past_page(offset);
    const char *pages = mmap(NULL, (size_t)(lead + bytes), PROT_READ,
                             MAP_SHARED | (is_eager ? MAP_POPULATE : 0), fd, offset - lead);
    return pages == MAP_FAILED ? NULL : pages + lead;
}

void swm_unmap(const char *data, int64_t bytes) {
    const int64_t lead = past_page((intptr_t)data);
    (void)munmap((void *)(data - lead), (size_t)(lead + bytes));
}

/* mincore says yes for any file that the user may not write, and some file systems cannot read
 * without waiting, so both are asked. */
bool swm_is_cached(int fd, int64_t offset) {
    const char *page = swm_map(fd, offset - past_page(offset), 1, false);
    if (!page) return false;
    unsigned char state = 0;
    (void)mincore((void *)page, 1, &state);
    swm_unmap(page, 1);
    return state & 1 &&
           (preadv2(fd, &(struct iovec){&state, 1}, 1, offset, RWF_NOWAIT) >= 0 || errno != EAGAIN);
}

/* ---- Names ---- */

bool swm_remove(const char *path) { return unlink(path) == 0; }

bool swm_rename(const char *from, const char *to, bool replaces) {
    if (replaces) return rename(from, to) == 0;
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return true;
    if (errno != EINVAL && errno != ENOSYS) return false;
    struct stat found; /* NFS, for one, lacks that flag */
    if (lstat(to, &found) != 0) return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

void swm_flush_folder(const char *path) {
    const int fd = swm_open(path);
    if (fd < 0) return;
    (void)fsync(fd);
    (void)close(fd);
}

bool swm_make_folder(const char *path) { return mkdir(path, S_IRWXU) == 0; }

/* The first `length` characters of `start`, and then `rest`. */
static bool join(char path[SWM_PATH_BYTES], const char *start, size_t length, const char *rest) {
    if (snprintf(path, SWM_PATH_BYTES, "%.*s%s", (int)length, start, rest) < SWM_PATH_BYTES)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

_Static_assert(SWM_PATH_BYTES >= PATH_MAX, "realpath needs this much");

bool swm_resolve_path(const char *path, char resolved[SWM_PATH_BYTES]) {
    if (realpath(path, resolved)) return true;
    if (errno != ENOENT) return false;
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    char next[SWM_PATH_BYTES], part[SWM_PATH_BYTES] = "";
    /* A link may lead nowhere yet. realpath has shown that the links end. */
    if (readlink(path, part, sizeof part - 1) > 0)
        return join(next, path, *part == '/' ? 0 : (size_t)(file - path), part) &&
               swm_resolve_path(next, resolved);
    return join(next, path, (size_t)(file - path), ".") && realpath(next, part) &&
           join(next, part, strlen(part), part[1] ? "/" : "") &&
           join(resolved, next, strlen(next), file);
}

bool swm_is_same_path(const char *a, const char *b) { return strcmp(a, b) == 0; }

bool swm_is_absolute(const char *path) { return *path == '/'; }

void swm_use_slashes(char *path) { (void)path; }

void swm_scratch_folder(char path[SWM_PATH_BYTES]) {
    const char *chosen = swm_variable("TMPDIR");
    /* /tmp is often held in memory. */
    (void)snprintf(path, SWM_PATH_BYTES, "%s", chosen ? chosen : "/var/tmp");
}

static int is_real_failure(const char *folder, int cause) {
    (void)folder;
    errno = cause;
    return cause != ENOENT && cause != ENOTDIR;
}

int swm_find_paths(const char *root, const char *pattern, bool is_reversed, swm_path_visitor *visit,
                   void *context) {
    char quoted[SWM_PATH_BYTES], whole[SWM_PATH_BYTES];
    size_t length = 0;
    for (; *root && length < sizeof quoted - 1; quoted[length++] = *root++)
        if (strchr("*?[{\\", *root)) quoted[length++] = '\\';
    if (!join(whole, quoted, length, pattern)) return -1;
    glob_t matches = {0};
    /* In a search of many folders, one that cannot be read is passed over. */
    int outcome = glob(whole, GLOB_BRACE, strchr(pattern, '/') ? NULL : is_real_failure, &matches);
    outcome = outcome == 0 || outcome == GLOB_NOMATCH ? 0 : -1;
    for (size_t i = 0; outcome == 0 && i < matches.gl_pathc; i++)
        outcome = visit(context, matches.gl_pathv[is_reversed ? matches.gl_pathc - 1 - i : i]);
    globfree(&matches);
    return outcome;
}

/* ---- The process ---- */

const char *swm_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

double swm_strtod(const char *text, char **end) {
    /* glibc keeps this locale ready, so it cannot fail. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const double real = strtod_l(text, end, plain);
    freelocale(plain);
    return real;
}

unsigned swm_widen_long_double(void) { return 0; }
void swm_restore_long_double(unsigned before) { (void)before; }

void *swm_load_library(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

void *swm_find_function(void *library, const char *name) { return dlsym(library, name); }

void swm_describe_load_failure(const char *path, const char *name, char *text, size_t capacity) {
    (void)path, (void)name;
    (void)snprintf(text, capacity, "%s", dlerror());
}

void swm_path_of_code(const void *address, char path[SWM_PATH_BYTES]) {
    Dl_info symbol;
    struct link_map *object = NULL;
    /* The main program is the object without a name. */
    const bool is_named =
        dladdr1(address, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0];
    if (!realpath(is_named ? object->l_name : "/proc/self/exe", path)) *path = '\0';
}

char **swm_begin_program(int *count, char **arguments) {
    (void)count;
    return arguments;
}

void swm_catch_signals(void (*handle)(int number)) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(numbers[i], &action, NULL); /* as by nohup */
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void swm_die_of_signal(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void (*report_lost_page)(const void *address);

static void on_bus_error(int number, siginfo_t *fault, void *context) {
    (void)number, (void)context;
    report_lost_page(fault->si_addr);
    _exit(1);
}

void swm_catch_lost_pages(void (*report)(const void *address)) {
    report_lost_page = report;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
}
