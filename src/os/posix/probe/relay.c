#include "os/posix/probe/relay.h"

#include "os/posix/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static bool make_terminal(int ends[2], int like)
{
    struct termios modes;
    ends[0] = tcgetattr(like, &modes) == 0 ? posix_openpt(O_RDWR | O_NOCTTY) : -1;
    if (ends[0] < 0) return false;
    const char *name = grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0 ? ptsname(ends[0]) : NULL;
    ends[1] = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (ends[1] < 0) {
        close(ends[0]);
        return false;
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    modes.c_oflag &= ~(tcflag_t)OPOST; /* the real terminal does that */
    tcsetattr(ends[1], TCSANOW, &modes);
    return true;
}

bool gv_open_relay(struct relay *relay, int target)
{
    int ends[2];
    struct stat facts;
    relay->is_terminal = make_terminal(ends, target);
    if (!relay->is_terminal && !gv_make_pipe(ends)) return false;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    relay->is_open = true;
    relay->is_file = fstat(target, &facts) == 0 && S_ISREG(facts.st_mode);
    relay->source = ends[0];
    relay->programs_end = ends[1];
    relay->target = target;
    relay->size = relay->sent = 0;
    gv_resize_relay(relay);
    return true;
}

void gv_resize_relay(const struct relay *relay)
{
    struct winsize size;
    if (relay->is_open && relay->is_terminal && ioctl(relay->target, TIOCGWINSZ, &size) == 0)
        ioctl(relay->source, TIOCSWINSZ, &size);
}

struct pollfd gv_relay_wish(const struct relay *relay)
{
    if (!relay->is_open) return (struct pollfd){.fd = -1};
    return relay->sent < relay->size ? (struct pollfd){relay->target, POLLOUT, 0}
                                     : (struct pollfd){relay->source, POLLIN, 0};
}

/* More than PIPE_BUF could block, and signals would wait. */
static void send_some(struct relay *relay)
{
    size_t size = relay->size - relay->sent;
    if (!relay->is_file && size > PIPE_BUF) size = PIPE_BUF;
    ssize_t written = write(relay->target, relay->bytes + relay->sent, size);
    if (written >= 0)
        relay->sent += (size_t)written;
    else if (errno == EPIPE) /* the program is to meet that itself */
        gv_close_relay(relay);
    else if (errno != EINTR && errno != EAGAIN) /* a full disk must not end it */
        relay->sent = relay->size;
}

size_t gv_advance_relay(struct relay *relay)
{
    if (relay->sent < relay->size) {
        send_some(relay);
        return 0;
    }
    ssize_t size = read(relay->source, relay->bytes, sizeof relay->bytes);
    if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN)) gv_close_relay(relay);
    relay->sent = 0;
    relay->size = size > 0 ? (size_t)size : 0;
    if (relay->is_file && relay->size) send_some(relay); /* which is always ready */
    return relay->size;
}

void gv_close_relay(struct relay *relay)
{
    if (relay->is_open) close(relay->source);
    relay->is_open = false;
    relay->size = relay->sent = 0;
}
