#include "decide/deaths/blame.h"

#include "decide/deaths/deaths.h"
#include "decide/deaths/signs.h"

#include <string.h>

/* One error takes several lines, of which the first says most. */
enum { LINES_OF_AN_ERROR = 12, LINES_OF_LIFE = 24, LONGEST_EVIDENCE = 160 };

struct candidate {
    const struct plan_device *device;
    const struct plan_route *route;
};
typedef LIST(struct candidate) candidate_list;

static bool is_of_api(const struct rule *rule, const struct plan_route *route)
{
    return !rule->match.apis.count || gv_matches_listed(route->api, rule->match.apis);
}

/* The devices that may have been at work, each by one route; only of the rule's APIs, if there is a
 * rule. A program whose engine gpuvet does not know may have taken any route that it was left. */
static candidate_list at_work(struct arena *arena, const struct plan *plan, const struct rule *rule)
{
    candidate_list found = {0};
    EACH (const struct plan_device, device, plan->devices) {
        const struct plan_route *taken = NULL, *chosen = NULL;
        EACH (const struct plan_route, route, device->routes)
            if (route->selected) chosen = route;
        if (!device->selected || !chosen) continue;
        if (!rule || is_of_api(rule, chosen)) taken = chosen;
        EACH (const struct plan_route, route, device->routes)
            if (!taken && !chosen->backend && !route->hidden && is_of_api(rule, route))
                taken = route;
        if (taken) APPEND(arena, found, (struct candidate){device, taken});
    }
    return found;
}

/* ---- Naming a device ---- */

/* So that CUDA1 is not found in CUDA10. */
static bool has_label(const char *line, const char *label)
{
    for (const char *at = label ? line : NULL; at && (at = strstr(at, label)) != NULL; at++)
        if (!strspn(at + strlen(label), DIGITS)) return true;
    return false;
}

static bool has_number(const char *line, const struct rule *rule, const char *label)
{
    const char *digits = label ? strpbrk(label, DIGITS) : NULL;
    EACH (const char *, words, rule->match.says) {
        const char *at = strstr(line, *words);
        if (!at || !digits) continue;
        at += strlen(*words);
        at += strspn(at, " ");
        if (strspn(at, DIGITS) == strlen(digits) && gv_starts(at, digits)) return true;
    }
    return false;
}

/* NVIDIA's driver leaves the function out of an address. */
static bool has_address(struct arena *arena, const char *line, const char *pci)
{
    return pci && gv_contains_any_case(line, gv_copy_bytes(arena, pci, strcspn(pci, ".")));
}

/* ---- The signs ---- */

struct finding {
    const struct rule *rule; /* the one that counts */
    const char *line;
    text_list cures;
    candidate_list named;
};

static void name_once(struct arena *arena, struct finding *finding, struct candidate candidate)
{
    EACH (const struct candidate, known, finding->named)
        if (known->device == candidate.device) return;
    APPEND(arena, finding->named, candidate);
}

/* The signs stand in the order of their weight. */
static void add_sign(struct arena *arena, struct finding *finding, const struct rule *rule,
                     const char *line)
{
    if (!finding->rule || rule->means > finding->rule->means)
        finding->rule = rule, finding->line = line;
    EACH (const char *, cure, rule->cures) gv_add_once(arena, &finding->cures, *cure);
}

/* What it says of an API that was not in use is no sign. */
static const struct rule *sign_in(struct arena *arena, const struct testimony *t,
                                  phrase_list phrases, const char *line)
{
    const struct rule *rule = gv_sign_in(phrases, line);
    return rule && at_work(arena, t->plan, rule).count ? rule : NULL;
}

/* What a dying program prints is mostly stacks, with addresses, paths and threads. */
static bool is_calm(const char *line)
{
    return *line && !strchr(" \t", *line) && !strpbrk(line, "/\\") && !strstr(line, "0x") &&
           !strstr(line, "LWP");
}

/* The lines of the last error: the program has survived the others. Where there are none, the
 * kernel's log and a fresh check decide. */
