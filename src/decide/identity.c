#include "decide/identity.h"

#include "decide/choice.h"

#include <string.h>

enum key { KEY_PCI, KEY_LUID, KEY_UUID, KEYS };
static const char *const key_names[] = {"PCI address", "LUID", "UUID"};

static bool is_placeholder(const char *id)
{
    return gv_empty(id) || !id[strspn(id, "0:.")] || !id[strspn(id, "f:.")];
}

/* What the route says, unless that is nothing or a placeholder. */
static const char *stated(const struct route *route, enum key key)
{
    const char *ids[KEYS] = {route->seen.pci, route->seen.luid, route->seen.uuid};
    /* A software device's UUID is its version. */
    return route->native_kind == KIND_SOFTWARE || is_placeholder(ids[key]) ? NULL : ids[key];
}

static const char *trusted(const struct decision *d, const struct route *route, enum key key)
{
    const char *id = stated(route, key);
    if (!id || (key == KEY_UUID && route->shares_uuid) ||
        (key != KEY_UUID && route->seen.partition))
        return NULL;
    EACH (struct route *, other, d->routes)
        if (*other != route && gv_lister(*other) == gv_lister(route) && !route->repeats &&
            gv_same(stated(*other, key), id))
            return NULL;
    return id;
}

static bool differ(const char *a, const char *b)
{
    return a && b && !gv_same(a, b);
}

static bool may_merge(const struct device *a, const struct device *b)
{
    EACH (struct route *, x, a->routes)
        EACH (struct route *, y, b->routes)
            if ((gv_lister(*x) == gv_lister(*y) && !(*x)->repeats) ||
                differ(stated(*x, KEY_PCI), stated(*y, KEY_PCI)))
                return false;
    return a != b;
}

/* `b` is left without routes. */
static void merge(struct decision *d, struct device *a, struct device *b, const char *why)
{
    if (!may_merge(a, b)) return;
    EACH (struct route *, route, b->routes) {
        (*route)->device = a;
        APPEND(d->arena, a->routes, *route);
    }
    b->routes.count = 0;
    if (!a->adapter) a->adapter = b->adapter;
    EACH (const char *, line, b->facts.evidence) gv_add_once(d->arena, &a->facts.evidence, *line);
    gv_add_once(d->arena, &a->facts.evidence, gv_format(d->arena, "one device, since %s", why));
}

static void merge_by_key(struct decision *d, enum key key)
{
    const char **ids = gv_alloc(d->arena, d->routes.count, sizeof *ids);
    for (size_t i = 0; ids && i < d->routes.count; i++) {
        const struct route *route = d->routes.at[i];
        ids[i] = trusted(d, route, key);
        if (!ids[i] && stated(route, key) && !route->seen.partition)
            gv_add_once(d->arena, &route->device->facts.evidence,
                        gv_format(d->arena,
                                  "%s gives several devices one %s, so that is not trusted",
                                  route->seen.api, key_names[key]));
        for (size_t j = 0; ids[i] && j < i; j++)
            if (gv_same(ids[i], ids[j]))
                merge(d, d->routes.at[j]->device, route->device,
                      gv_format(d->arena, "its routes give one %s", key_names[key]));
    }
}

static bool is_anonymous(const struct device *device)
{
    EACH (struct route *, route, device->routes)
        for (enum key key = KEY_PCI; key < KEYS; key++)
            if (stated(*route, key)) return false;
    return true;
}

static bool is_npu(const struct route *route)
{
    return route->native_kind == KIND_NPU || route->ggml_kind == KIND_NPU;
}

static bool fits(const struct route *route, const struct adapter *adapter)
{
    const struct sighting *seen = &route->seen;
    return seen->vendor && seen->vendor == adapter->vendor && !seen->partition &&
           route->native_kind != KIND_SOFTWARE && is_npu(route) == (adapter->kind == KIND_NPU) &&
           (!seen->product || !adapter->product || seen->product == adapter->product);
}

/* The adapter that a route must be, because the OS has only one like it and nothing shows more. */
static const struct adapter *only_possibility(const struct decision *d, const struct route *route)
{
    const struct adapter *only = NULL;
    EACH (const struct adapter, adapter, d->adapters) {
        if (!fits(route, adapter)) continue;
        if (only) return NULL;
        only = adapter;
    }
    if (!only) return NULL;
    EACH (struct route *, other, d->routes) {
        bool sibling = *other != route && gv_lister(*other) == gv_lister(route) && !route->repeats;
        if (fits(*other, only) && (sibling || differ(stated(*other, KEY_PCI), only->pci) ||
                                   differ(stated(*other, KEY_LUID), only->luid)))
            return NULL;
    }
    return only;
}

static const struct adapter *adapter_by_key(const struct decision *d, const struct route *route)
{
    EACH (const struct adapter, adapter, d->adapters)
        if ((adapter->pci && gv_same(adapter->pci, stated(route, KEY_PCI))) ||
            (adapter->luid && gv_same(adapter->luid, stated(route, KEY_LUID))))
            return adapter;
    return NULL;
}

static void merge_by_adapter(struct decision *d)
{
    EACH (struct route *, route, d->routes)
        if (!(*route)->device->adapter) (*route)->device->adapter = adapter_by_key(d, *route);
    EACH (struct route *, route, d->routes) {
        struct device *device = (*route)->device;
        if (device->adapter || !(device->adapter = only_possibility(d, *route))) continue;
        EACH (struct route *, other, d->routes)
            if ((*other)->device->adapter == device->adapter && fits(*other, device->adapter))
                merge(d, (*other)->device, (*route)->device,
                      "the system has only one adapter that its routes can be");
    }
}

