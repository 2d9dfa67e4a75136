#include "targets.h"

#include "config/defaults.h"
#include "config/ini.h"
#include "config/rules.h"
#include "config/text_file.h"
#include "decide/decide.h"
#include "launch/launch.h"
#include "launch/original.h"
#include "model/message.h"
#include "model/plan_json.h"
#include "model/shapes.h"
#include "survey/cache_entry.h"
#include "survey/inventory/binary.h"
#include "survey/inventory/ldcache.h"
#include "survey/inventory/manifest.h"
#include "survey/inventory/names.h"
#include "survey/record.h"
#include "survey/transcript.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SOURCE_DIR
#define SOURCE_DIR "."
#endif

#define REQUIRE(promise) ((promise) ? (void)0 : broken(#promise))

static _Noreturn void broken(const char *promise)
{
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

/* ---- What children and the cache say ---- */

static struct trial hear(struct arena *arena, const char *bytes, size_t size, size_t piece)
{
    struct transcript transcript = {.arena = arena, .trial.order.action = ACTION_CHECK};
    for (size_t at = 0; at < size; at += piece)
        gv_transcript_feed(&transcript, STREAM_REPORTS, bytes + at,
                           size - at < piece ? size - at : piece);
    gv_transcript_feed(&transcript, STREAM_OUTPUT, bytes, size);
    gv_transcript_feed(&transcript, STREAM_LOADED, bytes, size);
    gv_transcript_end(&transcript, size % 2 ? STATUS_CRASHED : STATUS_OK, "SIGSEGV");
    return transcript.trial;
}

static bool fuzz_messages(struct arena *arena, const char *bytes, size_t size)
{
    struct briefing briefing = {0};
    bool is_briefing = !gv_decode(arena, &gv_briefing_shape, bytes, size, &briefing);
    struct trial whole = hear(arena, bytes, size, size), in_pieces = hear(arena, bytes, size, 7);
    REQUIRE(gv_same(gv_encode(arena, &gv_trial_shape, &whole),
                    gv_encode(arena, &gv_trial_shape, &in_pieces)));
    return is_briefing || whole.sightings.count;
}

/* The input is tried as it is, and under a true checksum, which no fuzzer would hit upon. */
static bool fuzz_cache(struct arena *arena, const char *bytes, size_t size)
{
    struct cache_entry entry, again;
    gv_unpack_entry(arena, bytes, size, &entry);
    uint64_t hash = 0;
    for (const char *at = bytes; at <= bytes + size; at += strlen(at) + 1) hash = gv_hash(hash, at);
    const char *checksum = gv_format(arena, "gpuvet trial %016llx", (unsigned long long)hash);
    size_t head = strlen(checksum) + 1;
    char *file = gv_alloc(arena, head + size + 1, 1);
    REQUIRE(file);
    memcpy(file, checksum, head);
    memcpy(file + head, bytes, size);
    if (!gv_unpack_entry(arena, file, head + size + 1, &entry)) return false;
    gv_is_lasting(&entry.trial);
    const char *packed = gv_pack_entry(arena, &entry, &size);
    REQUIRE(gv_unpack_entry(arena, packed, size, &again));
    REQUIRE(again.key == entry.key && gv_same_texts(again.libraries, entry.libraries));
    return true;
}

/* ---- What deciding reads ---- */

/* Answers an order with what the first trial of its first driver saw. */
static void answer(struct arena *arena, struct survey *survey, const struct order *order)
{
    struct trial trial = {.outcome.status = STATUS_NO_DEVICES};
    EACH (const struct trial, known, survey->trials) {
        if (!order->drivers.count || !gv_list_has(known->order.drivers, order->drivers.at[0]))
            continue;
        trial = *known;
        break;
    }
    trial.order = *order;
    APPEND(arena, survey->trials, trial);
}

static void check_plan(struct arena *arena, const struct survey *survey, const struct plan *plan)
{
    struct gpuvet_item item = gv_plan_item(arena, plan, &survey->inventory, plan->setup.edits);
    REQUIRE(*gv_item_json(arena, &item, JSON_INDENTED_ASCII));
    EACH (const struct notice, notice, plan->notices)
        REQUIRE(gv_same(notice->text, gv_printable(arena, notice->text)));
    EACH (const struct plan_device, device, plan->devices) {
        size_t selected = 0;
        EACH (const struct plan_route, route, device->routes) selected += route->selected;
        REQUIRE(selected <= 1);
    }
}

static void decide(struct arena *arena, struct survey *survey, const struct request *request)
{
    enum { ROUNDS = 4 };
    rule_list rules = {0};
    REQUIRE(!gv_built_in_rules(arena, &rules));
    for (int round = 0; round < ROUNDS; round++) {
        order_list wanted = {0};
        gv_decide(arena, survey, rules, request, &wanted, &(struct plan){0});
        if (!wanted.count) break;
        EACH (const struct order, order, wanted) answer(arena, survey, order);
    }
    struct plan plan = {0};
    gv_decide(arena, survey, rules, request, NULL, &plan);
    check_plan(arena, survey, &plan);
}

static bool fuzz_record(struct arena *arena, const char *bytes, size_t size)
{
    const char *text;
    struct survey survey = {0};
    if (gv_decode_text(arena, "record", bytes, size, &text) ||
        gv_read_record(arena, "record", text, &survey))
        return false;
    struct private_names private_names = {gv_split(arena, "ann", ' '), gv_split(arena, "box", ' '),
                                          gv_split(arena, "/home/ann", ' ')};
    REQUIRE(*gv_write_record(arena, &survey, &private_names));
    decide(arena, &survey, &(struct request){0});
    return true;
}

/* Each line is NAME=VALUE, "--OPTION VALUE", or llama.cpp's command line. */
static void apply_line(const struct settings *settings, struct survey *survey, const char *line)
{
    struct arena *arena = settings->arena;
    size_t word = strcspn(line, " =");
    const char *name = gv_copy_bytes(arena, line, word), *value = line + word + (line[word] != 0);
    if (gv_starts(name, "--")) {
        const struct option *option = gv_find_option(arena, name + 2);
        if (option && (option->form == OPTION_WORDS || option->form == OPTION_SWITCH))
            option->set(settings, value);
    } else if (line[word] == '=') {
        gv_set(arena, &survey->variables, name, value);
    } else if (word) {
        settings->request->command = gv_split(arena, line, ' ');
    }
}

static bool fuzz_masks(struct arena *arena, const char *bytes, size_t size)
{
    const char *path = SOURCE_DIR "/tests/fuzz/cases/record/mixed-machine", *text;
    struct survey survey = {0};
    REQUIRE(!gv_read_text_file(arena, path, &text) && !gv_read_record(arena, path, text, &survey));
    struct request request = {0};
    struct settings settings = {arena, &request, &(rule_list){0}, &(text_list){0}};
    text_list lines = gv_split(arena, bytes, '\n');
    EACH (const char *, line, lines) apply_line(&settings, &survey, *line);
    decide(arena, &survey, &request);
    return size > 0;
}

/* ---- What people write ---- */

static bool fuzz_rules(struct arena *arena, const char *bytes, size_t size)
{
    const char *text;
    rule_list rules = {0};
    if (gv_decode_text(arena, "rules", bytes, size, &text)) return false;
    bool accepted = !gv_parse_rules(arena, "rules", text, &rules);
    REQUIRE(accepted || !rules.count);
    REQUIRE(*gv_rules_json(arena, rules));
    return accepted;
}

/* Such a setting would have the fuzzer open files of the machine that it runs on. */
static bool names_rule_files(struct arena *arena, const char *text)
{
    struct ini ini = {.arena = arena, .file = "settings", .rest = text};
    while (gv_ini_next(&ini)) {
        const struct option *option = ini.key ? gv_find_option(arena, ini.key) : NULL;
        if (option && option->form == OPTION_RULES) return true;
    }
    return false;
}

static bool fuzz_settings(struct arena *arena, const char *bytes, size_t size)
{
    const char *text;
    struct settings settings = {arena, &(struct request){0}, &(rule_list){0}, &(text_list){0}};
    return !gv_decode_text(arena, "settings", bytes, size, &text) &&
           !names_rule_files(arena, text) &&
           !gv_apply_settings(&settings, "/settings/settings.ini", text, "/home/ann");
}

static bool fuzz_original(struct arena *arena, const char *bytes, size_t size)
{
    (void)size;
    variable_list before = {0}, edits = {0}, now = {0};
    gv_set(arena, &now, "CUDA_VISIBLE_DEVICES", "0");
    gv_set(arena, &now, ORIGINAL_VARIABLE, bytes);
    bool accepted = gv_variable(gv_undoing_edits(arena, now), "CUDA_VISIBLE_DEVICES") != NULL;

    REQUIRE(gv_original_argument(arena, now, "--device", "ROCm0"));

    /* Any value comes back when a plan is undone. */
    gv_set(arena, &before, "CUDA_VISIBLE_DEVICES", bytes);
    gv_set(arena, &edits, "CUDA_VISIBLE_DEVICES", gv_format(arena, "%s,0", bytes));
    now = gv_edited(arena, before, edits);
    gv_set(arena, &now, ORIGINAL_VARIABLE,
           gv_encode_original(arena, before, edits, (renaming_list){0}));
    REQUIRE(gv_same(gv_value(gv_original_environment(arena, now), "CUDA_VISIBLE_DEVICES"), bytes));
    return accepted;
}

/* ---- What the inventory reads ---- */

static bool fuzz_manifest(struct arena *arena, const char *bytes, size_t size)
{
    (void)size;
    struct manifest manifest = {0};
    return !gv_parse_manifest(arena, bytes, &manifest);
}

static bool fuzz_ldcache(struct arena *arena, const char *bytes, size_t size)
{
    struct ldcache cache = gv_parse_ldcache(bytes, size);
    gv_ldcache_paths(arena, &cache, "a");
    text_list paths = gv_ldcache_paths(arena, &cache, "libcuda.so.1");
    EACH (const char *, path, paths) REQUIRE(*path + strlen(*path) <= bytes + size);
    return paths.count > 0;
}

static bool fuzz_binary(struct arena *arena, const char *bytes, size_t size)
{
    struct source source = {.bytes = (const unsigned char *)bytes, .size = size};
    struct binary binary = gv_parse_binary(arena, &source, true);
    EACH (const char *, name, binary.imports) {
        REQUIRE(**name && strlen(*name) < size);
        gv_backend_api(arena, gv_library_stem(arena, *name));
    }
    return binary.imports.count > 0;
}

const struct target fuzz_targets[] = {
    {"messages", fuzz_messages},
    {"cache", fuzz_cache},
    {"record", fuzz_record},
    {"masks", fuzz_masks},
    {"rules", fuzz_rules},
    {"settings", fuzz_settings},
    {"original", fuzz_original},
    {"manifest", fuzz_manifest},
    {"ldcache", fuzz_ldcache},
    {"elf", fuzz_binary},
    {"pe", fuzz_binary},
    {"macho", fuzz_binary},
    {NULL, NULL},
};

bool run_target(const struct target *target, const void *bytes, size_t size)
{
    /* On the heap and no larger than need be, so that a sanitizer sees any overrun. */
    char *copy = calloc(size + 1, 1);
    REQUIRE(copy);
    if (size) memcpy(copy, bytes, size);
    struct arena arena = {0};
    bool accepted = target->run(&arena, copy, size);
    REQUIRE(!arena.failed); /* bad input must never pass for a lack of memory */
    gv_arena_free(&arena);
    free(copy);
    return accepted;
}
