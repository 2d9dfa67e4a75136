/* Probe children. Each has a job of its own, which holds all that it starts. */
#include "os/host.h"
#include "os/windows/channel.h"
#include "os/windows/files.h"
#include "os/windows/spawn.h"

#include <string.h>
#include <winternl.h>

enum { PIPE_BYTES = 256 * 1024, POLL_MS = 10, LAST_WAIT_MS = 500, KILLED = 1 };

/* A scanner can hold up a large DLL for a minute, during which the child uses no processor. */
const uint32_t gv_load_stall_factor = 6;

struct child {
    HANDLE job;
    PROCESS_INFORMATION process;
    HANDLE pipes[STREAM_LOADED]; /* the reading ends */
    struct shared_memory *shared;
    size_t loaded_read;
};

/* The child's own handles. */
enum { GIVEN_INPUT, GIVEN_OUTPUT, GIVEN_REPORTS, GIVEN_MEMORY, GIVEN_COUNT };

static HANDLE hand_over(HANDLE handle)
{
    HANDLE copy = gv_inheritable(handle);
    gv_close_handle(handle);
    return copy;
}

/* Gives the child's end, or NULL. */
static HANDLE open_pipe(HANDLE *reading)
{
    HANDLE writing = NULL;
    if (CreatePipe(reading, &writing, NULL, PIPE_BYTES)) return hand_over(writing);
    *reading = NULL;
    return NULL;
}

static HANDLE share_briefing(struct child *child, const char *briefing)
{
    size_t length = strlen(briefing);
    uint64_t size = sizeof *child->shared + length;
    HANDLE memory = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE,
                                       (DWORD)(size >> 32), (DWORD)size, NULL);
    child->shared = memory ? MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (child->shared)
        memcpy((char *)child->shared + offsetof(struct shared_memory, briefing), briefing,
               length + 1);
    return hand_over(memory);
}

static bool prepare(struct arena *arena, struct child *child, const char *briefing, HANDLE *given)
{
    const DWORD limits =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    child->job = CreateJobObjectW(NULL, NULL);
    given[GIVEN_INPUT] = hand_over(gv_open_existing(arena, "//./NUL", GENERIC_READ, 0));
    given[GIVEN_OUTPUT] = open_pipe(&child->pipes[STREAM_OUTPUT]);
    given[GIVEN_REPORTS] = open_pipe(&child->pipes[STREAM_REPORTS]);
    given[GIVEN_MEMORY] = share_briefing(child, briefing);
    for (size_t i = 0; i < GIVEN_COUNT; i++)
        if (!given[i]) return false;
    return child->shared && child->job && gv_limit_job(child->job, limits);
}

static DWORD launch(struct arena *arena, struct child *child, const struct start *start,
                    HANDLE *given)
{
    text_list arguments = {0};
    EACH (const char *, argument, start->arguments) APPEND(arena, arguments, *argument);
    APPEND(arena, arguments, gv_format(arena, "%zu", (size_t)given[GIVEN_REPORTS]));
    APPEND(arena, arguments, gv_format(arena, "%zu", (size_t)given[GIVEN_MEMORY]));
    /* Having it inherited would mean changing the host's own, under its other threads. */
    if (start->dll_folder) APPEND(arena, arguments, start->dll_folder);
    /* With no console at all, a compiler that a driver starts would open a visible one. */
    struct spawn spawn = {.executable = start->executable,
                          .command_line = gv_command_line(arena, arguments),
                          .environment = &start->environment,
                          .flags = CREATE_NO_WINDOW,
                          .input = given[GIVEN_INPUT],
                          .output = given[GIVEN_OUTPUT],
                          .errors = given[GIVEN_OUTPUT],
                          .inherited = given,
                          .inherited_count = GIVEN_COUNT,
                          .job = child->job,
                          .needs_job = true};
    return gv_spawn(arena, &spawn, &child->process);
}

struct child *gv_child_start(struct arena *arena, const struct start *start, const char *briefing,
                             const char **problem)
{
    struct child *child = NEW(arena, struct child);
    *problem = "out of memory";
    if (!child) return NULL;
    HANDLE given[GIVEN_COUNT] = {0};
    DWORD error = prepare(arena, child, briefing, given) ? launch(arena, child, start, given)
                                                         : ERROR_NO_SYSTEM_RESOURCES;
    for (size_t i = 0; i < GIVEN_COUNT; i++) gv_close_handle(given[i]);
    *problem = error ? gv_error_words(arena, error) : NULL;
    if (!error) return child;
    gv_child_close(child);
    return NULL;
}

static DWORD bytes_waiting(HANDLE pipe)
{
    DWORD waiting = 0;
    return PeekNamedPipe(pipe, NULL, 0, NULL, &waiting, NULL) ? waiting : 0;
}

static bool has_ended(const struct child *child)
{
    return WaitForSingleObject(child->process.hProcess, 0) != WAIT_TIMEOUT;
}

