#include "probe/ggml/guard.h"

#include <setjmp.h>
#include <stdio.h>

/* The abort callback takes no argument of ours. A backend's other threads have no way out. */
static _Thread_local jmp_buf *way_out;
static _Thread_local const char *busy_reason;

static void note(const char *message)
{
    static const char *const signs[][2] = {
        {"out of memory", "out of memory"},
        {"OutOfDeviceMemory", "out of memory"},
        {"OutOfMemory", "out of memory"},
        {"OUT_OF_DEVICE_MEMORY", "out of memory"},
        {"BLAS_STATUS_ALLOC_FAILED", "out of memory"},
        {"resource allocation failed", "out of memory"},
        {"busy or unavailable", "in exclusive use by another process"},
        {"already in use by a different thread", "in exclusive use by another process"},
    };
    for (size_t i = 0; i < COUNT(signs); i++)
        if (gv_contains_any_case(message, signs[i][0])) busy_reason = signs[i][1];
}

static void on_log(ggml_level level, const char *text, void *user)
{
    (void)level;
    (void)user;
    (void)fputs(gv_text_or(text, ""), stderr);
    (void)fflush(stderr);
    note(text);
}

static void on_abort(const char *message)
{
    on_log(0, message, NULL);
    on_log(0, "\n", NULL);
    /* Whatever ggml held is leaked, which a child can afford, and the other devices get their turn.
     */
    if (busy_reason && way_out) longjmp(*way_out, 1);
}

void gv_ggml_listen(const struct ggml *ggml)
{
    if (ggml->log_set) ggml->log_set(on_log, NULL);
    if (ggml->set_abort_callback) ggml->set_abort_callback(on_abort);
}

const char *gv_ggml_guarded(void (*work)(struct probe *probe, void *subject), struct probe *probe,
                            void *subject)
{
    jmp_buf here;
    jmp_buf *const outer = way_out;
    busy_reason = NULL;
    if (setjmp(here)) {
        way_out = outer;
        return busy_reason;
    }
    way_out = &here;
    work(probe, subject);
    way_out = outer;
    return NULL;
}

bool gv_ggml_fail(struct probe *probe, enum status status, const char *detail)
{
    return gv_fail(probe, busy_reason ? STATUS_BUSY : status, "%s",
                   gv_text_or(busy_reason, detail));
}

void gv_ggml_forget_messages(void)
{
    busy_reason = NULL;
}
