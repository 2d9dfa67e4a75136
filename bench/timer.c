/* timer SEPARATOR COMMAND [SEPARATOR COMMAND]...
 *
 * Starts the commands side by side, with no output, and prints the seconds until all have ended,
 * their processor seconds, and the largest resident size among them in KiB. It is C because a
 * process inherits its parent's peak size, and an interpreter's delays would flatter each ratio. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int count, char **words)
{
    if (count < 3) return 2;
    for (int i = 2; i < count; i++)
        if (strcmp(words[i], words[1]) == 0) words[i] = NULL;
    posix_spawn_file_actions_t silent;
    posix_spawn_file_actions_init(&silent);
    posix_spawn_file_actions_addopen(&silent, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&silent, STDOUT_FILENO, STDERR_FILENO);

    int failed = 0;
    double began = now();
    for (int i = 2; i < count; i++) {
        pid_t child;
        if (words[i] && (i == 2 || !words[i - 1]))
            failed |= posix_spawnp(&child, words[i], &silent, NULL, words + i, environ);
    }
    for (int status; wait(&status) > 0;) failed |= status;
    double taken = now() - began;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%.9f %.6f %ld\n", taken, seconds(usage.ru_utime) + seconds(usage.ru_stime),
           usage.ru_maxrss);
    return failed != 0;
}
