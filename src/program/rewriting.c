#include "program/rewriting.h"

#include <stdlib.h>

static void tell(struct arena *arena, const char *flag, const char *before, const char *after,
                 notice_list *notices)
{
    gv_detail(arena, notices, "%s %s is now %s, since hiding devices renumbers the rest", flag,
              before, after);
}

static void rewrite_arguments(struct arena *arena, const struct intent *intent, const char **values,
                              struct rewriting *result)
{
    EACH (const char *, argument, intent->command) APPEND(arena, result->command, *argument);
    if (!result->command.at) return;
    const struct use *uses = intent->uses.at;
    for (size_t i = 0; i < intent->uses.count && !arena->failed;) {
        const struct use *first = &uses[i];
        text_list parts = {0};
        bool has_changed = false;
        do {
            has_changed |= values[i] != NULL;
            APPEND(arena, parts, values[i] ? gv_text_or(values[i], "none") : uses[i].value);
        } while (++i < intent->uses.count && uses[i].argument == first->argument);
        if (!has_changed || first->origin != FROM_ARGUMENT) continue;

        struct renaming renaming = {first->option->flag, intent->command.at[first->argument],
                                    gv_join(arena, parts, ",")};
        result->command.at[first->argument] = renaming.after;
        APPEND(arena, result->renamings, renaming);
        tell(arena, renaming.flag, renaming.before, renaming.after, &result->notices);
    }
}

/* A variable also overrides a file that is read before it. */
static void rewrite_variables(struct arena *arena, const struct intent *intent, const char **values,
                              struct rewriting *result)
{
    EACH (const struct use, use, intent->uses) {
        const char *value = values[use - intent->uses.at];
        if (!value || use->origin > FROM_VARIABLE) continue;
        gv_set(arena, &result->edits, use->option->variable, gv_text_or(value, NULL));
        if (*value) tell(arena, use->option->flag, use->value, value, &result->notices);
    }
}

struct splice {
    size_t at, size;
    const char *text;
};
typedef LIST(struct splice) splice_list;

static int by_place(const void *x, const void *y)
{
    const struct splice *a = x, *b = y;
    return (a->at > b->at) - (a->at < b->at);
}

static const char *spliced(struct arena *arena, const char *text, splice_list splices)
{
    qsort(splices.at, splices.count, sizeof *splices.at, by_place);
    text_list parts = {0};
    size_t done = 0;
    EACH (const struct splice, splice, splices) {
        APPEND(arena, parts, gv_copy_bytes(arena, text + done, splice->at - done));
        APPEND(arena, parts, splice->text);
        done = splice->at + splice->size;
    }
    APPEND(arena, parts, text + done);
    return gv_join(arena, parts, "");
}

static void copy_presets(struct arena *arena, const struct intent *intent,
                         const struct new_values *values, struct rewriting *result)
{
    splice_list splices = {0};
    const struct use *file = NULL;
    EACH (const struct use, use, intent->uses) {
        const char *value = values->of_use[use - intent->uses.at];
        if (use->option->meaning == MEANS_PRESETS && use->origin != FROM_PRESETS) file = use;
        if (gv_empty(value) || use->origin != FROM_PRESETS) continue;
        APPEND(arena, splices, (struct splice){use->stored->at, use->stored->size, value});
        tell(arena, gv_format(arena, "a preset's %s", use->option->flag), use->value, value,
             &result->notices);
    }
    EACH (const struct exception, exception, values->exceptions)
        APPEND(
            arena, splices,
            (struct splice){exception->preset->at + exception->preset->size, 0,
                            gv_format(arena, "\n%s = %s", exception->flag + 2, exception->value)});
    if (!splices.count || !file) return;

    const char *text = intent->program->presets;
    result->copy = (struct file_copy){text ? spliced(arena, text, splices) : NULL,
                                      file->option->flag, file->option->variable, file->argument};
    gv_warn(arena, &result->notices,
            "hiding devices renumbers the rest, so the program gets a translated copy of %s; "
            "start it again after you edit that file",
            file->value);
}

struct rewriting gv_rewrite(struct arena *arena, const struct intent *intent,
                            const struct new_values *values)
{
    struct rewriting result = {0};
    rewrite_variables(arena, intent, values->of_use, &result);
    rewrite_arguments(arena, intent, values->of_use, &result);
    copy_presets(arena, intent, values, &result);
    return result;
}
