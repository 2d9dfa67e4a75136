#include "decide/rules.h"

#include <string.h>

static bool matches_any(text_list patterns, const char *text)
{
    EACH (const char *, pattern, patterns)
        if (gv_matches(text, *pattern)) return true;
    return false;
}

static bool allows(text_list patterns, const char *text, const char *other_text)
{
    return !patterns.count || matches_any(patterns, text) || matches_any(patterns, other_text);
}

/* An unknown version lies in no range, so that a rule never denies on a guess. */
static bool in_range(struct version_range range, const char *version)
{
    if (!range.from && !range.before) return true;
    return version && strspn(version, "0123456789") &&
           (!range.from || !gv_is_older_version(version, range.from)) &&
           (!range.before || gv_is_older_version(version, range.before));
}

/* What one API does not say about a device, another may, or the OS. */
static void complete(struct sighting *seen, const struct device *device)
{
    EACH (struct route *, other, device->routes)
        seen->architecture = gv_or(seen->architecture, (*other)->seen.architecture);
    if (!seen->vendor) seen->vendor = device->facts.vendor;
    if (device->facts.kind) seen->kind = device->facts.kind;
    if (!device->adapter) return;
    seen->architecture = gv_or(seen->architecture, device->adapter->architecture);
    if (!seen->product) seen->product = device->adapter->product;
}

static bool fits(struct decision *d, const struct rule_match *match, struct sighting seen,
                 const struct device *device, const char *library, const char *backend)
{
    if (!allows(match->apis, seen.api, NULL)) return false;
    if (device) complete(&seen, device);
    if (match->vendor && match->vendor != seen.vendor) return false;
    const char *product =
        seen.product && match->devices.count ? gv_format(d->arena, "0x%04x", seen.product) : NULL;
    return allows(match->systems, d->inventory->os, NULL) &&
           allows(match->devices, seen.name, product) &&
           allows(match->architectures, seen.architecture, NULL) &&
           (allows(match->drivers, seen.driver_name, gv_base_name(library)) ||
            matches_any(match->drivers, gv_base_name(backend))) &&
           (!match->kind || match->kind == seen.kind) &&
           in_range(match->driver_version, seen.driver_version) &&
           in_range(match->ggml_version, d->ggml_version);
}

bool gv_rule_fits(struct decision *d, const struct rule *rule, const struct route *route)
{
    struct sighting seen = route->seen;
    seen.kind = route->native_kind ? route->native_kind : route->ggml_kind;
    return fits(d, &rule->match, seen, route->device, gv_lister(route)->driver->library,
                route->backend ? route->backend->driver->library : NULL);
}

bool gv_rule_fits_device(struct decision *d, const struct rule *rule, const struct device *device)
{
    EACH (struct route *, route, device->routes)
        if (gv_rule_fits(d, rule, *route)) return true;
    return !device->routes.count &&
           fits(d, &rule->match, (struct sighting){.name = device->facts.name}, device, NULL, NULL);
}

bool gv_rule_answers(const struct rule *rule, struct outcome failure)
{
    return allows(rule->match.checks, failure.check, failure.detail) ||
           allows(rule->match.checks, gv_stage_words[failure.stage],
                  gv_status_words[failure.status]);
}

const char *gv_rule_advice(struct decision *d, const struct route *route, struct outcome failure)
{
    EACH (const struct rule, rule, d->rules)
        if (rule->advice && gv_rule_answers(rule, failure) && gv_rule_fits(d, rule, route))
            return rule->advice;
    return NULL;
}

/* These facts come before identity, which depends on them. */
void gv_mark_driver_habits(struct decision *d)
{
    EACH (const struct rule, rule, d->rules) {
        if (!rule->repeats && !rule->shares_uuid && !rule->translated) continue;
        EACH (struct route *, route, d->routes) {
            if (!gv_rule_fits(d, rule, *route)) continue;
            (*route)->repeats |= rule->repeats;
            (*route)->shares_uuid |= rule->shares_uuid;
            (*route)->seen.translated |= rule->translated;
        }
    }
}

/* The checks then ran under it from the start. */
static bool user_has_set_remedy(const struct decision *d, const struct rule *rule)
{
    EACH (const struct variable, setting, rule->remedy)
        if (!gv_same(gv_inherited(d, setting->name), setting->value)) return false;
    return rule->remedy.count > 0;
}

static bool user_has_cured(struct decision *d, const struct rule *denial, const struct route *route)
{
    const struct outcome race = {STATUS_WRONG_RESULT, STAGE_COMPUTE, CHECK_HOST_BUFFERS, NULL};
    EACH (const struct rule, rule, d->rules)
        if (user_has_set_remedy(d, rule) &&
            (rule == denial || (rule->match.checks.count && gv_rule_answers(rule, race) &&
                                gv_rule_fits(d, rule, route))))
            return true;
    return false;
}

static void deny(struct decision *d, const struct rule *rule, struct route *route)
{
    struct outcome *outcome = &route->verdict.outcome;
    bool denies_host = rule->deny_host_compute && !user_has_cured(d, rule, route);
    if (denies_host && !route->host_denial) route->host_denial = rule;
    bool unsafe = denies_host && route->seen.offers_host_compute;
    if (rule->deny) route->denial = rule;
    if (!(rule->deny || unsafe) || gv_failed(outcome->status) || outcome->status == STATUS_MASKED)
        return;
    *outcome = (struct outcome){
        STATUS_UNSUPPORTED, .check = rule->deny ? NULL : CHECK_HOST_BUFFERS,
        .detail = gv_format(d->arena, "%s (rule %s)", gv_or(rule->reason, "denied"), rule->name)};
}

void gv_apply_denials(struct decision *d)
{
    EACH (const struct rule, rule, d->rules) {
        if (!rule->deny && !rule->deny_host_compute) continue;
        EACH (struct route *, route, d->routes)
            if (gv_rule_fits(d, rule, *route)) deny(d, rule, *route);
    }
}
