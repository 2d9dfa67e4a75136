#include "decide/masks.h"

#include <stdlib.h>
#include <string.h>

#define ROCR_MASK "ROCR_VISIBLE_DEVICES"

enum { MOST_DEVICES = 128 };

static bool has_rocr(const struct decision *d, const struct api *api)
{
    return gv_is_api(api, "hip") && !gv_on_windows(d);
}

/* The variable whose entries the API's own positions count. */
static const char *own_mask(const struct decision *d, const struct api *api)
{
    const char *value = api->mask.name ? gv_inherited(d, api->mask.name) : NULL;
    if (value) return *value || !gv_is_api(api, "level-zero") ? api->mask.name : NULL;
    const char *fallback = gv_api("cuda")->mask.name;
    return gv_is_api(api, "hip") && gv_inherited(d, fallback) ? fallback : NULL;
}

const char *gv_user_mask(const struct decision *d, const struct api *api)
{
    const char *own = own_mask(d, api);
    const char *rocr = has_rocr(d, api) ? gv_inherited(d, ROCR_MASK) : NULL;
    return rocr && (!own || !*rocr || *rocr == '-') ? ROCR_MASK : own;
}

/* The list in the user's selector, or NULL if there is more to it than one list. */
static const char *list_in(const struct api *api, const char *value)
{
    if (!api->mask.prefix) return value;
    if (!gv_starts(value, api->mask.prefix)) return NULL;
    value += strlen(api->mask.prefix);
    return value[strspn(value, "0123456789,")] && !gv_same(value, "*") ? NULL : value;
}

bool gv_can_mask(const struct decision *d, const struct api *api)
{
    const char *name = own_mask(d, api);
    return api->mask.name && (!name || list_in(api, gv_inherited(d, name)));
}

static int by_number(const void *a, const void *b)
{
    const char *x = *(const char *const *)a, *y = *(const char *const *)b;
    size_t x_digits = strcspn(x, "."), y_digits = strcspn(y, ".");
    return x_digits == y_digits ? strcmp(x, y) : x_digits < y_digits ? -1 : 1;
}

/* A repeated entry adds no device: it is skipped, or it ends the list. */
static text_list distinct_entries(const struct decision *d, const char *value)
{
    text_list all = gv_split(d->arena, value, ','), entries = {0};
    EACH (const char *, entry, all)
        if (entries.count < MOST_DEVICES) gv_add_once(d->arena, &entries, *entry);
    return entries;
}

/* The user's entry for each position; none if the user set no mask. */
static text_list user_entries(const struct decision *d, const struct api *api)
{
    const char *name = own_mask(d, api);
    const char *list = name ? list_in(api, gv_inherited(d, name)) : NULL;
    text_list entries = distinct_entries(d, gv_same(list, "*") ? NULL : list);
    bool reorders = gv_is_api(api, "cuda") || has_rocr(d, api);
    if (!reorders && entries.count) qsort(entries.at, entries.count, sizeof *entries.at, by_number);
    return entries;
}

/* An empty mask has no entries, like none at all, but leaves nothing to pick from. */
static bool is_emptied(const struct decision *d, const struct api *api)
{
    const char *name = gv_user_mask(d, api);
    return name && gv_empty(gv_inherited(d, name));
}

size_t gv_mask_limit(const struct decision *d, const struct api *api)
{
    if (is_emptied(d, api)) return 0;
    size_t count = user_entries(d, api).count;
    return count ? count : MOST_DEVICES;
}

static text_list pick(const struct decision *d, text_list entries, position_list keep)
{
    text_list picked = {0};
    EACH (const int, position, keep) {
        if (!entries.count)
            APPEND(d->arena, picked, gv_format(d->arena, "%d", *position));
        else if (*position >= 0 && (size_t)*position < entries.count)
            APPEND(d->arena, picked, entries.at[*position]);
    }
    return picked;
}

static void set_list(const struct decision *d, const struct api *api, const char *name,
                     text_list entries, variable_list *edits)
{
    const char *list = gv_join(d->arena, entries, ",");
    if (api->mask.prefix) list = gv_format(d->arena, "%s%s", api->mask.prefix, list);
    gv_set(d->arena, edits, name, entries.count ? list : api->mask.none);
}

