#include "survey/lessons.h"

#include "base/json.h"
#include "launch/launch.h"
#include "os/file.h"
#include "os/host.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".lesson"
#define HOUR_NS (UINT64_C(3600) * 1000 * 1000 * 1000)

enum { LESSON_FORMAT = 1, MAX_LESSON_BYTES = 1024 * 1024, MOST_OF_A_KIND = 200 };

/* Not a hash, which a later release might compute otherwise. */
struct basis {
    const char *path;
    uint64_t size, modified_ns;
};

struct stored_lesson {
    int format;
    const char *summary;
    LIST(struct basis) files;
    variable_list kernel_drivers; /* with their versions */
    struct lesson lesson;
};

static const struct field basis_fields[] = {
    FIELD(basis, path, TEXT, .flags = FIELD_REQUIRED),
    FIELD(basis, size, U64, .flags = 0),
    FIELD(basis, modified_ns, U64, .flags = 0),
};
static const struct shape basis_shape = SHAPE(basis, basis_fields);

static const struct field version_fields[] = {
    FIELD(variable, name, TEXT, .flags = FIELD_REQUIRED),
    FIELD(variable, value, TEXT, .flags = 0),
};
static const struct shape version_shape = SHAPE(variable, version_fields);

static const struct field stored_fields[] = {
    FIELD(stored_lesson, format, INT, .flags = FIELD_REQUIRED),
    FIELD(stored_lesson, summary, TEXT, .flags = 0),
    FIELD(stored_lesson, files, LIST, .shape = &basis_shape),
    FIELD(stored_lesson, kernel_drivers, LIST, .shape = &version_shape),
    FIELD(stored_lesson, lesson, INLINE, .shape = &gv_lesson_shape),
};
static const struct shape stored_shape = SHAPE(stored_lesson, stored_fields);
static const struct shape heading_shape = {sizeof(struct stored_lesson), 1, stored_fields};

/* ---- One file ---- */

/* It stands in a file's name, so that no launch opens the lessons of other models. */
static const char *audience(struct arena *arena, const struct inventory *inventory,
                            bool is_for_model)
{
    if (!is_for_model) return "-all-";
    uint64_t hash = 0;
    /* Not the model's files, whose libraries differ between the tools of one build. */
    EACH (const char *, word, inventory->program.model.server)
        hash = gv_hash(
            hash, gv_text_or(gv_is_absolute(*word) ? gv_real_path(arena, *word) : NULL, *word));
    EACH (const char *, path, inventory->program.model.stored)
        hash = gv_hash_number(gv_hash(hash, *path), inventory->program.model.bytes);
    return gv_format(arena, "-%016" PRIx64 "-", hash);
}

static const char *read_lesson(struct arena *arena, const char *path, struct stored_lesson *stored)
{
    const char *bytes;
    size_t size;
    struct file_facts facts = gv_file_facts(path);
    if (!facts.is_regular || !facts.is_private) return "it is not a file of yours alone";
    const char *problem = gv_read_file(arena, path, MAX_LESSON_BYTES, &bytes, &size);
    if (problem) return problem;
    struct json_input json = gv_parse_json(arena, bytes, size, 0);
    problem = json.root ? gv_from_json(arena, &heading_shape, json.root, stored) : "it is damaged";
    if (!problem && stored->format != LESSON_FORMAT)
        problem = gv_format(arena, "gpuvet %s cannot read its format, %d", GPUVET_VERSION,
                            stored->format);
    if (!problem) problem = gv_from_json(arena, &stored_shape, json.root, stored);
    gv_free_json(&json);
    return problem;
}

static struct basis basis_of(const char *path)
{
    struct file_facts facts = gv_quick_file_facts(path);
    return (struct basis){path, facts.size, facts.modified_ns & INT64_MAX};
}

/* A card that has fallen off the bus has no driver, and has not been mended by that. */
static bool still_holds(const struct stored_lesson *stored, const struct inventory *inventory)
{
    EACH (const struct basis, then, stored->files) {
        struct basis now = basis_of(then->path);
        if (now.size != then->size || now.modified_ns != then->modified_ns) return false;
    }
    EACH (const struct variable, then, stored->kernel_drivers)
        EACH (const struct adapter, adapter, inventory->adapters)
            if (gv_same(adapter->kernel_driver, then->name) && adapter->kernel_driver_version &&
                !gv_same(adapter->kernel_driver_version, then->value))
                return false;
    return true;
}

/* ---- Keeping ---- */

