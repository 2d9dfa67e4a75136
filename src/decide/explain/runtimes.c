#include "decide/explain/runtimes.h"

#include <string.h>

enum { LONGEST_QUOTE = 160 };

static bool says(const struct verdict *verdict, const char *words)
{
    return verdict && (gv_contains_any_case(verdict->outcome.detail, words) ||
                       (verdict->trial && gv_contains_any_case(verdict->trial->output, words)));
}

const char *gv_last_words(const struct inquiry *q, const struct verdict *verdict)
{
    text_list lines = gv_split(q->arena, verdict->trial ? verdict->trial->output : NULL, '\n');
    while (lines.count--) {
        const char *line = gv_trim(q->arena, lines.at[lines.count]);
        if (strlen(line) <= LONGEST_QUOTE &&
            (gv_contains_any_case(line, "failed") || gv_contains_any_case(line, "error")))
            return line;
    }
    return NULL;
}

/* The word before `mark`, which is how the dynamic loader names a file. */
static const char *named_before(struct arena *arena, const char *text, const char *mark)
{
    const char *end = text ? strstr(text, mark) : NULL, *start = end;
    if (!end) return NULL;
    while (start > text && start[-1] != ' ') start--;
    return gv_copy_bytes(arena, start, (size_t)(end - start));
}

struct obstacle gv_unloadable(const struct inquiry *q, const struct standing *standing)
{
    struct arena *arena = q->arena;
    const struct driver *driver = standing->driver;
    const char *name = gv_base_name(driver->library), *detail = standing->verdict.outcome.detail;
    const char *missing = named_before(arena, detail, ": cannot open shared object file"),
               *old = named_before(arena, detail, ": version `");
    struct obstacle obstacle = {.library = gv_text_or(missing, old), .driver = standing};
    obstacle.stops_program = (missing || old) && driver->form == FORM_LINKED;
    if (missing) {
        obstacle.cause = CAUSE_MISSING_LIBRARY;
        obstacle.reason = gv_format(arena, "%s needs %s, which was not found%s", name, missing,
                                    obstacle.stops_program ? ", so the program cannot start" : "");
        obstacle.next_step = "install it, or add its folder to LD_LIBRARY_PATH";
    } else if (old) {
        bool is_systems = gv_starts(old, "/lib") || gv_starts(old, "/usr/lib");
        obstacle.cause = is_systems ? CAUSE_DRIVER_FAILED : CAUSE_SHADOWED;
        obstacle.reason = gv_format(arena, "%s gets %s, which is too old for it", name, old);
        obstacle.next_step = is_systems ? "get a build that is made for this system"
                                        : "update that copy, or take it off the library path";
    }
    return obstacle;
}

struct obstacle gv_shadowed(const struct inquiry *q, const struct standing *native)
{
    (void)q;
    if (!native) return (struct obstacle){0};
    const struct verdict *verdict = &native->verdict;
    if (!says(verdict, "stub library")) return (struct obstacle){0};
    return (struct obstacle){CAUSE_SHADOWED, verdict->outcome.detail,
                             "take the toolkit's stubs folder off the library path",
                             .library = native->driver->library, .driver = native};
}

struct obstacle gv_outdated(const struct inquiry *q, const struct route *route,
                            const struct standing *backend)
{
    static const char *const signs[] = {"driver version is insufficient",
                                        "unsupported toolchain",
                                        "driver on your system is too old",
                                        "Vulkan 1.2 required",
                                        "undefined symbol: cu",
                                        "undefined symbol: vk"};
    bool is_old = false;
    for (size_t i = 0; i < COUNT(signs); i++)
        is_old |= says(route ? &route->verdict : NULL, signs[i]) ||
                  says(backend ? &backend->verdict : NULL, signs[i]);
    if (!is_old) return (struct obstacle){0};
    text_list facts = {0};
    if (route) gv_add_once(q->arena, &facts, route->seen.driver_version);
    if (route) gv_add_once(q->arena, &facts, route->seen.driver_name);
    return (struct obstacle){CAUSE_OLD_DRIVER,
                             gv_format(q->arena, "the driver%s%s%s is too old for this build",
                                       facts.count ? " (" : "", gv_join(q->arena, facts, ", "),
                                       facts.count ? ")" : ""),
                             "update the driver, or get a build that is made for an older one",
                             .driver = backend, .route = route};
}
