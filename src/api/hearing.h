/* The last words of the program that runs under a plan. */
#ifndef GPUVET_API_HEARING_H
#define GPUVET_API_HEARING_H

#include "decide/deaths/signs.h"
#include "os/ending.h"

/* Zeroed, it has not begun. */
struct hearing {
    char *words;
    size_t size, line; /* where the unfinished line starts */
    size_t mark;       /* what stands before it is dropped at the next mark */
    uint64_t mark_ms, heard_ms;
    uint64_t reported_ms; /* of the last death that needed a check, and its cause */
    int reported_cause;
    phrase_list phrases;
    struct kernel_log kernel_log;
};

void gv_begin_hearing(struct arena *arena, struct hearing *hearing, rule_list rules);
/* Gives whether a line says that an engine has ended. */
bool gv_hear(struct hearing *hearing, const char *bytes, size_t size);
/* They are given only once. Old ones are left out, unless the program may have been dumping core.
 */
const char *gv_take_last_words(struct arena *arena, struct hearing *hearing, bool has_crashed);

#endif
