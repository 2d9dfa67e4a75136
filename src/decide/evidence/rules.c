#include "decide/evidence/rules.h"

#include "base/device_names.h"
#include "model/checks.h"

#include <string.h>

static bool allows(text_list patterns, const char *text, const char *other_text)
{
    return !patterns.count || gv_matches_listed(text, patterns) ||
           gv_matches_listed(other_text, patterns);
}

/* An unknown version lies in no range, so that a rule never denies on a guess. */
static bool in_range(struct version_range range, const char *version)
{
    if (!range.from && !range.before) return true;
    return version && strspn(version, DIGITS) &&
           (!range.from || !gv_is_older_version(version, range.from)) &&
           (!range.before || gv_is_older_version(version, range.before));
}

/* What one API does not say about a device, another may, or the OS. */
static void complete(struct sighting *seen, const struct device *device)
{
    EACH_ROUTE (other, device->routes) {
        seen->architecture = gv_text_or(seen->architecture, other->seen.architecture);
        if (!seen->product) seen->product = other->seen.product;
    }
    if (!seen->vendor) seen->vendor = device->facts.vendor;
    if (device->facts.kind) seen->kind = device->facts.kind;
    seen->pci = gv_text_or(seen->pci, device->facts.pci);
    if (!device->adapter) return;
    seen->architecture = gv_text_or(seen->architecture, device->adapter->architecture);
    if (!seen->product) seen->product = device->adapter->product;
}

static bool names_device(struct arena *arena, text_list names, const struct sighting *seen,
                         const struct device *device)
{
    if (!names.count || gv_matches_listed(seen->name, names) || gv_list_has(names, seen->pci))
        return true;
    unsigned vendor = seen->vendor, product = seen->product;
    if (product && gv_matches_listed(gv_format(arena, "0x%04x", product), names)) return true;
    /* Without wildcards, or *100* would take in all of vendor 1002. */
    const char *pair = gv_format(arena, "%04x:%04x", vendor, product),
               *long_pair = gv_format(arena, "0x%04x:0x%04x", vendor, product);
    EACH (const char *, name, names) {
        if (product && (gv_same_any_case(*name, pair) || gv_same_any_case(*name, long_pair)))
            return true;
        if (gv_spells_uuid(*name, seen->uuid)) return true;
        for (size_t i = 0; device && i < device->routes.count; i++)
            if (gv_spells_uuid(*name, device->routes.at[i]->seen.uuid)) return true;
    }
    return false;
}

/* A family or a package from conda also goes by "conda:FAMILY". */
static bool names_program(const struct inquiry *q, text_list patterns)
{
    const struct program *program = &q->inventory->program;
    const char *family = q->intent.family->name;
    EACH (const struct package, package, program->installed.packages)
        if (gv_matches_listed(package->name, patterns) ||
            (package->from_conda &&
             gv_matches_listed(gv_format(q->arena, "conda:%s", package->name), patterns)))
            return true;
    return allows(patterns, family, q->intent.tool) ||
           gv_matches_listed(program->ggml_base, patterns) ||
           (program->is_from_conda &&
            gv_matches_listed(gv_format(q->arena, "conda:%s", family), patterns));
}

static bool fits(const struct inquiry *q, const struct rule_match *match, struct sighting seen,
                 const struct device *device, const char *library, const char *backend)
{
    if (!allows(match->apis, seen.api, NULL)) return false;
    if (device) complete(&seen, device);
    if (match->vendor && match->vendor != seen.vendor) return false;
    return allows(match->systems, q->inventory->os, NULL) && names_program(q, match->programs) &&
           names_device(q->arena, match->devices, &seen, device) &&
           allows(match->architectures, seen.architecture, NULL) &&
           (allows(match->drivers, seen.driver_name, gv_base_name(library)) ||
            gv_matches_listed(gv_base_name(backend), match->drivers)) &&
           (!match->kind || match->kind == seen.kind) &&
           in_range(match->driver_version, seen.driver_version) &&
           in_range(match->ggml_version, q->ggml_version);
}

bool gv_rule_fits(const struct inquiry *q, const struct rule *rule, const struct route *route)
{
    struct sighting seen = route->seen;
    seen.kind = route->native_kind ? route->native_kind : route->ggml_kind;
    return fits(q, &rule->match, seen, route->device, gv_lister(route)->driver->library,
                route->backend ? route->backend->driver->library : NULL);
}

