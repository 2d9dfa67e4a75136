#include "cli/bench_table.h"

#include "cli/items.h"
#include "cli/markdown.h"

enum { MARK = 2, CORRECT_WIDTH = 9, FITS_WIDTH = 8, RATE_WIDTH = 14, BAR_WIDTH = 10 };

struct table {
    struct invocation *invocation;
    struct arena *arena;
    plan_list plans;
    bool is_markdown;
    const gpuvet_item *fastest; /* of all correct sets */
    gpuvet_plan *fastest_plan;
    int64_t full_bar;
};

static const gpuvet_item *bench_of(gpuvet_plan *plan)
{
    return gpuvet_item_get(gpuvet_plan_item(plan), "bench");
}

static int64_t speed_of(const gpuvet_item *set, const char *key)
{
    return gpuvet_item_number(gpuvet_item_get(set, key), "millitokens_per_second");
}

/* Printable text; in Markdown without private details, and as code that nothing can break out of.
 */
static const char *shown(const struct table *table, gpuvet_plan *plan, const char *text)
{
    if (!table->is_markdown || gv_empty(text)) return gv_printable(table->arena, text);
    const char *redacted = gpuvet_plan_redact(plan, text);
    table->arena->failed |= !redacted;
    return gv_code_span(table->arena, gv_text_or(gv_printable(table->arena, redacted), ""));
}

static const char *rate_words(struct arena *arena, const gpuvet_item *set, const char *key)
{
    double mean = (double)speed_of(set, key);
    if (mean <= 0) return "-";
    double spread = (double)gpuvet_item_number(gpuvet_item_get(set, key), "spread");
    int places = mean < 10000 ? 2 : mean < 100000;
    return gv_format(arena, "%.*f +-%.0f%%", places, mean / 1000, spread * 100 / mean);
}

static const char *bar_of(const struct table *table, const gpuvet_item *set)
{
    int64_t speed = speed_of(set, "overall");
    if (speed <= 0) return "";
    int length = (int)((double)speed * BAR_WIDTH / (double)table->full_bar + 0.5);
    return length ? gv_format(table->arena, "%.*s", length, "##########") : ".";
}

static const char *in_cell(struct arena *arena, const char *text)
{
    return gv_replace(arena, text, '|', "\\|");
}

static void print_set(const struct table *table, gpuvet_plan *plan, const gpuvet_item *set)
{
    struct arena *arena = table->arena;
    const char *name = shown(table, plan, gpuvet_item_text(set, "name"));
    const char *note = shown(table, plan, gv_text_or(gpuvet_item_text(set, "note"), ""));
    const char *correct = gpuvet_item_text(set, "correct"), *fits = gpuvet_item_text(set, "fits");
    const char *prompt = rate_words(arena, set, "prompt");
    const char *generation = rate_words(arena, set, "generation"), *bar = bar_of(table, set);
    bool is_chosen = gpuvet_item_number(set, "is_chosen");
    if (gv_same(correct, "unknown")) correct = "-";
    if (gv_same(fits, "unknown")) fits = "-";
    if (table->is_markdown) {
        const char *program = shown(table, plan, gpuvet_item_text(bench_of(plan), "program"));
        if (table->plans.count > 1) gv_print(table->invocation, "| %s ", in_cell(arena, program));
        gv_print(table->invocation, "| %s%s | %s | %s | %s | %s | %s | %s |\n",
                 in_cell(arena, name), is_chosen ? " **chosen**" : "", correct, fits, prompt,
                 generation, *bar ? gv_code_span(arena, bar) : "", in_cell(arena, note));
        return;
    }
    PRINT_ROW(table->invocation, {is_chosen ? "*" : NULL, MARK, GREEN},
              {name, 0, is_chosen ? BOLD : PLAIN},
              {correct, CORRECT_WIDTH, gv_same(correct, "no") ? RED : PLAIN},
              {fits, FITS_WIDTH, gv_same(fits, "no") || gv_same(fits, "partly") ? YELLOW : PLAIN},
              {prompt, RATE_WIDTH, PLAIN}, {generation, RATE_WIDTH, PLAIN},
              {bar, BAR_WIDTH, is_chosen ? GREEN : PLAIN});
    gv_print_wrapped(table->invocation, (size_t)2 * MARK, note, FAINT);
}