/* HIP's indices count what ROCR left, so moving them into ROCR's list renumbers them. */
static void mask_in_rocr(const struct decision *d, const struct api *api, text_list hip_entries,
                         variable_list *edits)
{
    text_list rocr = distinct_entries(d, gv_inherited(d, ROCR_MASK)), kept = {0};
    position_list survivors = {0};
    EACH (const char *, entry, hip_entries) {
        uint64_t index;
        bool counts_rocr = rocr.count && gv_parse_number(*entry, &index);
        if (counts_rocr && index >= rocr.count) break;
        APPEND(d->arena, survivors, (int)kept.count);
        APPEND(d->arena, kept, counts_rocr ? rocr.at[index] : *entry);
    }
    set_list(d, api, ROCR_MASK, kept, edits);
    if (own_mask(d, api))
        set_list(d, api, api->mask.name, pick(d, (text_list){0}, survivors), edits);
}

void gv_mask(const struct decision *d, const struct api *api, bool rocr, position_list keep,
             variable_list *edits)
{
    if (is_emptied(d, api)) keep.count = 0;
    text_list entries = pick(d, user_entries(d, api), keep);
    if (rocr)
        mask_in_rocr(d, api, entries, edits);
    else
        set_list(d, api, api->mask.name, entries, edits);
}

void gv_mask_variable(const struct decision *d, const char *name, position_list keep,
                      variable_list *edits)
{
    text_list entries = pick(d, distinct_entries(d, gv_inherited(d, name)), keep);
    gv_set(d->arena, edits, name, gv_or(gv_join(d->arena, entries, ","), "-1"));
}

/* A list of what stays works in every loader, cannot be overridden by an inherited select list, and
 * tells apart manifests that share a file name. VK_LOADER_DRIVERS_DISABLE does none of these. */
void gv_offer_vulkan(const struct decision *d, text_list manifests, struct setup *setup)
{
    const char *list = gv_join(d->arena, manifests, gv_on_windows(d) ? ";" : ":");
    /* There the loader takes only a backslash for the end of a manifest's folder. */
    if (gv_on_windows(d)) list = gv_join(d->arena, gv_split(d->arena, list, '/'), "\\");
    list = gv_or(list, "/nonexistent/gpuvet-no-vulkan-driver.json");
    gv_set(d->arena, &setup->edits, "VK_DRIVER_FILES", list);
    gv_set(d->arena, &setup->edits, "VK_ICD_FILENAMES", list);
}

void gv_offer_opencl(const struct decision *d, text_list libraries, struct setup *setup)
{
    if (gv_on_windows(d)) {
        gv_set(d->arena, &setup->edits, OPENCL_FILTER_VARIABLE,
               gv_or(gv_join(d->arena, libraries, ";"), "none"));
        setup->opencl_filter = d->resorts.mirror ? FILTER_MIRROR : FILTER_SEARCH_PATH;
        return;
    }
    gv_put(d->arena, &setup->edits,
           (struct variable){"OCL_ICD_VENDORS", gv_join(d->arena, libraries, "\n"), true});
    /* Khronos' loader adds these to the folder's, and the folder has those that stay. */
    if (gv_inherited(d, "OCL_ICD_FILENAMES"))
        gv_set(d->arena, &setup->edits, "OCL_ICD_FILENAMES", NULL);
}

/* A manifest is untrusted, and could name any variable at all as its switch. */
static bool is_plain_switch(const char *name)
{
    return gv_is_variable_name(name) && (gv_mentions(name, "DISABLE") || gv_starts(name, "NO"));
}

void gv_turn_off_layer(const struct decision *d, const struct layer *layer, variable_list *edits)
{
    if (gv_is_layer_switch(layer)) {
        gv_set(d->arena, edits, layer->name, NULL);
        return;
    }
    if (is_plain_switch(layer->off_variable)) {
        gv_set(d->arena, edits, layer->off_variable, "1");
        return;
    }
    const char *name = "VK_LOADER_LAYERS_DISABLE";
    const char *others = gv_or(gv_value(*edits, name), gv_inherited(d, name));
    gv_set(d->arena, edits, name,
           gv_empty(others) ? layer->name : gv_format(d->arena, "%s,%s", others, layer->name));
}
