#include "cli/explain.h"
#include "cli/invocation.h"
#include "cli/markdown.h"
#include "cli/quoting.h"

enum { INDENT = 2, OUTPUT_INDENT = 17, OUTPUT_LINES = 12 };

void gv_print_last_words(struct invocation *invocation, const char *output)
{
    struct arena *arena = invocation->arena;
    text_list lines = gv_split(arena, gv_trim(arena, output), '\n');
    for (size_t i = lines.count > OUTPUT_LINES ? lines.count - OUTPUT_LINES : 0; i < lines.count;
         i++) {
        const char *line = gv_printable(arena, gv_trim(arena, lines.at[i]));
        if (*line) gv_print(invocation, "%*s| %s\n", OUTPUT_INDENT, "", line);
    }
}

static double fraction(const gpuvet_item *attempt, const char *key)
{
    return (double)gpuvet_item_number(attempt, key) / 1e6;
}

static const char *measures_of(struct arena *arena, const gpuvet_item *attempt)
{
    if (gpuvet_item_number(attempt, "is_compared"))
        return gv_format(arena, " (%.3f from the CPU's; the limit is %.3f)",
                         fraction(attempt, "distance"), fraction(attempt, "limit"));
    if (gv_has_status(attempt, "ok") && gpuvet_item_number(attempt, "confidence"))
        return gv_format(arena, " (it gives a repeated passage a probability of %.2f)",
                         fraction(attempt, "confidence"));
    const char *detail = gv_printable_text(arena, attempt, "detail");
    return detail ? gv_format(arena, " (%s)", detail) : "";
}

/* One line, so that it can be copied. */
static void print_command(struct invocation *invocation, const char *label, text_list variables,
                          text_list words)
{
    gv_print_wrapped(invocation, INDENT, label, PLAIN);
    gv_print(
        invocation, "%*s%s\n", 2 * INDENT, "",
        gv_printable(invocation->arena, gv_spell_command(invocation->arena, variables, words)));
}

static text_list texts_in(struct arena *arena, const gpuvet_item *item, const char *key)
{
    text_list texts = {0};
    EACH_IN (text, item, key) APPEND(arena, texts, gpuvet_item_text(text, NULL));
    return texts;
}

static void print_plain_command(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    text_list variables = {0};
    EACH_IN (edit, invocation->item, "env") {
        const char *name = gpuvet_item_key(edit), *value = gpuvet_item_text(edit, NULL);
        if (!gv_same(name, "GPUVET_ORIGINAL"))
            APPEND(arena, variables, value ? gv_format(arena, "%s=%s", name, value) : name);
    }
    print_command(
        invocation,
        gv_member_count(invocation->item, "withheld")
            ? "The same without gpuvet, once the plugins that the plan withholds are moved away:"
            : "The same without gpuvet:",
        variables, texts_in(arena, invocation->item, "command"));
}

/* The user's own command may hold a prompt, a key or a path, so others get those of the runs. */
static void print_run(struct invocation *invocation, const char *label, const gpuvet_item *attempt)
{
    if (attempt)
        print_command(invocation, label, texts_in(invocation->arena, attempt, "variables"),
                      texts_in(invocation->arena, attempt, "command"));
}

void gv_print_model(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const gpuvet_item *model = gpuvet_item_get(invocation->item, "model"), *failed = NULL,
                      *passed = NULL;
    if (!model) return;
    size_t start = gv_open_section(invocation, "The model");
    uint64_t bytes = (uint64_t)gpuvet_item_number(model, "bytes");
    gv_print_field(invocation, INDENT, "File",
                   gv_format(arena, "%s%s%s", gv_printable_text(arena, model, "name"),
                             bytes ? ", " : "", bytes ? gv_size_words(arena, bytes) : ""));
    gv_print_field(invocation, INDENT, "Result", gv_printable_text(arena, model, "summary"));
    gv_print_field(invocation, INDENT, "Speed",
                   gv_printable_text(arena, invocation->item, "speed"));
    gv_print_field(invocation, INDENT, "Rules",
                   gv_join(arena, gv_printable_texts(arena, model, "cures"), ", "));
    const char *told = NULL;
    EACH_IN (attempt, model, "attempts") {
        gv_print_field(invocation, INDENT, "Tried",
                       gv_format(arena, "%s: %s%s", gv_printable_text(arena, attempt, "what"),
                                 gv_printable_text(arena, attempt, "summary"),
                                 measures_of(arena, attempt)));
        const char *output = gpuvet_item_text(attempt, "output");
        if (!gv_empty(output) && !gv_same(output, told))
            gv_print_last_words(invocation, told = output);
        if (!failed && gpuvet_item_failed(attempt)) failed = attempt;
        if (gpuvet_item_number(attempt, "is_final") && gv_has_status(attempt, "ok"))
            passed = attempt;
    }
    if (gv_flag_on(&invocation->arguments, "markdown")) {
        print_run(invocation, "It fails as:", failed);
        print_run(invocation, "It runs as:", passed);
    } else if (invocation->arguments.program.count) {
        print_plain_command(invocation);
    }
    gv_close_section(invocation, start);
}
