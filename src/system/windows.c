/* Every call to Windows. It needs Windows 10. */
#include "system/files.h"
#include "system/memory.h"
#include "system/process.h"
#include "system/threads.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <math.h>
#include <process.h>
#include <signal.h>

/* ---- Memory. Aligned blocks have a free of their own, so every allocation is one. ---- */

static size_t at_least_one(int64_t bytes) { return bytes > 0 ? (size_t)bytes : 1; }

void *swm_allocate_block(int64_t bytes) {
    return _aligned_malloc(at_least_one(bytes), SWM_ALIGNMENT);
}

void *swm_reallocate(void *memory, int64_t bytes) {
    return _aligned_realloc(memory, at_least_one(bytes), 16);
}

void *swm_allocate(int64_t bytes) {
    void *memory = swm_reallocate(NULL, bytes);
    return memory ? memset(memory, 0, at_least_one(bytes)) : NULL;
}

void swm_free(void *memory) { _aligned_free(memory); }

int64_t swm_host_memory_bytes(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? (int64_t)memory.ullTotalPhys : INT64_MAX / 4;
}

int64_t swm_last_cache_bytes(void) {
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION parts[512];
    DWORD bytes = sizeof parts;
    for (size_t i = 0;
         (i || GetLogicalProcessorInformation(parts, &bytes)) && i < bytes / sizeof *parts; i++)
        if (parts[i].Relationship == RelationCache && parts[i].Cache.Level == 3)
            return parts[i].Cache.Size;
    return 0;
}

/* ---- Threads ---- */