bool gv_rule_fits_device(const struct inquiry *q, const struct rule *rule,
                         const struct device *device)
{
    EACH_ROUTE (route, device->routes)
        if (gv_rule_fits(q, rule, route)) return true;
    return !device->routes.count &&
           fits(q, &rule->match, (struct sighting){.name = device->facts.name}, device, NULL, NULL);
}

bool gv_rule_answers(const struct rule *rule, struct outcome failure)
{
    return allows(rule->match.checks, failure.check, failure.detail) ||
           (gv_list_has(rule->match.checks, CHECK_OPERATION) && gv_is_in_one_operation(failure)) ||
           allows(rule->match.checks, gv_stage_words[failure.stage],
                  gv_status_words[failure.status]);
}

const char *gv_rule_advice(const struct inquiry *q, const struct route *route,
                           struct outcome failure)
{
    EACH (const struct rule, rule, q->rules)
        if (rule->advice && gv_rule_answers(rule, failure) && gv_rule_fits(q, rule, route))
            return rule->command ? gv_format(q->arena, "%s: %s", rule->advice, rule->command)
                                 : rule->advice;
    return NULL;
}

const struct rule *gv_rule_for_cause(const struct inquiry *q, enum cause cause,
                                     const struct device *device, const char *api,
                                     const char *library)
{
    const struct sighting seen = {.api = api,
                                  .name = device ? device->facts.name : NULL,
                                  .vendor = device ? 0 : gv_api(api)->vendor};
    const struct rule *found = NULL;
    EACH (const struct rule, rule, q->rules)
        if (rule->advice && gv_list_has(rule->match.checks, gv_cause_words[cause]) &&
            (!found || (rule->file && !found->file)) &&
            fits(q, &rule->match, seen, device, library, NULL))
            found = rule;
    return found;
}

struct route gv_with_habits(const struct inquiry *q, struct route route)
{
    EACH (const struct rule, rule, q->rules) {
        if (!(rule->repeats || rule->shares_uuid || rule->translated) ||
            !gv_rule_fits(q, rule, &route))
            continue;
        route.repeats |= rule->repeats;
        route.shares_uuid |= rule->shares_uuid;
        route.seen.translated |= rule->translated;
    }
    return route;
}

/* The checks then ran under it from the start. */
static bool user_has_set_remedy(const struct inquiry *q, const struct rule *rule)
{
    EACH (const struct variable, setting, rule->remedy)
        if (!gv_same(gv_inherited(q, setting->name), setting->value)) return false;
    return rule->remedy.count > 0;
}

static bool user_has_cured(const struct inquiry *q, const struct rule *denial,
                           const struct route *route)
{
    const struct outcome race = {STATUS_WRONG_RESULT, STAGE_COMPUTE, CHECK_HOST_BUFFERS, NULL};
    EACH (const struct rule, rule, q->rules)
        if (user_has_set_remedy(q, rule) &&
            (rule == denial || (rule->match.checks.count && gv_rule_answers(rule, race) &&
                                gv_rule_fits(q, rule, route))))
            return true;
    return false;
}

struct route gv_with_denials(const struct inquiry *q, struct route route)
{
    struct outcome *outcome = &route.verdict.outcome;
    EACH (const struct rule, rule, q->rules) {
        if (!(rule->deny || rule->deny_host_compute) || !gv_rule_fits(q, rule, &route)) continue;
        bool denies_host = rule->deny_host_compute && !user_has_cured(q, rule, &route);
        if (denies_host && !route.host_denial) route.host_denial = rule;
        if (rule->deny) route.denial = rule;
        bool unsafe = denies_host && route.seen.offers_host_compute;
        if ((rule->deny || unsafe) && !gv_failed(outcome->status) &&
            outcome->status != STATUS_MASKED)
            *outcome = (struct outcome){
                STATUS_UNSUPPORTED, .check = rule->deny ? NULL : CHECK_HOST_BUFFERS,
                .detail = gv_format(q->arena, "%s (rule %s)", gv_text_or(rule->reason, "denied"),
                                    rule->name)};
    }
    return route;
}
