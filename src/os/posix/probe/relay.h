/* One of the program's streams on its way through the watcher: a pipe, or a pseudo-terminal in
 * place of a terminal. Nothing is read until all before it is written, so a slow reader holds the
 * program up as it would without the watcher, and none is lost. */
#ifndef GPUVET_OS_POSIX_PROBE_RELAY_H
#define GPUVET_OS_POSIX_PROBE_RELAY_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

enum { RELAY_BYTES = 16 * 1024 };

/* Zeroed, it is closed. */
struct relay {
    bool is_open, is_terminal, is_file;
    int source, programs_end, target;
    size_t size, sent;
    char bytes[RELAY_BYTES];
};

/* False with errno on failure. */
bool gv_open_relay(struct relay *relay, int target);
void gv_resize_relay(const struct relay *relay);
/* What it waits for; poll passes over a closed one. */
struct pollfd gv_relay_wish(const struct relay *relay);
/* Does that, once it is ready. Gives the number of new bytes. */
size_t gv_advance_relay(struct relay *relay);
void gv_close_relay(struct relay *relay);

#endif