/* Anonymous pipes cannot be waited on, so they are polled while waiting for the processes. */
void gv_children_wait(struct child *const *children, size_t count, uint32_t milliseconds)
{
    HANDLE processes[MAXIMUM_WAIT_OBJECTS];
    DWORD watched = 0;
    for (; watched < count && watched < COUNT(processes); watched++)
        processes[watched] = children[watched]->process.hProcess;
    uint64_t deadline = gv_now_ms() + milliseconds;
    for (uint64_t now = gv_now_ms(); now < deadline; now = gv_now_ms()) {
        for (size_t i = 0; i < count; i++) {
            const HANDLE *pipes = children[i]->pipes;
            if (bytes_waiting(pipes[STREAM_REPORTS]) || bytes_waiting(pipes[STREAM_OUTPUT])) return;
        }
        DWORD pause = deadline - now < POLL_MS ? (DWORD)(deadline - now) : POLL_MS;
        if (!watched)
            Sleep(pause);
        else if (WaitForMultipleObjects(watched, processes, FALSE, pause) != WAIT_TIMEOUT)
            return;
    }
}

static size_t read_loaded(struct child *child, char *bytes, size_t room)
{
    size_t size = 0;
    while (size < room && child->loaded_read < LOADED_ROOM &&
           child->shared->loaded[child->loaded_read])
        bytes[size++] = child->shared->loaded[child->loaded_read++];
    return size;
}

size_t gv_child_read(struct child *child, enum child_stream stream, char *bytes, size_t room)
{
    if (stream == STREAM_LOADED) return read_loaded(child, bytes, room);
    DWORD size = bytes_waiting(child->pipes[stream]);
    if (size > room) size = (DWORD)room;
    return size && ReadFile(child->pipes[stream], bytes, size, &size, NULL) ? size : 0;
}

static uint64_t ticks_of(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

uint64_t gv_child_cpu_ms(struct child *child)
{
    enum { TICKS_PER_MS = 10 * 1000 };
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION job = {0};
    QueryInformationJobObject(child->job, JobObjectBasicAccountingInformation, &job, sizeof job,
                              NULL);
    uint64_t ticks = (uint64_t)(job.TotalUserTime.QuadPart + job.TotalKernelTime.QuadPart);
    /* Wine keeps no accounts for jobs, but does for threads. */
    FILETIME began, ended, kernel, user;
    if (!ticks && GetThreadTimes(child->process.hThread, &began, &ended, &kernel, &user))
        ticks = ticks_of(kernel) + ticks_of(user);
    return ticks / TICKS_PER_MS;
}

/* Every process, each followed by its threads; or NULL. */
static const char *system_processes(struct arena *arena)
{
    enum { FIRST_BYTES = 1 << 19, MOST_BYTES = 1 << 26 };
    typedef LONG(WINAPI * query_function)(int, void *, ULONG, ULONG *);
    query_function query = (query_function)(void (*)(void))GetProcAddress(
        GetModuleHandleW(L"ntdll.dll"), "NtQuerySystemInformation");
    for (ULONG room = FIRST_BYTES; query && room <= MOST_BYTES; room *= 4) {
        char *bytes = gv_alloc(arena, room, 1);
        if (!bytes || query(SystemProcessInformation, bytes, room, NULL) >= 0) return bytes;
    }
    return NULL;
}

static bool has_runnable_thread(const SYSTEM_PROCESS_INFORMATION *process)
{
    enum { READY = 1, RUNNING = 2, STANDBY = 3, DEFERRED_READY = 7 };
    const SYSTEM_THREAD_INFORMATION *threads = (const void *)(process + 1);
    for (ULONG i = 0; i < process->NumberOfThreads; i++) {
        ULONG state = threads[i].ThreadState;
        if (state == READY || state == RUNNING || state == STANDBY || state == DEFERRED_READY)
            return true;
    }
    return false;
}

static bool is_in_job(HANDLE job, HANDLE process_id)
{
    struct {
        JOBOBJECT_BASIC_PROCESS_ID_LIST list;
        ULONG_PTR more[63];
    } members = {0};
    QueryInformationJobObject(job, JobObjectBasicProcessIdList, &members, sizeof members, NULL);
    const char *ids = (char *)&members + offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList);
    for (DWORD i = 0; i < members.list.NumberOfProcessIdsInList; i++)
        if (memcmp(ids + i * sizeof process_id, &process_id, sizeof process_id) == 0) return true;
    return false;
}

bool gv_child_is_runnable(struct child *child)
{
    struct arena scratch = {0};
    bool runnable = false;
    for (const char *at = system_processes(&scratch); at && !runnable;) {
        const SYSTEM_PROCESS_INFORMATION *process = (const void *)at;
        runnable = has_runnable_thread(process) && is_in_job(child->job, process->UniqueProcessId);
        at = process->NextEntryOffset ? at + process->NextEntryOffset : NULL;
    }
    gv_arena_free(&scratch);
    return runnable;
}

bool gv_child_ended(struct arena *arena, struct child *child, struct child_end *end)
{
    if (!has_ended(child)) return false;
    DWORD code = KILLED;
    GetExitCodeProcess(child->process.hProcess, &code);
    *end = (struct child_end){.clean = code == 0, .how = gv_exit_words(arena, code)};
    return true;
}

void gv_child_kill(struct child *child)
{
    if (child->job) TerminateJobObject(child->job, KILLED);
}

void gv_child_close(struct child *child)
{
    if (!child) return;
    gv_child_kill(child);
    if (child->process.hProcess) WaitForSingleObject(child->process.hProcess, LAST_WAIT_MS);
    if (child->shared) UnmapViewOfFile(child->shared);
    for (size_t i = 0; i < COUNT(child->pipes); i++) gv_close_handle(child->pipes[i]);
    gv_close_handle(child->process.hThread);
    gv_close_handle(child->process.hProcess);
    gv_close_handle(child->job);
    *child = (struct child){0};
}