static text_list last_error(struct arena *arena, const struct testimony *t, phrase_list phrases)
{
    /* A bundle quotes what has several lines, and its log goes on after an engine's last words. */
    const text_list lines =
        t->inventory->program.bundle
            ? gv_split(arena, t->last_words, '\n')
            : gv_own_lines(arena, phrases, t->last_words, t->ending.kind == ENDING_ENGINE);
    size_t first = 0, end = 0, calm = 0;
    bool is_whole = false;
    for (size_t i = lines.count; i--;) {
        const struct rule *rule = sign_in(arena, t, phrases, lines.at[i]);
        calm = !rule && is_calm(lines.at[i]) ? calm + 1 : 0;
        if (calm == LINES_OF_LIFE && !end && t->ending.kind != ENDING_ENGINE) break;
        if (!rule || rule->means == SIGN_ENGINE) continue;
        if (rule->means == SIGN_MISUSE) return (text_list){0};
        bool is_innocent = rule->means == SIGN_INNOCENT;
        if (rule->means == SIGN_SURVIVED || (is_innocent && lines.count - i > LINES_OF_AN_ERROR))
            break;
        is_whole |= end && (is_innocent || end - i > LINES_OF_AN_ERROR);
        if (!end) end = i + 1;
        if (!is_whole) first = i;
    }
    return end ? (text_list){lines.at + first, end - first, end - first} : (text_list){0};
}

static struct finding in_last_words(struct arena *arena, const struct testimony *t)
{
    const phrase_list phrases = gv_phrases(arena, t->rules, SPEAKER_PROGRAM, t->inventory->os);
    const text_list lines = last_error(arena, t, phrases);
    struct finding finding = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.at[i];
        const struct rule *rule = sign_in(arena, t, phrases, line);
        if (!rule || rule->means == SIGN_ENGINE) continue;
        if (rule->means != SIGN_NUMBER) add_sign(arena, &finding, rule, line);
        const candidate_list candidates = at_work(arena, t->plan, rule);
        EACH (const struct candidate, it, candidates) {
            /* A bundle's engines get masks of their own, and so count otherwise. */
            const char *label = t->inventory->program.bundle ? NULL : it->route->label;
            if (has_label(line, label) || has_address(arena, line, it->device->pci) ||
                (rule->means == SIGN_NUMBER && has_number(line, rule, label)))
                name_once(arena, &finding, *it);
        }
    }
    return finding;
}

/* The kernel speaks of all cards and all programs, so a line must name a card in use. */
static struct finding in_kernel_log(struct arena *arena, const struct testimony *t)
{
    const phrase_list phrases = gv_phrases(arena, t->rules, SPEAKER_KERNEL, t->inventory->os);
    const text_list lines = gv_split(arena, t->kernel_log, '\n');
    struct finding finding = {0};
    EACH (const char *, line, lines) {
        const struct rule *rule = gv_sign_in(phrases, *line);
        const candidate_list candidates =
            rule ? at_work(arena, t->plan, rule) : (candidate_list){0};
        EACH (const struct candidate, it, candidates) {
            if (!has_address(arena, *line, it->device->pci)) continue;
            add_sign(arena, &finding, rule, gv_format(arena, "the kernel said: %s", *line));
            name_once(arena, &finding, *it);
        }
    }
    return finding;
}

/* ---- The verdict ---- */

static used_route_list as_suspects(struct arena *arena, candidate_list candidates)
{
    used_route_list suspects = {0};
    EACH (const struct candidate, it, candidates)
        APPEND(arena, suspects,
               (struct used_route){it->device->id, gv_text_or(it->route->name, it->device->name),
                                   it->route->api, gv_base_name(it->route->library)});
    return suspects;
}

/* Without colours, a log's stamps, and the folders of whoever built the program. */
static const char *as_evidence(struct arena *arena, const char *line)
{
    text_list parts = gv_split(arena, line, '\033');
    for (size_t i = 1; i < parts.count; i++) {
        size_t code = strspn(parts.at[i], "[0123456789;");
        parts.at[i] += code + (parts.at[i][code] == 'm');
    }
    line = gv_trim(arena, gv_join(arena, parts, ""));
    for (size_t stamp; (stamp = strspn(line, "0123456789.:[]EW")) != 0 && line[stamp] == ' ';)
        line += stamp + 1;
    for (size_t i = *line == '/' ? strcspn(line, " ") : 0; i--;) {
        if (line[i] != '/') continue;
        line += i + 1;
        break;
    }
    size_t size = strlen(line);
    return gv_copy_bytes(arena, line, size < LONGEST_EVIDENCE ? size : LONGEST_EVIDENCE);
}

struct blame gv_blame(struct arena *arena, const struct testimony *t)
{
    const struct program *program = &t->inventory->program;
    struct blame blame = {.sign = SIGN_INNOCENT,
                          .death = {.program = gv_text_or(gv_base_name(program->path), "a program"),
                                    .build = gv_build_of(t->inventory),
                                    .how = t->ending.how}};
    if (t->ending.kind == ENDING_BLAMELESS || !at_work(arena, t->plan, NULL).count) return blame;
    const struct finding words = in_last_words(arena, t), kernel = in_kernel_log(arena, t);
    bool is_explained = words.rule && words.rule->means > SIGN_FAULT;
    struct finding finding = kernel.rule && !is_explained ? kernel : words;
    blame.sign = finding.rule ? finding.rule->means : SIGN_NONE;
    if (!finding.rule || arena->failed) return blame;

