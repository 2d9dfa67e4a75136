#include "os/console.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile sig_atomic_t interrupted;

static int descriptor_of(enum console_stream stream)
{
    return stream == CONSOLE_OUTPUT ? STDOUT_FILENO : STDERR_FILENO;
}

struct terminal gv_console_terminal(enum console_stream stream)
{
    if (!isatty(descriptor_of(stream))) return (struct terminal){0};
    struct winsize size = {0};
    if (ioctl(descriptor_of(stream), TIOCGWINSZ, &size) != 0) size.ws_col = 0;
    const char *type = getenv("TERM");
    return (struct terminal){.present = true,
                             .has_escapes = !gv_empty(type) && !gv_same(type, "dumb"),
                             .width = size.ws_col};
}

/* Gives 0 or an errno. */
static int write_all(int descriptor, const char *text)
{
    enum { FULL_PIPE_MS = 60 * 1000 };
    for (size_t left = strlen(text); left;) {
        ssize_t written = write(descriptor, text, left);
        if (written >= 0) {
            text += written;
            left -= (size_t)written;
        } else if (errno == EAGAIN) {
            /* Whoever shares the stream has made it non-blocking. */
            struct pollfd room = {.fd = descriptor, .events = POLLOUT};
            if (poll(&room, 1, FULL_PIPE_MS) == 0) return EAGAIN;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static const char *words_for(struct arena *arena, int error)
{
    return error ? gv_copy(arena, strerror(error)) : NULL;
}

const char *gv_console_write(struct arena *arena, enum console_stream stream, const char *text)
{
    /* A log reader that has gone must not keep the program from starting. */
    struct sigaction inherited, ignore = {.sa_handler = SIG_IGN};
    bool shielded = stream == CONSOLE_ERRORS && sigaction(SIGPIPE, &ignore, &inherited) == 0;
    int error = write_all(descriptor_of(stream), text);
    if (shielded) sigaction(SIGPIPE, &inherited, NULL);
    return words_for(arena, error);
}

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

void gv_console_watch_interrupt(bool watch)
{
    struct sigaction action;
    /* A shell starts background jobs with SIGINT ignored, and the program must inherit that. */
    if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_IGN) return;
    action = (struct sigaction){.sa_flags = SA_RESTART};
    action.sa_handler = watch ? note_interrupt : SIG_DFL;
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    if (!watch && interrupted) (void)raise(SIGINT);
}

bool gv_console_interrupted(void)
{
    return interrupted;
}

static int write_and_close(int descriptor, const char *text)
{
    if (descriptor < 0) return errno;
    int error = write_all(descriptor, text);
    return close(descriptor) != 0 && !error ? errno : error;
}

static int replace_file(struct arena *arena, const char *path, const char *text)
{
    static const char suffix[] = ".tmp";
    char *temporary = (char *)gv_format(arena, "%s.XXXXXX%s", path, suffix);
    if (arena->failed) return ENOMEM;
    int descriptor = mkstemps(temporary, sizeof suffix - 1);
    if (descriptor < 0) return errno;
    /* Some file systems have no modes; there the file is as readable as it can be. */
    (void)fchmod(descriptor, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    int error = write_and_close(descriptor, text);
    if (!error && rename(temporary, path) != 0) error = errno;
    if (error) unlink(temporary);
    return error;
}

/* A link is replaced, not followed: root may be writing into another user's folder. */
static bool is_stream(const char *path)
{
    struct stat facts;
    if (gv_starts(path, "/dev/std") || gv_starts(path, "/dev/fd/")) return true;
    return lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISLNK(facts.st_mode);
}

const char *gv_publish_file(struct arena *arena, const char *path, const char *text)
{
    if (!is_stream(path)) return words_for(arena, replace_file(arena, path, text));
    return words_for(arena, write_and_close(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), text));
}
