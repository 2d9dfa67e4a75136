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

/* An unknown version lies in no range, so that a rule never bans on a guess. */
static bool in_range(struct version_range range, const char *version)
{
    if (!range.from && !range.before) return true;
    return version && strspn(version, "0123456789") &&
           (!range.from || !gv_is_older_version(version, range.from)) &&
           (!range.before || gv_is_older_version(version, range.before));
}

/* What one API does not say about a device, another may. */
static const char *architecture_of(const struct route *route)
{
    if (route->seen.architecture || !route->device) return route->seen.architecture;
    EACH (struct route *, other, route->device->routes)
        if ((*other)->seen.architecture) return (*other)->seen.architecture;
    return route->device->adapter ? route->device->adapter->architecture : NULL;
}

static enum kind kind_of(const struct route *route)
{
    if (route->device && route->device->facts.kind) return route->device->facts.kind;
    return route->native_kind ? route->native_kind : route->ggml_kind;
}

bool gv_rule_fits(struct decision *d, const struct rule *rule, const struct route *route)
{
    const struct rule_match *match = &rule->match;
    const struct sighting *seen = &route->seen;
    uint32_t vendor = seen->vendor || !route->device ? seen->vendor : route->device->facts.vendor;
    if (!allows(match->apis, seen->api, NULL) || (match->vendor && match->vendor != vendor))
        return false;
    const char *product =
        seen->product && match->devices.count ? gv_format(d->arena, "0x%04x", seen->product) : NULL;
    return allows(match->systems, d->inventory->os, NULL) &&
           allows(match->devices, seen->name, product) &&
           allows(match->architectures, architecture_of(route), NULL) &&
           allows(match->drivers, seen->driver_name,
                  gv_base_name(gv_lister(route)->driver->library)) &&
           (!match->kind || match->kind == kind_of(route)) &&
           in_range(match->driver_version, seen->driver_version) &&
           in_range(match->ggml_version, d->ggml_version);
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

static void deny(struct decision *d, const struct rule *rule, struct route *route)
{
    struct outcome *outcome = &route->verdict.outcome;
    bool denies_host = rule->deny_host_compute && !user_has_set_remedy(d, rule);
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
