#include "os/ending.h"

#include "os/host.h"
#include "os/posix/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell gives 128 plus the signal that ended its command, and 126 or 127 if it had none to run.
 */
enum { CANNOT_RUN = 126, SHELLS_SIGNALS = 128, LAST_SIGNAL = 64 };

struct ending gv_read_ending(struct arena *arena, int64_t status)
{
    bool is_signal = status < 0 && status >= -LAST_SIGNAL;
    int number = is_signal ? (int)-status : 0;
    if (status > SHELLS_SIGNALS && status <= SHELLS_SIGNALS + LAST_SIGNAL)
        number = (int)status - SHELLS_SIGNALS;
    struct ending ending = {ENDING_FAILURE,
                            is_signal ? gv_ending_text(arena, number)
                                      : gv_format(arena, "exit status %lld", (long long)status)};
    if (number == SIGABRT || number == SIGSEGV || number == SIGBUS || number == SIGILL ||
        number == SIGFPE || number == SIGTRAP)
        ending.kind = ENDING_CRASH;
    else if (number || !status || status == CANNOT_RUN || status == CANNOT_RUN + 1)
        ending.kind = ENDING_BLAMELESS;
    return ending;
}

/* ---- The kernel's log, which only Linux has in this place ---- */

/* The log's clock drifts from the monotonic one, so the margin is wide. */
enum { RECORD_BYTES = 8192, RECENT_MS = 5 * 60 * 1000, MOST_READS = 20000, MOST_LINES = 1000 };

struct kernel_log gv_open_kernel_log(void)
{
    int descriptor = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) lseek(descriptor, 0, SEEK_END);
    return (struct kernel_log){descriptor >= 0, descriptor};
}

/* "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT" */
static const char *recent_text(const char *record, uint64_t now_ms)
{
    const char *text = strchr(record, ';'), *comma = strchr(record, ',');
    if (comma) comma = strchr(comma + 1, ',');
    if (*record == ' ' || !text || !comma) return NULL;
    return strtoull(comma + 1, NULL, 10) / 1000 + RECENT_MS >= now_ms ? text + 1 : NULL;
}

const char *gv_read_kernel_log(struct arena *arena, struct kernel_log log)
{
    text_list lines = {0};
    char bytes[RECORD_BYTES + 1];
    for (int i = 0; log.is_open && i < MOST_READS && lines.count < MOST_LINES; i++) {
        ssize_t size = read(log.descriptor, bytes, RECORD_BYTES);
        if (size < 0 && (errno == EPIPE || errno == EINTR)) continue; /* records were overwritten */
        if (size <= 0) break;
        bytes[size] = '\0';
        char *rest = NULL;
        for (char *line = strtok_r(bytes, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
            const char *text = recent_text(line, gv_now_ms());
            if (text) APPEND(arena, lines, gv_copy(arena, text));
        }
    }
    return lines.count ? gv_join(arena, lines, "\n") : NULL;
}

void gv_close_kernel_log(struct kernel_log log)
{
    if (log.is_open) close(log.descriptor);
}