static bool has_name(const struct device *device, const char *name)
{
    EACH (struct route *, route, device->routes)
        if (gv_alike((*route)->seen.name, name)) return true;
    return false;
}

/* SYCL and Metal give ggml no id, but do give the name that the native APIs give. */
static void merge_by_name(struct decision *d, struct route *route)
{
    struct device *match = NULL;
    if (route->native || route->device->routes.count > 1 || !is_anonymous(route->device)) return;
    EACH (struct route *, other, d->routes) {
        if (*other == route || !gv_alike((*other)->seen.name, route->seen.name)) continue;
        if (!(*other)->native || (match && match != (*other)->device)) return;
        match = (*other)->device;
    }
    if (match)
        merge(d, match, route->device,
              gv_format(d->arena, "no other device has the name that %s gives", route->seen.api));
}

bool gv_may_overlap(const struct device *a, const struct device *b)
{
    if (!may_merge(a, b)) return false;
    EACH (struct route *, x, a->routes) {
        EACH (struct route *, y, b->routes) {
            for (enum key key = KEY_PCI; key < KEYS; key++)
                if (stated(*x, key) && gv_same(stated(*x, key), stated(*y, key))) return true;
            if ((!(*x)->native && is_anonymous(a) && has_name(b, (*x)->seen.name)) ||
                (!(*y)->native && is_anonymous(b) && has_name(a, (*y)->seen.name)))
                return true;
        }
    }
    return false;
}

static const char *slug(struct decision *d, const char *text)
{
    enum { LONGEST = 40 };
    char letters[LONGEST + 2];
    size_t size = 0;
    for (const char *c = gv_lower(d->arena, text); *c && size < LONGEST; c++) {
        bool plain = (*c >= 'a' && *c <= 'z') || (*c >= '0' && *c <= '9');
        if (plain || (size && letters[size - 1] != '-')) letters[size++] = (char)(plain ? *c : '-');
    }
    return gv_copy_bytes(d->arena, letters, size - (size && letters[size - 1] == '-'));
}

static const char *first_id(const struct decision *d, const struct device *device, enum key key,
                            bool only_trusted)
{
    EACH (struct route *, route, device->routes) {
        const char *id = only_trusted ? trusted(d, *route, key) : stated(*route, key);
        if (id) return id;
    }
    return NULL;
}

static const char *natural_id(struct decision *d, const struct device *device)
{
    const struct route *best = device->routes.at[0];
    const char *pci = first_id(d, device, KEY_PCI, true);
    if (!pci && !first_id(d, device, KEY_PCI, false) && device->adapter && !best->seen.partition)
        pci = device->adapter->pci;
    if (pci) return gv_format(d->arena, "pci-%s", pci);
    const char *uuid = first_id(d, device, KEY_UUID, true);
    if (uuid) return gv_format(d->arena, "uuid-%s", uuid);
    const char *luid = first_id(d, device, KEY_LUID, true);
    if (luid) return gv_format(d->arena, "luid-%s", luid);
    const char *api = gv_format(d->arena, "%s ", best->seen.api), *name = best->seen.name;
    return slug(d, gv_starts(name, api) ? name : gv_format(d->arena, "%s%s", api, name));
}

static bool id_is_taken(const struct decision *d, const char *id)
{
    EACH (struct device *, device, d->devices)
        if (gv_same((*device)->facts.id, id)) return true;
    return false;
}

static void name_device(struct decision *d, struct device *device)
{
    struct plan_device *facts = &device->facts;
    gv_sort_routes(device->routes);
    facts->pci = first_id(d, device, KEY_PCI, false);
    if (!facts->pci && device->adapter) facts->pci = device->adapter->pci;
    facts->uuid = first_id(d, device, KEY_UUID, false);
    facts->luid = first_id(d, device, KEY_LUID, false);
    EACH (struct route *, route, device->routes) {
        if (!facts->name && ((*route)->tag || (*route)->native_kind))
            facts->name = (*route)->seen.name;
        if (!facts->vendor) facts->vendor = (*route)->seen.vendor;
    }
    facts->name = gv_trim(d->arena, gv_or(facts->name, device->routes.at[0]->seen.name));
    const char *id = natural_id(d, device);
    facts->id = id;
    for (int twin = 2; id_is_taken(d, facts->id) && !d->arena->failed; twin++)
        facts->id = gv_format(d->arena, "%s-%d", id, twin);
    APPEND(d->arena, d->devices, device);
}

void gv_identify_devices(struct decision *d)
{
    /* Merging can depend on the order in which routes are met, so that is fixed first. */
    gv_sort_routes(d->routes);
    struct device *devices = gv_alloc(d->arena, d->routes.count, sizeof *devices);
    for (size_t i = 0; devices && i < d->routes.count; i++) {
        d->routes.at[i]->device = &devices[i];
        APPEND(d->arena, devices[i].routes, d->routes.at[i]);
    }
    if (!devices || d->arena->failed) return;
    for (enum key key = KEY_PCI; key < KEYS; key++) merge_by_key(d, key);
    merge_by_adapter(d);
    EACH (struct route *, route, d->routes) merge_by_name(d, *route);
    for (size_t i = 0; i < d->routes.count; i++)
        if (devices[i].routes.count) name_device(d, &devices[i]);
}
