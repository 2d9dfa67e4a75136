/* The parts of os/posix/probe/guard.h that POSIX leaves to each system. */
#include "os/posix/probe/guard.h"

/* The program outlives the watcher here until the guard comes, so its descendants are found. */
pid_list gv_marked_processes(struct arena *arena, const char *mark)
{
    (void)arena, (void)mark;
    return (pid_list){0};
}

void gv_take_guards_name(struct arena *arena)
{
    (void)arena;
}

void gv_shed_code(void)
{
}
