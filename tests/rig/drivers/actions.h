/* The ways to misbehave that any driver's settings can name as an ACTION.
 *
 *   segv abort exit0   the process ends so
 *   error      the call reports an error
 *   hang       sleeps for ever          spin   uses the processor for ever
 *   plain      does nothing             nap    sleeps for a quarter of a second
 *   work       uses the processor until the process has had a tenth of a second
 *   busy       uses it for four seconds
 *   scanned    sleeps for 17 seconds, as under a virus scanner
 *   deep       uses a megabyte of stack
 *   gate       sleeps until the file "open" appears in $HOME
 *   chatter    hangs, and keeps saying so
 *   noise      prints many lines that look like a probe's report
 *   full       says that it is out of memory, and aborts
 *   tell       prints some of its environment, and aborts
 *   crowded    an error, but only until LIBRARY.seen has been made
 * Linux
 *   poll       hangs, but wakes 50 times a second, as does a daemon that it starts
 *   closer     closes every descriptor after the standard three
 * Windows, where events go to LIBRARY.log
 *   fail-fast  ends with 0xC0000409     missing   ends as if a DLL were missing
 *   daemon     starts the command in $FAULT_DAEMON, which inherits all that it can
 *   curious    logs each way in which a death here would be kept off the user's screen
 */
#ifndef RIG_ACTIONS_H
#define RIG_ACTIONS_H

#include "system.h"

#include <time.h>

/* Status 78 tells a broken test from a fault that was asked for. */
static inline _Noreturn void give_up(const char *problem, const char *detail)
{
    fprintf(stderr, "fault driver: %s: %s\n", problem, detail);
    _exit(78);
}

/* Appends "PID EXE-BASENAME EVENT NAME" to a log, unless its path is empty. */
static inline void log_event(const char *log, const char *event, const char *name)
{
    if (!*log) return;
    struct path exe = program_path();
    for (char *space; (space = strchr(exe.text, ' '));) *space = '_';
    FILE *file = open_file(log, true);
    if (!file) give_up("cannot write", log);
    fprintf(file, "%d %.255s %s %.255s\n", (int)getpid(), file_name(exe.text), event, name);
    fclose(file);
}

static inline bool is_first_time(void)
{
    struct path mark = own_path_and(".seen");
    FILE *file = exists(mark) ? NULL : open_file(mark.text, true);
    return file && fclose(file) == 0;
}

/* True means "return an error". */
typedef bool action(void);
#define ACTION(name, ...)                                                                          \
    static inline bool act_##name(void)                                                            \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        return false;                                                                              \
    }
#define POLL_SECONDS 0.02

static inline bool act_error(void)
{
    return true;
}

/* clang-format off */
// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no handler can return past this
ACTION(segv, static volatile int *volatile nowhere; *nowhere = 1)
ACTION(abort, abort())
ACTION(hang, for (;;) sleep_for(1e5))
ACTION(spin, for (volatile unsigned turns = 0;;) turns++)
ACTION(plain, (void)0)
ACTION(nap, sleep_for(0.25))
ACTION(work, while (clock() < CLOCKS_PER_SEC / 10) continue)
ACTION(busy, for (double end = now() + 4; now() < end;) continue)
ACTION(scanned, sleep_for(17))
ACTION(deep, volatile char bytes[1 << 20]; for (size_t i = sizeof bytes; i--;) bytes[i] = 0; (void)bytes)
ACTION(gate, while (!exists(joined(getenv("HOME"), "/open"))) sleep_for(POLL_SECONDS))
ACTION(chatter, for (;; sleep_for(POLL_SECONDS)) fputs("still waiting\n", stderr))
ACTION(noise, for (int i = 0; i < 20000; i++) puts("{\"type\": \"done\"} and other chatter"))
ACTION(full, fputs("slight: out of memory\n", stderr); abort())
/* clang-format on */

static inline bool act_tell(void)
{
    for (char **entry = environ; *entry; entry++)
        if ((strstr(*entry, "LD_") || strstr(*entry, "GGML_") || strstr(*entry, "SLIGHT_")) &&
            !strstr(*entry, "/shut_out.so"))
            fprintf(stderr, "%s\n", *entry);
    abort();
}

#ifdef _WIN32
static inline void log_beside(const char *event)
{
    struct path log = own_path_and(".log");
    log_event(log.text, event, "-");
}

static inline bool act_daemon(void)
{
    wchar_t line[PATH_ROOM];
    GetEnvironmentVariableW(L"FAULT_DAEMON", line, PATH_ROOM);
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    if (CreateProcessW(NULL, line, NULL, NULL, TRUE, DETACHED_PROCESS, NULL, NULL, &startup,
                       &process))
        log_beside("daemon");
    return false;
}

static inline bool act_curious(void)
{
    const UINT quiet = SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX;
    BOOL in_job = FALSE;
    if (IsProcessInJob(GetCurrentProcess(), NULL, &in_job) && in_job) log_beside("job");
    if ((GetErrorMode() & quiet) == quiet) log_beside("no-dialogs");
    if (GetConsoleCP() && !GetConsoleWindow()) log_beside("hidden-console");
    return false;
}

ACTION(exit0, ExitProcess(0))
ACTION(missing, ExitProcess(0xC0000135))
ACTION(fail_fast, __asm__ volatile("int $0x29" : : "c"(7)))
#else
ACTION(exit0, exit(0))
ACTION(poll, if (fork() >= 0) for (;;) sleep_for(POLL_SECONDS))
ACTION(closer, closefrom(3))
#endif

/* NULL if there is none of this name. */
static inline action *find_action(const char *name)
{
    /* clang-format off */
#define ROW(name) {#name, act_##name}
    static const struct {
        const char *name;
        action *act;
    } actions[] = {
        ROW(segv), ROW(abort), ROW(exit0), ROW(error), ROW(hang), ROW(spin), ROW(plain), ROW(nap),
        ROW(work), ROW(busy), ROW(scanned), ROW(deep), ROW(gate), ROW(chatter), ROW(noise),
        ROW(full), ROW(tell), {"crowded", is_first_time},
#ifdef _WIN32
        ROW(daemon), ROW(curious), ROW(missing), {"fail-fast", act_fail_fast},
#else
        ROW(poll), ROW(closer),
#endif
    };
    /* clang-format on */
    for (size_t i = 0; name && i < sizeof actions / sizeof *actions; i++)
        if (strcmp(name, actions[i].name) == 0) return actions[i].act;
    return NULL;
}

static inline bool fails(action *act)
{
    return act && act();
}

/* The setting clash=NAME. */
static inline void abort_beside(const char *rival)
{
    if (*rival && is_loaded(rival)) abort();
}

#endif
