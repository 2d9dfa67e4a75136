/* What the Vulkan driver does to a process without failing: the settings daemon= and noise=. */
#ifndef RIG_NUISANCES_H
#define RIG_NUISANCES_H

#include "system.h"

#include <errno.h>
#include <poll.h>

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

#endif
