#include "decide/evidence/identity.h"

#include <string.h>

/* Each route starts as a device of its own. */
struct merging {
    struct arena *arena;
    const struct evidence *e;
    struct device **owners; /* by each route's number */
};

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

static const char *trusted(const struct merging *m, const struct route *route, enum key key)
{
    const char *id = stated(route, key);
    if (!id || (key == KEY_UUID && route->shares_uuid) ||
        (key != KEY_UUID && route->seen.partition))
        return NULL;
    EACH (const struct route, other, m->e->routes)
        if (other != route && gv_lister(other) == gv_lister(route) && !route->repeats &&
            gv_same(stated(other, key), id))
            return NULL;
    return id;
}

static bool differ(const char *a, const char *b)
{
    return a && b && !gv_same(a, b);
}

static bool may_merge(const struct device *a, const struct device *b)
{
    EACH_ROUTE (x, a->routes)
        EACH_ROUTE (y, b->routes)
            if ((gv_lister(x) == gv_lister(y) && !x->repeats) ||
                differ(stated(x, KEY_PCI), stated(y, KEY_PCI)))
                return false;
    return a != b;
}

/* `b` is left without routes. */
static void merge(const struct merging *m, struct device *a, struct device *b, const char *why)
{
    if (!may_merge(a, b)) return;
    EACH_ROUTE (route, b->routes) {
        m->owners[route->number] = a;
        APPEND(m->arena, a->routes, route);
    }
    b->routes.count = 0;
    if (!a->adapter) a->adapter = b->adapter;
    EACH (const char *, line, b->facts.evidence) gv_add_once(m->arena, &a->facts.evidence, *line);
    gv_add_once(m->arena, &a->facts.evidence, gv_format(m->arena, "one device, since %s", why));
}

static void merge_by_key(const struct merging *m, enum key key)
{
    const char **ids = gv_alloc(m->arena, m->e->routes.count, sizeof *ids);
    for (size_t i = 0; ids && i < m->e->routes.count; i++) {
        const struct route *route = &m->e->routes.at[i];
        ids[i] = trusted(m, route, key);
        if (!ids[i] && stated(route, key) && !route->seen.partition)
            gv_add_once(m->arena, &m->owners[route->number]->facts.evidence,
                        gv_format(m->arena,
                                  "%s gives several devices one %s, so that is not trusted",
                                  route->seen.api, key_names[key]));
        for (size_t j = 0; ids[i] && j < i; j++)
            if (gv_same(ids[i], ids[j]))
                merge(m, m->owners[j], m->owners[route->number],
                      gv_format(m->arena, "its routes give one %s", key_names[key]));
    }
}