/* Each launch reads the folder, so it must not grow without end. */
static void prune(struct arena *arena, const char *folder, const char *kind)
{
    text_list names = gv_list_matching(arena, folder, gv_format(arena, "%s-*" SUFFIX "*", kind));
    uint64_t now = gv_file_facts(folder).modified_ns, oldest = UINT64_MAX;
    const char *first = NULL;
    EACH (const char *, name, names) {
        const char *path = gv_format(arena, "%s/%s", folder, *name);
        uint64_t time = gv_quick_file_facts(path).modified_ns;
        if (!gv_ends(path, SUFFIX) && time + HOUR_NS < now) gv_remove(arena, path);
        if (time < oldest) oldest = time, first = path;
    }
    if (names.count > MOST_OF_A_KIND && first) gv_remove(arena, first);
}

const char *gv_keep_lesson(struct arena *arena, variable_list environment,
                           const struct inventory *inventory, struct lesson lesson,
                           struct keeping keeping)
{
    const char *folder = gv_state_folder(arena, environment);
    if (!folder) return "this user has no home folder; set " STATE_VARIABLE;
    if (!lesson.time) lesson.time = gv_calendar_ms();
    struct stored_lesson stored = {LESSON_FORMAT, keeping.summary, .lesson = lesson};
    EACH (const char *, file, keeping.files) {
        const char *path = gv_is_absolute(*file) ? *file : gv_real_path(arena, *file);
        if (path) APPEND(arena, stored.files, basis_of(path));
    }
    EACH (const struct adapter, adapter, inventory->adapters)
        if (adapter->kernel_driver && adapter->kernel_driver_version)
            gv_set(arena, &stored.kernel_drivers, adapter->kernel_driver,
                   adapter->kernel_driver_version);

    const char *text = gv_format(arena, "%s\n", gv_encode(arena, &stored_shape, &stored));
    const char *path = gv_format(arena, "%s/%s%s%016" PRIx64 SUFFIX, folder, keeping.kind,
                                 audience(arena, inventory, keeping.is_for_model), keeping.key);
    const char *problem = arena->failed ? "out of memory" : gv_private_folder(arena, folder);
    if (!problem) problem = gv_write_file(arena, path, text, strlen(text));
    if (problem)
        return gv_format(arena,
                         "cannot write in %s (%s); set " STATE_VARIABLE " to a folder of "
                         "your own",
                         folder, problem);
    /* A card that dies may take the machine with it. */
    gv_flush(arena, path);
    gv_flush(arena, folder);
    prune(arena, folder, keeping.kind);
    return NULL;
}

/* ---- Recalling and forgetting ---- */

static int oldest_first(const void *a, const void *b)
{
    uint64_t x = ((const struct lesson *)a)->time, y = ((const struct lesson *)b)->time;
    return (x > y) - (x < y);
}

lesson_list gv_recall_lessons(struct arena *arena, variable_list environment,
                              const struct inventory *inventory, text_list *warnings)
{
    lesson_list lessons = {0};
    const char *folder = gv_state_folder(arena, environment), *model = NULL;
    text_list names = folder ? gv_list_matching(arena, folder, "*" SUFFIX) : (text_list){0};
    EACH (const char *, name, names) {
        if (!strstr(*name, audience(arena, inventory, false))) {
            if (!model) model = audience(arena, inventory, true);
            if (!strstr(*name, model)) continue;
        }
        const char *path = gv_format(arena, "%s/%s", folder, *name);
        struct stored_lesson stored = {0};
        const char *problem = read_lesson(arena, path, &stored);
        if (!problem && still_holds(&stored, inventory)) APPEND(arena, lessons, stored.lesson);
        if (problem && gv_quick_file_facts(path).exists)
            APPEND(arena, *warnings,
                   gv_format(arena, "ignoring %s: %s; remove it, or run `gpuvet forget`", path,
                             problem));
    }
    if (lessons.count) qsort(lessons.at, lessons.count, sizeof *lessons.at, oldest_first);
    return lessons;
}

const char *gv_forget_lessons(struct arena *arena, variable_list environment, const char *part,
                              text_list *summaries)
{
    const char *folder = gv_state_folder(arena, environment);
    /* Only gpuvet's own files: the user may have named a folder that holds others. */
    text_list names = folder ? gv_list_matching(arena, folder, "*-*" SUFFIX) : (text_list){0};
    EACH (const char *, name, names) {
        const char *path = gv_format(arena, "%s/%s", folder, *name);
        const char *kind = gv_copy_bytes(arena, *name, strcspn(*name, "-"));
        struct stored_lesson stored = {0};
        read_lesson(arena, path, &stored);
        if (!gv_empty(part) && !gv_contains_any_case(stored.summary, part) &&
            !gv_same_any_case(part, kind) && !gv_same_any_case(part, gv_format(arena, "%ss", kind)))
            continue;
        const char *problem = arena->failed ? "out of memory" : gv_remove(arena, path);
        if (problem) return gv_format(arena, "cannot remove %s: %s", path, problem);
        APPEND(arena, *summaries, gv_text_or(stored.summary, *name));
    }
    return NULL;
}
