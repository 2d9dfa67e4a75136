/* Staying as the parent of a program, which is to notice that as little as the OS allows. These
 * functions are in the executable, not in the library, and there is one watcher to a process. */
#ifndef GPUVET_OS_WATCH_H
#define GPUVET_OS_WATCH_H

#include "base/text.h"

struct watch_hooks {
    /* Runs where the program is to be: in a new process, or on Windows in a thread. It returns only
     * with the status to end with. */
    int (*start)(void *user);
    /* Gets what the program writes, which also goes where it was meant to. True is news. */
    bool (*hear)(void *user, const char *bytes, size_t size);
    void *user;
    bool starts_again; /* so the watcher has to keep its standard input and output */
};

/* From now on, signals are the program's. NULL and the OS's words on failure. */
struct watcher *gv_open_watcher(struct arena *arena, struct watch_hooks hooks,
                                const char **problem);
/* Standard error is always heard. Gives NULL, or the OS's words. */
const char *gv_watch_start(struct watcher *watcher, bool hears_output);
/* A file on standard input is read anew at each start. Names a pipe, which is not; else NULL. */
const char *gv_watch_lost_input(const struct watcher *watcher);

enum watch_event { WATCH_NOTHING, WATCH_NEWS, WATCH_ENDED };
#define UNTIL_AN_EVENT UINT32_MAX
/* Passes output and signals on until there is an event, each of which is given once. It returns
 * early if the watcher is told to stop while there is no program. */
enum watch_event gv_watch_wait(struct watcher *watcher, uint32_t milliseconds);
/* The same for a moment, in the middle of other work. Events keep. */
void gv_watch_attend(struct watcher *watcher);

/* Of a program that has ended: its exit code, or its signal's number with a minus sign. */
int64_t gv_watch_status(const struct watcher *watcher);
/* 0, or the status of a process that obeys what someone has just asked: to end. */
int64_t gv_watch_told_to_stop(const struct watcher *watcher);

/* Asks the program to end if it has not, and after a while kills it and all that it has started. */
void gv_watch_clear(struct watcher *watcher);
/* Ends this process by the signal in `status`, if that can be done; else gives its exit status. */
int gv_close_watcher(struct watcher *watcher, int64_t status);

#endif