    EACH (const char *, cure, words.cures) gv_add_once(arena, &finding.cures, *cure);
    blame.death.evidence = as_evidence(arena, finding.line);
    blame.death.cures = finding.cures;
    blame.death.is_full = blame.sign == SIGN_FULL;
    blame.death.suspects = as_suspects(
        arena, finding.named.count ? finding.named : at_work(arena, t->plan, finding.rule));
    return blame;
}

static const struct plan_route *same_route(const struct plan *plan, struct candidate candidate)
{
    EACH (const struct plan_device, device, plan->devices)
        EACH (const struct plan_route, route, device->routes)
            if (gv_same(device->id, candidate.device->id) &&
                gv_same(route->api, candidate.route->api) &&
                gv_same(route->library, candidate.route->library))
                return route;
    return NULL;
}

/* A probe that could not run lists nothing either. */
static bool has_untested_driver(const struct plan *plan, const char *api)
{
    EACH (const struct plan_driver, driver, plan->drivers)
        if (gv_same(driver->api, api) && driver->outcome.status == STATUS_UNTESTED) return true;
    return false;
}

/* What is wrong with the route that was not at the launch, or NULL. */
static const char *new_fault(const struct plan *fresh, struct candidate it)
{
    const struct plan_route *now = same_route(fresh, it);
    if (gv_failed(it.route->outcome.status)) return NULL;
    if (!now) return has_untested_driver(fresh, it.route->api) ? NULL : "is no longer listed";
    if (gv_failed(now->outcome.status))
        return gv_same(now->outcome.check, CHECK_LAUNCH) ? NULL : now->summary;
    return now->remedy && !it.route->remedy ? "works only with a remedy" : NULL;
}

static bool needs_new_cure(const struct plan *before, const struct plan *fresh)
{
    return before->model && fresh->model && before->model->status == STATUS_OK &&
           fresh->model->cures.count > before->model->cures.count;
}

struct blame gv_blame_after_check(struct arena *arena, const struct testimony *t,
                                  struct blame blame, const struct plan *fresh)
{
    const candidate_list all = at_work(arena, t->plan, NULL);
    candidate_list broken = {0}, busy = {0};
    const char *fault = NULL;
    bool has_filled = false;
    for (size_t i = 0; fresh && i < all.count; i++) {
        const struct plan_route *now = same_route(fresh, all.at[i]);
        const char *its = new_fault(fresh, all.at[i]);
        if (its) APPEND(arena, broken, all.at[i]);
        if (now && now->outcome.status == STATUS_BUSY) {
            APPEND(arena, busy, all.at[i]);
            has_filled |= all.at[i].route->outcome.status != STATUS_BUSY;
        }
        fault = gv_text_or(fault, its);
    }
    if (fresh && !blame.sign && !broken.count && !busy.count && needs_new_cure(t->plan, fresh))
        broken = all, fault = "runs the model only with a cure";

    struct death *death = &blame.death;
    /* With no memory free, a load can fail in words that name none. But a program that lives on
     * may have filled the card itself. */
    bool is_unexplained = !blame.sign && has_filled && t->ending.kind != ENDING_ENGINE;
    bool lacks_room = (is_unexplained || blame.sign == SIGN_ABORT) && busy.count && !broken.count;
    if (blame.sign == SIGN_FULL || lacks_room) {
        if (!blame.sign) death->evidence = "a fresh check finds it full or busy";
        blame.sign = SIGN_FULL;
        death->is_full = true;
        if (busy.count) death->suspects = as_suspects(arena, busy);
    } else if (blame.sign != SIGN_INNOCENT && (blame.sign || broken.count)) {
        if (!blame.sign) death->evidence = gv_format(arena, "in a fresh check it %s", fault);
        blame.sign = SIGN_FAULT;
        if (broken.count) death->suspects = as_suspects(arena, broken);
    } else {
        blame.sign = SIGN_INNOCENT;
    }
    return blame;
}

text_list gv_files_of_death(struct arena *arena, const struct testimony *t,
                            const struct death *death)
{
    text_list files = {0};
    gv_add_once(arena, &files, t->inventory->program.path);
    gv_add_once(arena, &files, t->inventory->program.ggml_base);
    EACH (const struct used_route, suspect, death->suspects)
        EACH (const struct driver, driver, t->inventory->drivers)
            if (gv_is_backend(driver) ? gv_same(driver->api, suspect->api)
                                      : gv_same(gv_base_name(driver->library), suspect->library))
                gv_add_once(arena, &files, driver->library);
    return files;
}
