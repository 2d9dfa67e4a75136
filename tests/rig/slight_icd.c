/* An OpenCL driver without a platform, which costs next to nothing to load. For tests of the runner
 * and the cache. Its settings are the first line of NAME.so.conf: "MODE,log=FILE".
 *
 *   plain    does nothing
 *   nap      sleeps for a quarter of a second
 *   work     uses a tenth of a second of processor time
 *   deep     uses a megabyte of stack
 *   gate     sleeps until the file "open" appears beside the log
 *   shy      hangs the first time that it is loaded
 *   crowded  is out of memory the first time that it is asked for platforms
 *   hang     sleeps for ever
 *   poll     hangs, but wakes 50 times a second, as does a daemon that it starts
 *   chatter  hangs, and keeps saying so
 *   full     says that it is out of memory, and aborts
 *   squeezed does the same, but only the first time
 *   closer   closes every descriptor after the standard three
 *   tell     prints some of its environment, and aborts
 *
 * It logs "load NAME" and, if it lives, "leave NAME". With -DPART it is instead a library for the
 * driver to import (-DIMPORTS), which crashes on loading under -DBROKEN. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int slight_part(void);

#ifdef PART

int slight_part(void)
{
    return 0;
}

#ifdef BROKEN
__attribute__((constructor)) static void crash(void)
{
    raise(SIGSEGV);
}
#endif

#else

enum { NO_PLATFORM = -1001, NO_MEMORY = -6, POLL_US = 20000, NAP_US = 250000 };

static char mode[32], log_path[4096];
static const char *library;

static void note(const char *event)
{
    FILE *log = fopen(log_path, "a");
    if (!log) abort();
    fprintf(log, "%d gpuvet %s %s\n", (int)getpid(), event, strrchr(library, '/') + 1);
    fclose(log);
}

static int is(const char *word)
{
    return strcmp(mode, word) == 0;
}

static int is_first_time(void)
{
    char path[sizeof log_path + 16];
    snprintf(path, sizeof path, "%s.seen", library);
    return symlink("seen", path) == 0;
}

__attribute__((noinline)) static void use_stack(void)
{
    volatile char bytes[1 << 20];
    for (size_t left = sizeof bytes; left; left--) bytes[left - 1] = 0;
}

static void behave(void)
{
    char path[sizeof log_path + 16];
    if (is("deep")) use_stack();
    if (is("closer")) closefrom(3);
    if (is("nap")) usleep(NAP_US);
    while (is("work") && clock() < CLOCKS_PER_SEC / 10) continue;
    snprintf(path, sizeof path, "%.*s/open", (int)(strrchr(log_path, '/') - log_path), log_path);
    while (is("gate") && access(path, F_OK) != 0) usleep(POLL_US);
    if (is("hang") || (is("shy") && is_first_time()))
        for (;;) pause();
    if (is("poll") && fork() >= 0)
        for (;;) usleep(POLL_US);
    for (; is("chatter"); usleep(POLL_US)) fputs("still waiting\n", stderr);
    int is_full = is("full") || (is("squeezed") && is_first_time());
    if (is_full) fputs("slight: out of memory\n", stderr);
    for (char **entry = environ; is("tell") && *entry; entry++)
        if ((strstr(*entry, "LD_") || strstr(*entry, "GGML_") || strstr(*entry, "SLIGHT_")) &&
            !strstr(*entry, "/shut_out.so"))
            fprintf(stderr, "%s\n", *entry);
    if (is_full || is("tell")) abort();
}

__attribute__((constructor)) static void start(void)
{
    Dl_info self;
    char path[sizeof log_path];
    if (!dladdr(mode, &self)) abort();
    library = self.dli_fname;
    snprintf(path, sizeof path, "%s.conf", library);
    FILE *settings = fopen(path, "r");
    if (!settings || fscanf(settings, "%31[^,],log=%4095[^\n]", mode, log_path) != 2) abort();
    fclose(settings);
    note("load");
    behave();
    note("leave");
}

int clIcdGetPlatformIDsKHR(unsigned room, void **platforms, unsigned *count)
{
    (void)room;
    (void)platforms;
    if (count) *count = 0;
#ifdef IMPORTS
    slight_part();
#endif
    return is("crowded") && is_first_time() ? NO_MEMORY : NO_PLATFORM;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)clIcdGetPlatformIDsKHR : NULL;
}

#endif
