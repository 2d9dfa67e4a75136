/* What the fault drivers share: their settings files, their ways to fail and their log. */
#ifndef RIG_FAULT_H
#define RIG_FAULT_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define COUNT(a) (sizeof(a) / sizeof((a)[0]))
#define SAME(a, b) (strcmp(a, b) == 0)

/* Status 78 tells a broken test from a fault that was asked for. */
static inline _Noreturn void give_up(const char *problem, const char *detail)
{
    fprintf(stderr, "fault driver: %s: %s\n", problem, detail);
    _exit(78);
}

static inline void *allocated(void *memory)
{
    if (!memory) give_up("cannot continue", "out of memory");
    return memory;
}

/* Gives the library's path. Loaders open and close a driver several times; staying loaded makes
 * its constructor run once per process, and its destructor only at the end. */
static inline const char *stay_loaded(const void *own_object)
{
    Dl_info self;
    if (!dladdr(own_object, &self) ||
        !dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        give_up("cannot continue", "own library not found");
    return self.dli_fname;
}

/* ---- settings ---- */

/* The position of word in a list that ends with NULL, or -1. */
static inline int find_word(const char *word, const char *const *list)
{
    for (int i = 0; word && list[i]; i++)
        if (SAME(word, list[i])) return i;
    return -1;
}

static inline bool parse_text(const char *text, char *out, size_t room)
{
    return (size_t)snprintf(out, room, "%s", text) < room;
}

static inline bool parse_number(const char *text, uint32_t *out)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 0);
    *out = (uint32_t)value;
    return end != text && !*end && value <= UINT32_MAX;
}

/* Not strtod: the host program's locale may use a decimal comma. */
static inline bool parse_seconds(const char *text, double *out)
{
    double scale = 1;
    for (*out = 0; *text >= '0' && *text <= '9'; text++) *out = *out * 10 + (*text - '0');
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++) *out += (*text - '0') * (scale /= 10);
    return !*text && *out <= 1e6;
}

static inline bool parse_uuid(const char *text, uint8_t uuid[16])
{
    size_t digits = strlen(text);
    if (digits % 2 || digits > 32 || strspn(text, "0123456789abcdefABCDEF") != digits) return false;
    memset(uuid, 0, 16);
    for (size_t i = 0; i < digits; i += 2)
        uuid[i / 2] = (uint8_t)strtoul((char[]){text[i], text[i + 1], 0}, NULL, 16);
    return true;
}

/* Domain, bus, device, function. */
static inline bool parse_pci(const char *text, uint32_t pci[4])
{
    for (size_t i = 0; i < 4; i++) {
        char *end;
        pci[i] = (uint32_t)strtoul(text, &end, 16);
        if (end == text || *end != "::."[i]) return false;
        text = end + 1;
    }
    return true;
}

/* Reads LIBRARY.conf. `add_device` is called for each line after the first, and `set` for each
 * KEY=VALUE, with that line's device or, on the first line, NULL. */
static inline void read_settings(const char *library, void *(*add_device)(const char *library),
                                 bool (*set)(void *device, const char *key, char *value))
{
    char path[PATH_MAX + 8], line[PATH_MAX + 1024], shown[128];
    snprintf(path, sizeof path, "%s.conf", library);
    FILE *file = fopen(path, "re");
    if (!file) give_up("cannot read", path);
    for (bool first = true; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\r\n")] = 0;
        if (*line == '#' || (!*line && !first)) continue;
        void *device = first ? NULL : add_device(library);
        for (char *rest = line, *value; (value = strsep(&rest, ","));) {
            if (!*value) continue;
            snprintf(shown, sizeof shown, "%.127s", value);
            const char *key = strsep(&value, "=");
            if (!value || !*value || !set(device, key, value)) give_up("bad setting", shown);
        }
        first = false;
    }
    fclose(file);
}

/* ---- misbehaviour ---- */

enum action { WORK, SEGV, ABORT, HANG, SPIN, EXIT0, ERROR };

/* Parses STAGE:ACTION into the element of `faults` at the stage's position. */
static inline bool parse_fault(const char *text, const char *const *stages, enum action *faults)
{
    static const char *const actions[] = {"",     "segv",  "abort", "hang",
                                          "spin", "exit0", "error", NULL};
    char copy[64], *rest = copy;
    if (SAME(text, "none")) return true;
    if (!parse_text(text, copy, sizeof copy)) return false;
    int stage = find_word(strsep(&rest, ":"), stages), action = find_word(rest, actions);
    if (stage < 0 || action <= WORK) return false;
    faults[stage] = (enum action)action;
    return true;
}

/* Carries out an action; true means "return an error". */
static inline bool fails(enum action action)
{
    static volatile int *volatile nowhere;
    static volatile unsigned turns;
    switch (action) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no handler can return past this */
    case SEGV: *nowhere = 1; break;
    case ABORT: abort();
    case HANG:
        for (;;) pause();
    case SPIN:
        for (;;) turns++;
    case EXIT0: exit(0);
    case WORK:
    case ERROR: break;
    }
    return action != WORK;
}

static inline double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* Forks a child that keeps every inherited descriptor open. */
static inline void fork_daemon(double seconds)
{
    if (seconds <= 0 || fork() != 0) return;
    for (double end = now() + seconds; now() < end;) poll(NULL, 0, 20);
    _exit(0);
}

static inline void write_all(int fd, const char *data, size_t size)
{
    while (size) {
        ssize_t done = write(fd, data, size);
        if (done > 0)
            data += done, size -= (size_t)done;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return;
    }
}

/* Binary junk and lines that look like a probe's report, on stdout and stderr. */
static inline void make_noise(uint32_t mib)
{
    static const char json[] =
        "\n{\"ok\":true,\"status\":\"ok\",\"devices\":[{\"index\":0,\"name\":\"Noise GPU\"}]}\n"
        "{\"ok\":false,\"status\":\"error\",\"error\":\"noise\"}\n{\"name\":\"never closed\n";
    char block[4096];
    uint32_t state = 1;
    for (uint64_t left = (uint64_t)mib << 20; left; left -= sizeof block) {
        for (size_t i = 0; i < sizeof block; i++)
            block[i] = (char)((state = state * 1664525 + 1013904223) >> 24);
        memcpy(block + sizeof block / 2, json, sizeof json - 1);
        write_all(STDOUT_FILENO, block, sizeof block);
        write_all(STDERR_FILENO, block, sizeof block);
    }
}

/* Appends "PID EXE-BASENAME EVENT NAME" to a log, unless its path is empty. */
static inline void log_event(const char *log, const char *event, const char *name)
{
    char exe[PATH_MAX] = "", line[1024];
    if (!*log) return;
    if (readlink("/proc/self/exe", exe, sizeof exe - 1) < 0) exe[0] = '?';
    for (char *space; (space = strchr(exe, ' '));) *space = '_';
    int size = snprintf(line, sizeof line, "%d %.255s %s %.255s\n", (int)getpid(), basename(exe),
                        event, name);
    int fd = open(log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || write(fd, line, (size_t)size) != size) give_up("cannot write", log);
    close(fd);
}

#endif
