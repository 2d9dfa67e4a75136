#include "decide/explain/runtimes.h"

#include <stdlib.h>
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

struct obstacle gv_lacking(const struct inquiry *q, const struct driver *driver, text_list names)
{
    struct arena *arena = q->arena;
    if (!names.count) return (struct obstacle){0};
    bool stops_program = driver->form == FORM_LINKED || driver->form == FORM_PROGRAM;
    const char *reason = gv_format(arena, "%s needs %s, which %s%s", gv_base_name(driver->library),
                                   gv_join(arena, names, " and "),
                                   driver->found_in.count ? "is off the library path"
                                   : names.count > 1      ? "were not found"
                                                          : "was not found",
                                   stops_program ? ", so the program cannot start" : "");
    /* Without the driver's own library, no other would help. */
    const char *first = names.at[0];
    EACH_WORD (file, gv_api_files(gv_api(driver->api), q->inventory->os))
        if (gv_list_has(names, *file)) first = *file;
    /* That has been tried. */
    if (driver->found_in.count)
        reason = gv_format(arena, "%s, and no GPU passes with the copy in %s", reason,
                           gv_join(arena, driver->found_in, " and "));
    return (struct obstacle){
        CAUSE_MISSING_LIBRARY, reason,
        gv_format(arena, "install it, or add its folder to %s", gv_library_path_name(&q->speller)),
        .stops_program = stops_program, .library = first};
}

struct obstacle gv_unloadable(const struct inquiry *q, const struct standing *standing)
{
    struct arena *arena = q->arena;
    const struct driver *driver = standing->driver;
    const struct outcome outcome = standing->verdict.outcome;
    const char *missing = named_before(arena, outcome.detail, ": cannot open shared object file"),
               *old = named_before(arena, outcome.detail, ": version `");
    text_list names = outcome.stage == STAGE_LOAD ? driver->lacks : (text_list){0};
    if (!names.count && missing) APPEND(arena, names, missing);
    struct obstacle obstacle = gv_lacking(q, driver, names);
    if (!obstacle.cause && old && !gv_starts(old, "/lib") && !gv_starts(old, "/usr/lib"))
        obstacle = (struct obstacle){CAUSE_SHADOWED,
                                     gv_format(arena, "%s gets %s, a copy that is too old for it",
                                               gv_base_name(driver->library), old),
                                     "update that copy, or take it off the library path",
                                     .library = old, .stops_program = driver->form == FORM_LINKED};
    obstacle.driver = standing;
    return obstacle;
}

struct obstacle gv_shadowed(const struct inquiry *q, const struct standing *native)
{
    if (!native) return (struct obstacle){0};
    const char *library = native->driver->library;
    struct obstacle obstacle = {CAUSE_SHADOWED, .library = library, .driver = native};
    if (native->better_copy) {
        obstacle.reason = gv_format(q->arena, "%s finds no GPU, and shadows %s, which does",
                                    library, native->better_copy->library);
        obstacle.next_step =
            gv_starts(native->better_copy->library, "/usr/lib/wsl/")
                ? "under WSL the driver comes from Windows, so remove what brought the first"
                : "remove the first, or take its folder off the library path";
    } else if (says(&native->verdict, "stub library")) {
        obstacle.reason = native->verdict.outcome.detail;
        obstacle.next_step =
            "take the toolkit's stubs folder off the library path, and install the driver";
    }
    return obstacle.reason ? obstacle : (struct obstacle){0};
}

/* The major version in "libcudart.so.13", "cudart64_13.dll" or "CUDA 12.4"; else 0. */
static unsigned long major_in(const char *name, const char *marks)
{
    const char *so = name ? strstr(name, ".so.") : NULL, *mark = name ? strpbrk(name, marks) : NULL;
    unsigned long major = so     ? strtoul(so + strlen(".so."), NULL, 10)
                          : mark ? strtoul(mark + 1, NULL, 10)
                                 : 0;
    return major >= 100 ? major / 10 : major; /* cudart64_110.dll */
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
    /* A driver serves the runtimes of its own major version, and older ones. */
    bool is_cuda = route && backend && route->api->vendor == VENDOR_NVIDIA;
    unsigned long needs = backend ? major_in(backend->driver->built_on, "_") : 0,
                  has = is_cuda ? major_in(route->seen.driver_name, " ") : 0;
    is_old |= has && has < needs && (!route->reachable || gv_failed(route->verdict.outcome.status));
    if (!is_old) return (struct obstacle){0};
    text_list facts = {0};
    if (route) gv_add_once(q->arena, &facts, route->seen.driver_version);
    if (route) gv_add_once(q->arena, &facts, route->seen.driver_name);
    return (struct obstacle){
        CAUSE_OLD_DRIVER,
        gv_format(q->arena, "the driver%s%s%s is too old for this build%s", facts.count ? " (" : "",
                  gv_join(q->arena, facts, ", "), facts.count ? ")" : "",
                  needs > has ? gv_format(q->arena, ", which needs CUDA %lu", needs) : ""),
        has && has < needs
            ? gv_format(q->arena, "update the driver, or get a build for CUDA %lu", has)
            : "update the driver, or get a build that is made for it",
        .driver = backend};
}