static bool is_anonymous(const struct device *device)
{
    EACH_ROUTE (route, device->routes)
        for (enum key key = KEY_PCI; key < KEYS; key++)
            if (stated(route, key)) return false;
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
static const struct adapter *only_possibility(const struct merging *m, const struct route *route)
{
    const struct adapter *only = NULL;
    EACH (const struct adapter, adapter, m->e->adapters) {
        if (!fits(route, adapter)) continue;
        if (only) return NULL;
        only = adapter;
    }
    if (!only) return NULL;
    EACH (const struct route, other, m->e->routes) {
        bool sibling = other != route && gv_lister(other) == gv_lister(route) && !route->repeats;
        if (fits(other, only) && (sibling || differ(stated(other, KEY_PCI), only->pci) ||
                                  differ(stated(other, KEY_LUID), only->luid)))
            return NULL;
    }
    return only;
}

static const struct adapter *adapter_by_key(const struct merging *m, const struct route *route)
{
    EACH (const struct adapter, adapter, m->e->adapters)
        if ((adapter->pci && gv_same(adapter->pci, stated(route, KEY_PCI))) ||
            (adapter->luid && gv_same(adapter->luid, stated(route, KEY_LUID))))
            return adapter;
    return NULL;
}

static void merge_by_adapter(const struct merging *m)
{
    EACH (const struct route, route, m->e->routes)
        if (!m->owners[route->number]->adapter)
            m->owners[route->number]->adapter = adapter_by_key(m, route);
    EACH (const struct route, route, m->e->routes) {
        struct device *device = m->owners[route->number];
        if (device->adapter || !(device->adapter = only_possibility(m, route))) continue;
        EACH (const struct route, other, m->e->routes)
            if (m->owners[other->number]->adapter == device->adapter &&
                fits(other, device->adapter))
                merge(m, m->owners[other->number], m->owners[route->number],
                      "the system has only one adapter that its routes can be");
    }
}

static bool has_name(const struct device *device, const char *name)
{
    EACH_ROUTE (route, device->routes)
        if (gv_same_any_case(route->seen.name, name)) return true;
    return false;
}

/* SYCL and Metal give ggml no id, but do give the name that the native APIs give. */
static void merge_by_name(const struct merging *m, const struct route *route)
{
    struct device *match = NULL;
    if (route->native || m->owners[route->number]->routes.count > 1 ||
        !is_anonymous(m->owners[route->number]))
        return;
    EACH (const struct route, other, m->e->routes) {
        if (other == route || !gv_same_any_case(other->seen.name, route->seen.name)) continue;
        if (!other->native || (match && match != m->owners[other->number])) return;
        match = m->owners[other->number];
    }
    if (match)
        merge(m, match, m->owners[route->number],
              gv_format(m->arena, "no other device has the name that %s gives", route->seen.api));
}

bool gv_may_overlap(const struct device *a, const struct device *b)
{
    if (!may_merge(a, b)) return false;
    EACH_ROUTE (x, a->routes) {
        EACH_ROUTE (y, b->routes) {
            for (enum key key = KEY_PCI; key < KEYS; key++)
                if (stated(x, key) && gv_same(stated(x, key), stated(y, key))) return true;
            if ((!x->native && is_anonymous(a) && has_name(b, x->seen.name)) ||
                (!y->native && is_anonymous(b) && has_name(a, y->seen.name)))
                return true;
        }
    }
    return false;
}

static const char *slug(const struct merging *m, const char *text)
{
    enum { LONGEST = 40 };
    char letters[LONGEST + 2];
    size_t size = 0;
    for (const char *c = gv_lower(m->arena, text); *c && size < LONGEST; c++) {
        bool plain = (*c >= 'a' && *c <= 'z') || (*c >= '0' && *c <= '9');
        if (plain || (size && letters[size - 1] != '-')) letters[size++] = (char)(plain ? *c : '-');
    }
    return gv_copy_bytes(m->arena, letters, size - (size && letters[size - 1] == '-'));
}

static const char *first_id(const struct merging *m, const struct device *device, enum key key,
                            bool only_trusted)
{
    EACH_ROUTE (route, device->routes) {
        const char *id = only_trusted ? trusted(m, route, key) : stated(route, key);
        if (id) return id;
    }
    return NULL;
}

static const char *natural_id(const struct merging *m, const struct device *device)
{
    const struct route *best = device->routes.at[0];
    const char *pci = first_id(m, device, KEY_PCI, true);
    if (!pci && !first_id(m, device, KEY_PCI, false) && device->adapter && !best->seen.partition)
        pci = device->adapter->pci;
    if (pci) return gv_format(m->arena, "pci-%s", pci);
    const char *uuid = first_id(m, device, KEY_UUID, true);
    if (uuid) return gv_format(m->arena, "uuid-%s", uuid);
    const char *luid = first_id(m, device, KEY_LUID, true);
    if (luid) return gv_format(m->arena, "luid-%s", luid);
    const char *api = gv_format(m->arena, "%s ", best->seen.api), *name = best->seen.name;
    return slug(m, gv_starts(name, api) ? name : gv_format(m->arena, "%s%s", api, name));
}

static bool id_is_taken(device_list devices, const char *id)
{
    EACH (const struct device, device, devices)
        if (gv_same(device->facts.id, id)) return true;
    return false;
}

static int by_number(const void *a, const void *b)
{
    return (*(const struct route *const *)a)->number < (*(const struct route *const *)b)->number
               ? -1
               : 1;
}

static void name_device(const struct merging *m, struct device *device, device_list earlier)
{
    struct plan_device *facts = &device->facts;
    gv_sort_routes(device->routes, by_number);
    facts->pci = first_id(m, device, KEY_PCI, false);
    if (!facts->pci && device->adapter) facts->pci = device->adapter->pci;
    facts->uuid = first_id(m, device, KEY_UUID, false);
    facts->luid = first_id(m, device, KEY_LUID, false);
    EACH_ROUTE (route, device->routes) {
        if (!facts->name && (route->tag || route->native_kind)) facts->name = route->seen.name;
        if (!facts->vendor) facts->vendor = route->seen.vendor;
    }
    facts->name = gv_trim(m->arena, gv_text_or(facts->name, device->routes.at[0]->seen.name));
    const char *id = natural_id(m, device);
    facts->id = id;
    for (int twin = 2; id_is_taken(earlier, facts->id) && !m->arena->failed; twin++)
        facts->id = gv_format(m->arena, "%s-%d", id, twin);
}

device_list gv_identify_devices(const struct inquiry *q, const struct evidence *e)
{
    device_list named = {0};
    struct device *devices = gv_alloc(q->arena, e->routes.count, sizeof *devices);
    const struct merging m = {q->arena, e,
                              gv_alloc(q->arena, e->routes.count, sizeof(struct device *))};
    if (!devices || !m.owners) return named;
    EACH (const struct route, route, e->routes) {
        m.owners[route->number] = &devices[route->number];
        APPEND(q->arena, devices[route->number].routes, route);
    }
    if (q->arena->failed) return named;
    for (enum key key = KEY_PCI; key < KEYS; key++) merge_by_key(&m, key);
    merge_by_adapter(&m);
    EACH (const struct route, route, e->routes) merge_by_name(&m, route);
    for (struct device *device = devices; device < devices + e->routes.count; device++) {
        if (!device->routes.count) continue;
        name_device(&m, device, named);
        APPEND(q->arena, named, *device);
    }
    return named;
}