double swm_now(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

static DWORD milliseconds(double seconds) { return (DWORD)ceil(1000 * seconds); }

void swm_sleep(double seconds) { Sleep(milliseconds(seconds)); }

int swm_core_count(void) {
    DWORD_PTR allowed = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    /* The mask is empty if the process spans several groups of 64. */
    return allowed ? __builtin_popcountll(allowed)
                   : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

typedef struct errand {
    void *(*body)(void *);
    void *argument;
} errand;

static unsigned WINAPI run_errand(void *given) {
    const errand own = *(errand *)given;
    free(given);
    (void)swm_widen_long_double();
    own.body(own.argument);
    return 0;
}

bool swm_thread_start(swm_thread *thread, void *(*body)(void *), void *argument) {
    /* The library must not be unloaded under a thread of its own. */
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&swm_system, &(HMODULE){0});
    errand *given = malloc(sizeof *given);
    if (given) *given = (errand){body, argument};
    const unsigned flags = STACK_SIZE_PARAM_IS_A_RESERVATION;
    thread->handle = given ? _beginthreadex(NULL, 8 << 20, run_errand, given, flags, NULL) : 0;
    thread->process = thread->handle != 0;
    if (!thread->handle) free(given);
    return thread->handle;
}

void swm_thread_join(swm_thread *thread) {
    if (!thread->process) return;
    WaitForSingleObject((HANDLE)thread->handle, INFINITE);
    CloseHandle((HANDLE)thread->handle);
}

bool swm_thread_is_lost(const swm_thread *thread) { return (void)thread, false; }
bool swm_after_fork(void (*prepare)(void)) { return (void)prepare, true; }

void swm_do_once(swm_once *once, void (*action)(void)) {
    BOOL is_first = FALSE;
    if (!InitOnceBeginInitialize((void *)once, 0, &is_first, NULL) || !is_first) return;
    action();
    InitOnceComplete((void *)once, 0, NULL);
}

void swm_lock_enter(swm_lock *lock) { AcquireSRWLockExclusive((void *)lock); }
bool swm_lock_try(swm_lock *lock) { return TryAcquireSRWLockExclusive((void *)lock); }
void swm_lock_leave(swm_lock *lock) { ReleaseSRWLockExclusive((void *)lock); }

void swm_condition_wait(swm_condition *condition, swm_lock *lock, double seconds) {
    SleepConditionVariableSRW((void *)condition, (void *)lock, milliseconds(seconds), 0);
}

void swm_condition_wake_one(swm_condition *condition) { WakeConditionVariable((void *)condition); }
void swm_condition_wake_all(swm_condition *condition) {
    WakeAllConditionVariable((void *)condition);
}

/* ---- Failures and text ---- */

/* Passes `is_done` on. If it is false, errno gets the cause of the last failure. */
static bool checked(bool is_done) {
    static const DWORD causes[][2] = {{ERROR_FILE_NOT_FOUND, ENOENT},
                                      {ERROR_PATH_NOT_FOUND, ENOENT},
                                      {ERROR_INVALID_NAME, ENOENT},
                                      {ERROR_INVALID_DRIVE, ENOENT},
                                      {ERROR_BAD_NETPATH, ENOENT},
                                      {ERROR_BAD_NET_NAME, ENOENT},
                                      {ERROR_DIRECTORY, ENOTDIR},
                                      {ERROR_ACCESS_DENIED, EACCES},
                                      {ERROR_WRITE_PROTECT, EROFS},
                                      {ERROR_SHARING_VIOLATION, EBUSY},
                                      {ERROR_LOCK_VIOLATION, EBUSY},
                                      {ERROR_FILE_EXISTS, EEXIST},
                                      {ERROR_ALREADY_EXISTS, EEXIST},
                                      {ERROR_DISK_FULL, ENOSPC},
                                      {ERROR_HANDLE_DISK_FULL, ENOSPC},
                                      {ERROR_BROKEN_PIPE, EPIPE},
                                      {ERROR_NO_DATA, EPIPE},
                                      {ERROR_PIPE_NOT_CONNECTED, EPIPE},
                                      {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
                                      {ERROR_INVALID_HANDLE, EBADF},
                                      {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
                                      {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG}};
    if (is_done) return true;
    const DWORD cause = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (causes[i][0] == cause) errno = (int)causes[i][1];
    return false;
}

typedef struct wide_text {
    wchar_t chars[SWM_PATH_BYTES];
} wide_text;

/* Too long a text gives an empty one, which names no file. */
static wide_text widen(const char *text) {
    wide_text wide;
    if (!MultiByteToWideChar(CP_UTF8, 0, text, -1, wide.chars, SWM_PATH_BYTES)) *wide.chars = 0;
    return wide;
}

static bool narrow(const wchar_t *wide, char *text, int capacity) {
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, capacity, NULL, NULL);
}

/* The full path. A long one gets the prefix that lifts the limit of 260 characters. */
static wide_text native(const char *path) {
    wide_text full, prefixed;
    const DWORD length = GetFullPathNameW(widen(path).chars, SWM_PATH_BYTES - 8, full.chars, NULL);
    if (!length || length >= SWM_PATH_BYTES - 8) return widen("");
    if (length < MAX_PATH - 12 || wcsncmp(full.chars, L"\\\\?\\", 4) == 0) return full;
    const bool is_shared = *full.chars == '\\';
    wcscat(wcscpy(prefixed.chars, is_shared ? L"\\\\?\\UNC" : L"\\\\?\\"), full.chars + is_shared);
    return prefixed;
}

/* The way back, from what a call that gave `length` wrote. */
static bool take_path(wide_text *wide, DWORD length, char path[SWM_PATH_BYTES]) {
    if (length >= SWM_PATH_BYTES) SetLastError(ERROR_FILENAME_EXCED_RANGE);
    if (!checked(length && length < SWM_PATH_BYTES)) return false;
    wchar_t *start = wide->chars + (wcsncmp(wide->chars, L"\\\\?\\", 4) == 0 ? 4 : 0);
    if (wcsncmp(start, L"UNC\\", 4) == 0) *(start += 2) = '\\';
    if (!checked(narrow(start, path, SWM_PATH_BYTES))) return false;
    swm_use_slashes(path);
    return true;
}

/* ---- Files ---- */

static HANDLE handle_of(int fd) { return (HANDLE)_get_osfhandle(fd); }

/* As on Linux, an open file can be written, renamed and removed, and a folder can be opened. */
static int open_as(const char *path, DWORD access, DWORD creation) {
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE file = CreateFileW(native(path).chars, access, sharing, NULL, creation,
                              FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (!checked(file != INVALID_HANDLE_VALUE)) return -1;
    const int fd = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    if (fd < 0) CloseHandle(file);
    return fd;
}

bool swm_examine(int fd, swm_file_facts *facts) {
    BY_HANDLE_FILE_INFORMATION found;
    *facts = (swm_file_facts){.kind = SWM_PIPE_OR_DEVICE};
    const DWORD type = GetFileType(handle_of(fd));
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR) return true;
    if (!checked(GetFileInformationByHandle(handle_of(fd), &found))) return false;
    facts->kind =
        found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? SWM_FOLDER : SWM_ORDINARY_FILE;
    facts->bytes = (int64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow;
    facts->disk = found.dwVolumeSerialNumber;
    facts->number = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow;
    return true;
}

bool swm_examine_path(const char *path, swm_file_facts *facts) {
    /* To open a named pipe would use up its connection. */
    *facts = (swm_file_facts){.kind = SWM_PIPE_OR_DEVICE};
    if (_wcsnicmp(native(path).chars, L"\\\\.\\pipe\\", 9) == 0) return true;
    const int fd = open_as(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    const bool is_known = fd >= 0 && swm_examine(fd, facts);
    if (fd >= 0) _close(fd);
    return is_known;
}

bool swm_is_terminal(int fd) { return GetConsoleMode(handle_of(fd), &(DWORD){0}); }

int64_t swm_free_disk_bytes(const char *folder) {
    ULARGE_INTEGER bytes;
    return checked(GetDiskFreeSpaceExW(native(folder).chars, &bytes, NULL, NULL))
               ? (int64_t)bytes.QuadPart
               : -1;
}

int swm_open(const char *path) { return open_as(path, GENERIC_READ, OPEN_EXISTING); }
int swm_open_for_writing(const char *path) { return open_as(path, GENERIC_WRITE, OPEN_EXISTING); }

int swm_open_ordinary(const char *path) {
    swm_file_facts facts;
    if (!swm_examine_path(path, &facts)) return -1;
    errno = facts.kind == SWM_FOLDER ? EISDIR : ESPIPE;
    return facts.kind == SWM_ORDINARY_FILE ? swm_open(path) : -1;
}

int swm_create_unique(char *path) {
    uint64_t seed = (uint64_t)(1e7 * swm_now()) * 65537 + GetCurrentThreadId();
    for (int tries = 1;; tries++) {
        seed = seed * 6364136223846793005 + 1;
        (void)sprintf(path + strlen(path) - 6, "%06x", (unsigned)(seed >> 40));
        const int fd = open_as(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW);
        if (fd >= 0 || errno != EEXIST || tries == 100) return fd;
    }
}

/* A new file has those of its folder. */
void swm_set_permissions(int fd, const swm_file_facts *replaced) { (void)fd, (void)replaced; }

FILE *swm_open_stream(const char *path) { return _wfopen(native(path).chars, L"rbN"); }
int swm_duplicate(int fd) { return _dup(fd); }
bool swm_close(int fd) { return _close(fd) == 0; }

static DWORD at_once(int64_t bytes) { return bytes < 1 << 30 ? (DWORD)bytes : 1 << 30; }

static int64_t read_from(HANDLE file, void *to, int64_t bytes, OVERLAPPED *place) {
    DWORD got = 0;
    BOOL is_read = FALSE;
    /* An empty write to a pipe that is still open is not its end. */
    do is_read = ReadFile(file, to, at_once(bytes), &got, place);
    while (is_read && !got && bytes && PeekNamedPipe(file, NULL, 0, NULL, NULL, NULL));
    const DWORD cause = is_read ? 0 : GetLastError();
    if (cause == ERROR_HANDLE_EOF || cause == ERROR_BROKEN_PIPE) return 0;
    return checked(is_read || cause == ERROR_MORE_DATA) ? (int64_t)got : -1;
}

int64_t swm_read(int fd, void *to, int64_t bytes) {
    return read_from(handle_of(fd), to, bytes, NULL);
}

/* Every read moves the position. Windows does one read of a file at a time, so the lock is cheap.
 */
int64_t swm_read_at(int fd, void *to, int64_t bytes, int64_t offset) {
    static swm_lock lock;
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    swm_lock_enter(&lock);
    const int64_t position = swm_seek(fd, 0, SEEK_CUR);
    int64_t got = position < 0 ? -1 : read_from(handle_of(fd), to, bytes, &place);
    if (position >= 0 && swm_seek(fd, position, SEEK_SET) < 0) got = -1;
    swm_lock_leave(&lock);
    return got;
}

int64_t swm_write(int fd, const void *data, int64_t bytes) {
    DWORD done = 0;
    return checked(WriteFile(handle_of(fd), data, at_once(bytes), &done, NULL)) ? (int64_t)done
                                                                                : -1;
}

int64_t swm_seek(int fd, int64_t offset, int origin) {
    if (GetFileType(handle_of(fd)) != FILE_TYPE_PIPE) return _lseeki64(fd, offset, origin);
    errno = ESPIPE;
    return -1;
}

bool swm_truncate(int fd, int64_t bytes) {
    FILE_END_OF_FILE_INFO end = {{.QuadPart = bytes}};
    return checked(SetFileInformationByHandle(handle_of(fd), FileEndOfFileInfo, &end, sizeof end));
}

bool swm_flush(int fd) { return checked(FlushFileBuffers(handle_of(fd))); }

/* A pipe cannot be waited for. One that fails has ended, and a device is simply read. */
bool swm_becomes_readable(int fd, double seconds) {
    const double start = swm_now();
    for (DWORD bytes = 0; PeekNamedPipe(handle_of(fd), NULL, 0, NULL, &bytes, NULL) && !bytes;) {
        const double waited = swm_now() - start;
        if (waited >= seconds) return false;
        Sleep(waited > 0.002); /* a sleep may take 16 ms, and a fast writer refills it sooner */
    }
    return true;
}

void swm_widen_pipe(int fd, int bytes) { (void)fd, (void)bytes; }

enum { VIEW_ALIGNMENT = 1 << 16 };

const char *swm_map(int fd, int64_t offset, int64_t bytes, bool is_eager) {
    const int64_t lead = offset % VIEW_ALIGNMENT, start = offset - lead;
    HANDLE section = CreateFileMappingW(handle_of(fd), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!checked(section)) return NULL;
    WIN32_MEMORY_RANGE_ENTRY view = {.NumberOfBytes = (size_t)(lead + bytes)};
    view.VirtualAddress = MapViewOfFile(section, FILE_MAP_READ, (DWORD)(start >> 32), (DWORD)start,
                                        view.NumberOfBytes);
    if (checked(view.VirtualAddress) && is_eager)
        PrefetchVirtualMemory(GetCurrentProcess(), 1, &view, 0);
    CloseHandle(section);
    return view.VirtualAddress ? (char *)view.VirtualAddress + lead : NULL;
}

void swm_unmap(const char *data, int64_t bytes) {
    (void)bytes;
    UnmapViewOfFile(data - (uintptr_t)data % VIEW_ALIGNMENT);
}

bool swm_is_cached(int fd, int64_t offset) { return (void)fd, (void)offset, false; }

/* ---- Names ---- */

bool swm_remove(const char *path) { return checked(DeleteFileW(native(path).chars)); }

/* A virus scanner or a viewer may hold either file for a moment. */
bool swm_rename(const char *from, const char *to, bool replaces) {
    const DWORD flags = MOVEFILE_WRITE_THROUGH | (replaces ? MOVEFILE_REPLACE_EXISTING : 0);
    for (int tries = 1;; tries++, Sleep(25)) {
        if (checked(MoveFileExW(native(from).chars, native(to).chars, flags))) return true;
        if ((errno != EACCES && errno != EBUSY) || tries == 40) return false;
    }
}

void swm_flush_folder(const char *path) { (void)path; }

bool swm_make_folder(const char *path) {
    return checked(CreateDirectoryW(native(path).chars, NULL));
}

static bool resolve_existing(const char *path, char resolved[SWM_PATH_BYTES]) {
    const int fd = open_as(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
    if (fd < 0) return false;
    wide_text wide;
    const DWORD length = GetFinalPathNameByHandleW(handle_of(fd), wide.chars, SWM_PATH_BYTES, 0);
    _close(fd);
    if (!length) wide = native(path); /* some RAM disks and network drives cannot say */
    return take_path(&wide, length ? length : (DWORD)wcslen(wide.chars), resolved);
}

bool swm_resolve_path(const char *path, char resolved[SWM_PATH_BYTES]) {
    if (resolve_existing(path, resolved)) return true;
    char full[SWM_PATH_BYTES], folder[SWM_PATH_BYTES];
    wide_text wide = native(path);
    if (errno != ENOENT || !take_path(&wide, (DWORD)wcslen(wide.chars), full)) return false;
    const char *file = strrchr(full, '/') + 1;
    /* A colon would hide the bytes in a stream of another file. */
    if (strpbrk(file, "<>:\"|?*")) return errno = EINVAL, false;
    (void)sprintf(resolved, "%.*s", (int)(file - full), full);
    if (!resolve_existing(resolved, folder)) return false;
    const char *slash = strrchr(folder, '/')[1] ? "/" : "";
    errno = ENAMETOOLONG;
    return snprintf(resolved, SWM_PATH_BYTES, "%s%s%s", folder, slash, file) < SWM_PATH_BYTES;
}

bool swm_is_same_path(const char *a, const char *b) {
    return CompareStringOrdinal(widen(a).chars, -1, widen(b).chars, -1, TRUE) == CSTR_EQUAL;
}

bool swm_is_absolute(const char *path) { return *path && (strchr("/\\", *path) || path[1] == ':'); }

void swm_use_slashes(char *path) {
    while ((path = strchr(path, '\\'))) *path = '/';
}

void swm_scratch_folder(char path[SWM_PATH_BYTES]) {
    const char *chosen = swm_variable("TMPDIR");
    wide_text wide;
    if (chosen || !take_path(&wide, GetTempPathW(SWM_PATH_BYTES, wide.chars), path))
        (void)snprintf(path, SWM_PATH_BYTES, "%s", chosen ? chosen : ".");
}

/* Windows' own matching also tries short names, so that *.dat would take a.data. */
static bool matches(const wchar_t *pattern, const wchar_t *name) {
    const wchar_t *star = NULL, *resumed = NULL;
    while (*name)
        if (*pattern == '*')
            star = ++pattern, resumed = name;
        else if (*pattern == '?' || CompareStringOrdinal(pattern, 1, name, 1, TRUE) == CSTR_EQUAL)
            pattern++, name++;
        else if (star)
            pattern = star, name = ++resumed;
        else
            return false;
    return !pattern[wcsspn(pattern, L"*")];
}

typedef struct name_list {
    char (*names)[3 * MAX_PATH];
    size_t count;
} name_list;

static bool list_matches(const char *folder, const wchar_t *pattern, name_list *list) {
    char all[SWM_PATH_BYTES + 2];
    (void)sprintf(all, "%s*", folder);
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(native(all).chars, &found);
    if (!checked(search != INVALID_HANDLE_VALUE)) return errno == ENOENT || errno == ENOTDIR;
    void *grown = list;
    do {
        const bool is_hidden =
            *found.cFileName == '.' || found.dwFileAttributes & FILE_ATTRIBUTE_HIDDEN;
        if (is_hidden || !matches(pattern, found.cFileName)) continue;
        if (!(list->count & (list->count + 1))) {
            if (!(grown = realloc(list->names, 2 * (list->count + 1) * sizeof *list->names))) break;
            list->names = grown;
        }
        narrow(found.cFileName, list->names[list->count++], sizeof *list->names);
    } while (FindNextFileW(search, &found));
    const bool is_whole = grown && checked(GetLastError() == ERROR_NO_MORE_FILES);
    FindClose(search);
    return is_whole;
}

static int compare_names(const void *a, const void *b) { return strcmp(a, b); }

int swm_find_paths(const char *root, const char *pattern, bool is_reversed, swm_path_visitor *visit,
                   void *context) {
    char path[SWM_PATH_BYTES], part[SWM_PATH_BYTES];
    /* The parts before the first with a wildcard are taken as they are. */
    const char *wild = pattern + strcspn(pattern, "*?"), *rest = wild + strcspn(wild, "/");
    while (*wild && wild > pattern && wild[-1] != '/') wild--;
    const int length = snprintf(path, sizeof path, "%s%.*s", root, (int)(wild - pattern), pattern);
    if (length >= SWM_PATH_BYTES - 3 * MAX_PATH) return errno = ENAMETOOLONG, -1;
    if (!*wild) return swm_examine_path(path, &(swm_file_facts){0}) && visit(context, path);
    (void)snprintf(part, sizeof part, "%.*s", (int)(rest - wild), wild);
    name_list list = {0};
    int outcome = list_matches(path, widen(part).chars, &list) ? 0 : -1;
    if (list.count) qsort(list.names, list.count, sizeof *list.names, compare_names);
    for (size_t i = 0; outcome == 0 && i < list.count; i++) {
        strcpy(path + length, list.names[is_reversed ? list.count - 1 - i : i]);
        outcome = *rest ? swm_find_paths(path, rest, is_reversed, visit, context) > 0
                        : visit(context, path);
    }
    free(list.names);
    return outcome;
}

/* ---- The process ---- */

/* Each value that was ever given is kept, since callers hold on to it. */
const char *swm_variable(const char *name) {
    static swm_lock lock;
    static struct kept_value {
        struct kept_value *older;
        char text[];
    } * newest;
    wide_text wide;
    char value[3 * SWM_PATH_BYTES];
    const DWORD length = GetEnvironmentVariableW(widen(name).chars, wide.chars, SWM_PATH_BYTES);
    if (!length || length >= SWM_PATH_BYTES || !narrow(wide.chars, value, sizeof value))
        return NULL;
    swm_lock_enter(&lock);
    struct kept_value *kept = newest;
    while (kept && strcmp(kept->text, value) != 0) kept = kept->older;
    if (!kept && (kept = malloc(sizeof *kept + strlen(value) + 1))) {
        strcpy(kept->text, value);
        kept->older = newest;
        newest = kept;
    }
    swm_lock_leave(&lock);
    return kept ? kept->text : NULL;
}

/* Never from the working folder, where a recording's neighbours may be anyone's. */
void *swm_load_library(const char *path) {
    if (!strpbrk(path, "/\\"))
        return LoadLibraryExW(widen(path).chars, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    return LoadLibraryExW(native(path).chars, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

void *swm_find_function(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

void swm_describe_load_failure(const char *path, const char *name, char *text, size_t capacity) {
    const DWORD cause = GetLastError();
    if (name)
        (void)snprintf(text, capacity, "%s: it lacks %s", path, name);
    else if (cause == ERROR_MOD_NOT_FOUND)
        (void)snprintf(text, capacity, "%s: it, or a library that it needs, was not found", path);
    else
        (void)snprintf(text, capacity, "%s: Windows cannot load it (error %lu)", path, cause);
}

void swm_path_of_code(const void *address, char path[SWM_PATH_BYTES]) {
    const DWORD flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    HMODULE module = NULL;
    wide_text wide;
    if (!GetModuleHandleExW(flags, address, &module) ||
        !take_path(&wide, GetModuleFileNameW(module, wide.chars, SWM_PATH_BYTES), path))
        *path = '\0';
}

static UINT code_page_before;
static void restore_console(void) { SetConsoleOutputCP(code_page_before); }

int __wgetmainargs(int *count, wchar_t ***arguments, wchar_t ***variables, int expands, int *mode);

char **swm_begin_program(int *count, char **arguments) {
    for (int fd = SWM_STDIN; fd <= SWM_STDERR; fd++) _setmode(fd, _O_BINARY);
    DWORD mode = 0; /* for the line that shows progress */
    if (GetConsoleMode(handle_of(SWM_STDERR), &mode))
        SetConsoleMode(handle_of(SWM_STDERR), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    code_page_before = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8)) atexit(restore_console);
    /* Wildcards stay as they are, because a pipeline may have a *. */
    wchar_t **wide = NULL;
    if (__wgetmainargs(count, &wide, &(wchar_t **){0}, false, &(int){0}) < 0) return NULL;
    arguments = calloc((size_t)*count + 1, sizeof *arguments);
    for (int i = 0; arguments && i < *count; i++) {
        const size_t bytes = 3 * wcslen(wide[i]) + 1;
        if (!(arguments[i] = malloc(bytes))) return NULL;
        narrow(wide[i], arguments[i], (int)bytes);
    }
    return arguments;
}

static void (*handle_signal)(int number);
static void (*report_lost_page)(const void *address);

static BOOL WINAPI on_console_event(DWORD event) {
    const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    handle_signal(is_key ? SIGINT : SIGTERM);
    if (!is_key) Sleep(INFINITE); /* to return would end the process before its time is up */
    return TRUE;
}

void swm_catch_signals(void (*handle)(int number)) {
    if (!handle_signal) SetConsoleCtrlHandler(on_console_event, (handle_signal = handle) != NULL);
}

void swm_die_of_signal(int number) {
    (void)number;
    restore_console();
    TerminateProcess(GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
}

static LONG WINAPI on_exception(EXCEPTION_POINTERS *fault) {
    const EXCEPTION_RECORD *record = fault->ExceptionRecord;
    if (record->ExceptionCode != EXCEPTION_IN_PAGE_ERROR) return EXCEPTION_CONTINUE_SEARCH;
    report_lost_page((const void *)record->ExceptionInformation[1]);
    return TerminateProcess(GetCurrentProcess(), 1);
}

void swm_catch_lost_pages(void (*report)(const void *address)) {
    report_lost_page = report;
    AddVectoredExceptionHandler(1, on_exception);
}