static void print_head(const struct table *table)
{
    bool has_several = table->plans.count > 1;
    if (table->is_markdown)
        gv_print(table->invocation,
                 "%s| Devices | Correct | Fits | Prompt | Generation | Speed | Notes |\n"
                 "%s|---|---|---|--:|--:|---|---|\n",
                 has_several ? "| Program " : "", has_several ? "|---" : "");
    else
        PRINT_ROW(table->invocation, {NULL, MARK, PLAIN}, {"DEVICES", 0, FAINT},
                  {"CORRECT", CORRECT_WIDTH, FAINT}, {"FITS", FITS_WIDTH, FAINT},
                  {"PROMPT", RATE_WIDTH, FAINT}, {"GENERATION", RATE_WIDTH, FAINT},
                  {"SPEED", BAR_WIDTH, FAINT});
}

static const char *title_of(const struct table *table, gpuvet_plan *plan)
{
    const gpuvet_item *bench = bench_of(plan);
    return gv_format(table->arena, "%s in %s", shown(table, plan, gpuvet_item_text(bench, "model")),
                     shown(table, plan, gpuvet_item_text(bench, "program")));
}

static void print_line(const struct table *table, const char *label, const char *text)
{
    if (table->is_markdown)
        gv_print(table->invocation, "- **%s:** %s\n", label, text);
    else
        gv_print_field(table->invocation, 0, label, text);
}

static void print_ending(const struct table *table, gpuvet_plan *plan)
{
    const gpuvet_item *bench = bench_of(plan);
    if (table->plans.count > 1 || table->is_markdown)
        print_line(table, "Bench", title_of(table, plan));
    EACH_IN (line, bench, "busy")
        print_line(table, "Warning", shown(table, plan, gpuvet_item_text(line, NULL)));
    print_line(table, "Choice", shown(table, plan, gpuvet_item_text(bench, "choice")));
    print_line(table, "Kept",
               gpuvet_item_number(bench, "is_kept")
                   ? "for launches of this model, until `gpuvet forget speeds`"
               : gv_member_count(bench, "busy")
                   ? "nothing; run the bench again when the card is idle"
                   : "nothing");
    EACH_IN (line, bench, "remarks")
        print_line(table, "Note", shown(table, plan, gpuvet_item_text(line, NULL)));
}

/* "512" or "32 to 512"; NULL if no set has such a rate. */
static const char *sizes_of(const struct table *table, const char *key)
{
    long long least = 0, most = 0;
    EACH (gpuvet_plan *, plan, table->plans) {
        EACH_IN (set, bench_of(*plan), "sets") {
            long long tokens = gpuvet_item_number(gpuvet_item_get(set, key), "tokens");
            if (tokens && (!least || tokens < least)) least = tokens;
            if (tokens > most) most = tokens;
        }
    }
    if (least == most) return most ? gv_format(table->arena, "%lld", most) : NULL;
    return gv_format(table->arena, "%lld to %lld", least, most);
}

static void print_legend(const struct table *table)
{
    const char *prompt = sizes_of(table, "prompt"), *generation = sizes_of(table, "generation");
    if (!prompt) return;
    const char *legend =
        generation ? gv_format(table->arena,
                               "Tokens a second with their standard deviation, over prompts of %s "
                               "tokens and answers of %s. The bar is for both together.",
                               prompt, generation)
                   : gv_format(table->arena,
                               "Tokens a second with their standard deviation, over inputs of %s "
                               "tokens.",
                               prompt);
    gv_print(table->invocation, "\n");
    gv_print_wrapped(table->invocation, 0, legend, FAINT);
}

void gv_print_benches(struct invocation *invocation, plan_list plans)
{
    struct table table = {invocation, invocation->arena, plans,
                          .is_markdown = gv_flag_on(&invocation->arguments, "markdown")};
    EACH (gpuvet_plan *, plan, plans) {
        EACH_IN (set, bench_of(*plan), "sets") {
            int64_t speed = speed_of(set, "overall");
            if (speed > table.full_bar) table.full_bar = speed;
            if (gv_text_equals(set, "correct", "yes") && speed > speed_of(table.fastest, "overall"))
                table.fastest = set, table.fastest_plan = *plan;
        }
    }
    print_head(&table);
    EACH (gpuvet_plan *, plan, plans) {
        if (!table.is_markdown) gv_print_wrapped(invocation, 0, title_of(&table, *plan), BOLD);
        EACH_IN (set, bench_of(*plan), "sets") print_set(&table, *plan, set);
    }
    print_legend(&table);
    EACH (gpuvet_plan *, plan, plans) {
        gv_print(invocation, "\n");
        print_ending(&table, *plan);
    }
    if (plans.count < 2 || !table.fastest) return;
    gv_print(invocation, "\n");
    print_line(
        &table, "Fastest",
        gv_format(table.arena, "%s, on %s", title_of(&table, table.fastest_plan),
                  shown(&table, table.fastest_plan, gpuvet_item_text(table.fastest, "name"))));
}
