/* A probe child whose briefing is "ACT ARGUMENT". */
#include "os/file.h"
#include "os/probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct arena arena;
static struct channel *channel;

static void report(long number)
{
    gv_channel_send(channel, gv_format(&arena, "%ld", number));
}

static void echo(const char *text)
{
    gv_channel_send(channel, text);
}

static void leave(const char *status)
{
    _exit((int)strtol(status, NULL, 10));
}

static void hang(const char *unused)
{
    (void)unused;
    report(getpid());
    for (;;) pause();
}

static void load(const char *path)
{
    const char *problem = NULL;
    if (!gv_library_open(&arena, path, &problem)) echo(problem);
    echo(gv_join(&arena, gv_loaded_libraries(&arena), "\n"));
}

static void shell(const char *command)
{
    echo(gv_text_or(gv_run_shell(&arena, command), "passed"));
}

static void *spin(void *unused)
{
    for (volatile bool forever = true; forever;) continue;
    return unused;
}

static void spin_in_thread(const char *unused)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, spin, NULL) == 0) hang(unused);
}

/* Reports the pid of a daemon that holds every descriptor, then exits or hangs as told. */
static void leave_daemon(const char *then)
{
    int link[2];
    pid_t daemon = 0;
    if (pipe(link) != 0) return;
    if (fork() == 0) {
        setsid();
        if (fork() != 0) _exit(0);
        signal(SIGTERM, SIG_IGN);
        daemon = getpid();
        echo("a copy must not speak");
        if (write(link[1], &daemon, sizeof daemon) > 0 && gv_same(then, "spin")) spin(NULL);
        for (;;) pause();
    }
    if (read(link[0], &daemon, sizeof daemon) > 0) report(daemon);
    if (!gv_same(then, "exit")) hang(NULL);
}

static void kill_group(const char *unused)
{
    (void)unused;
    kill(0, SIGKILL);
}

static void describe(const char *unused)
{
    (void)unused;
    sigset_t blocked;
    struct sigaction action;
    struct rlimit core;
    char byte = 0;
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    sigaction(SIGUSR2, NULL, &action);
    getrlimit(RLIMIT_CORE, &core);
    int descriptors = 0;
    for (int i = 0; i < 1024; i++) descriptors += fcntl(i, F_GETFD) >= 0;
    echo(gv_format(&arena, "blocked=%d ignored=%d input=%zd core=%d descriptors=%d",
                   sigismember(&blocked, SIGUSR1), action.sa_handler == SIG_IGN,
                   read(STDIN_FILENO, &byte, 1), core.rlim_cur > 1, descriptors));
    report(getsid(0));
}

static const struct {
    const char *name;
    void (*act)(const char *argument);
} acts[] = {
    {"echo", echo},           {"exit", leave},
    {"hang", hang},           {"load", load},
    {"shell", shell},         {"spin", spin_in_thread},
    {"daemon", leave_daemon}, {"kill-group", kill_group},
    {"describe", describe},
};

int main(void)
{
    channel = gv_channel_open(&arena, (text_list){0});
    const char *line = channel ? gv_channel_receive(&arena, channel) : NULL;
    if (!line) return 2;
    size_t length = strcspn(line, " ");
    for (size_t i = 0; i < COUNT(acts); i++)
        if (gv_same(acts[i].name, gv_copy_bytes(&arena, line, length)))
            acts[i].act(line[length] ? line + length + 1 : "");
    return 0;
}
