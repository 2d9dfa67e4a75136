/* busy_host.c - a threaded program that embeds gpuvet and has its own ideas about children.
 *
 *   busy_host ignore PROGRAM   SIGCHLD is ignored
 *   busy_host reap PROGRAM     a handler reaps every child, and the main thread keeps making more
 *   busy_host cancel PROGRAM   the main thread cancels once standard input has ended
 *   busy_host apply PROGRAM    prints the environment for a child, and then its own under the plan
 *
 * Each thread prints its plan as JSON, or its error. Harm to the host ends it with status 1. */
#define _GNU_SOURCE
#include <gpuvet.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3 };

static const char *program;
static atomic_int cancelled, finished;

static void require(int condition, const char *what)
{
    if (condition) return;
    fprintf(stderr, "busy_host: %s\n", what);
    exit(1);
}

static int progress(void *user, const char *waiting_for, double seconds)
{
    (void)waiting_for;
    (void)seconds;
    require(pthread_equal(*(pthread_t *)user, pthread_self()), "called on another thread");
    return cancelled;
}

static gpuvet_plan *decide(void)
{
    pthread_t self = pthread_self();
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_plan *plan = NULL;
    require(request && gpuvet_request_set(request, "for", program) == GPUVET_OK &&
                gpuvet_request_set(request, "fresh", "yes") == GPUVET_OK &&
                gpuvet_request_set(request, "timeout", "300") == GPUVET_OK,
            "no request");
    gpuvet_request_on_progress(request, progress, &self);
    gpuvet_result result = gpuvet_decide(request, &plan);
    if (result != GPUVET_OK) printf("{\"result\": %d}\n\f", result);
    gpuvet_request_free(request);
    return plan;
}

static void *work(void *unused)
{
    gpuvet_plan *plan = decide();
    if (plan) printf("%s\n\f", gpuvet_plan_json(plan));
    gpuvet_plan_free(plan);
    finished++;
    return unused;
}

static int apply(void)
{
    gpuvet_plan *plan = decide();
    const char *const *entries = NULL;
    require(plan && gpuvet_plan_environment(plan, &entries) == GPUVET_OK, "no environment");
    require(!getenv("GPUVET_ORIGINAL"), "edited too early");
    while (*entries) puts(*entries++);
    require(gpuvet_plan_apply(plan) == GPUVET_OK, gpuvet_plan_error(plan));
    gpuvet_plan_free(plan);
    putchar('\f');
    for (char **entry = environ; *entry; entry++) puts(*entry);
    return 0;
}

static void reap(int number)
{
    (void)number;
    int saved = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0) continue;
    errno = saved;
}

/* Each copy holds whatever descriptors the library has open at that moment. */
static void keep_forking(void)
{
    while (finished < THREADS) {
        if (fork() == 0) _exit(usleep(200000));
        usleep(20000);
    }
    while (wait(NULL) > 0 || errno == EINTR) continue;
}

static int open_descriptors(void)
{
    int count = 0;
    for (int i = 0; i < 1024; i++) count += fcntl(i, F_GETFD) >= 0;
    return count;
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: busy_host MODE PROGRAM");
    const char *mode = argv[1];
    program = argv[2];
    if (strcmp(mode, "apply") == 0) return apply();

    struct sigaction before = {.sa_handler = SIG_DFL}, after;
    if (strcmp(mode, "ignore") == 0) before.sa_handler = SIG_IGN;
    if (strcmp(mode, "reap") == 0) before.sa_handler = reap;
    sigaction(SIGCHLD, &before, NULL);
    int descriptors = open_descriptors();

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, work, NULL) == 0, "no thread");
    if (strcmp(mode, "reap") == 0) keep_forking();
    if (strcmp(mode, "cancel") == 0) cancelled = getchar() == EOF;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);

    sigaction(SIGCHLD, NULL, &after);
    require(after.sa_handler == before.sa_handler, "the handler has changed");
    require(waitpid(-1, NULL, WNOHANG) < 0, "a child is left");
    require(open_descriptors() == descriptors, "a descriptor is left");
    return 0;
}
