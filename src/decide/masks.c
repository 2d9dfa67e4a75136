#include "decide/masks.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 128 };

static const char *const vulkan_lists[] = {"VK_DRIVER_FILES", "VK_ICD_FILENAMES", NULL};
static const char *const opencl_lists[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                           OPENCL_FILTER_VARIABLE, NULL};

static const char *inherited(const struct speller *s, const char *name)
{
    return name ? gv_value(s->inherited, name) : NULL;
}

bool gv_has_early_mask(const struct speller *s, const struct api *api)
{
    return api->mask.early && !s->on_windows;
}

/* The variable whose entries the API's own positions count. */
static const char *own_mask(const struct speller *s, const struct api *api)
{
    const char *value = inherited(s, api->mask.name);
    if (value) return *value || !api->mask.empty_is_unset ? api->mask.name : NULL;
    return inherited(s, api->mask.fallback) ? api->mask.fallback : NULL;
}

const char *gv_user_mask(const struct speller *s, const struct api *api)
{
    const char *own = own_mask(s, api);
    const char *early = gv_has_early_mask(s, api) ? inherited(s, api->mask.early) : NULL;
    return early && (!own || !*early || *early == '-') ? api->mask.early : own;
}

/* The indices in the user's selector, whose terms `;` joins; NULL if there is more to it. */
static const char *list_in(const struct speller *s, const struct api *api, const char *value)
{
    if (!api->mask.prefix) return value;
    text_list terms = gv_split(s->arena, value, ';');
    EACH (const char *, term, terms) {
        if (!gv_starts(*term, api->mask.prefix)) return NULL;
        *term += strlen(api->mask.prefix);
    }
    const char *list = terms.count ? gv_join(s->arena, terms, ",") : NULL;
    return !list || (list[strspn(list, "0123456789,")] && !gv_same(list, "*")) ? NULL : list;
}

bool gv_can_mask(const struct speller *s, const struct api *api)
{
    const char *name = own_mask(s, api);
    return api->mask.name && (!name || list_in(s, api, inherited(s, name)));
}

static int by_number(const void *a, const void *b)
{
    const char *x = *(const char *const *)a, *y = *(const char *const *)b;
    size_t x_digits = strcspn(x, "."), y_digits = strcspn(y, ".");
    return x_digits == y_digits ? strcmp(x, y) : x_digits < y_digits ? -1 : 1;
}

/* A repeated entry adds no device: it is skipped, or it ends the list. */
static text_list distinct_entries(const struct speller *s, const char *value)
{
    text_list all = gv_split(s->arena, value, ','), entries = {0};
    EACH (const char *, entry, all)
        if (entries.count < MOST_DEVICES) gv_add_once(s->arena, &entries, *entry);
    return entries;
}

/* The user's entry for each position; none if the user set no mask. */
static text_list user_entries(const struct speller *s, const struct api *api)
{
    const char *name = own_mask(s, api);
    const char *list = name ? list_in(s, api, inherited(s, name)) : NULL;
    text_list entries = distinct_entries(s, gv_same(list, "*") ? NULL : list);
    bool reorders = api->mask.reorders && (!api->mask.early || gv_has_early_mask(s, api));
    if (!reorders && entries.count) qsort(entries.at, entries.count, sizeof *entries.at, by_number);
    return entries;
}

/* An empty mask has no entries, like none at all, but leaves nothing to pick from. */
static bool is_emptied(const struct speller *s, const struct api *api)
{
    const char *name = gv_user_mask(s, api);
    return name && gv_empty(inherited(s, name));
}

size_t gv_mask_limit(const struct speller *s, const struct api *api)
{
    if (is_emptied(s, api)) return 0;
    size_t count = user_entries(s, api).count;
    return count ? count : MOST_DEVICES;
}

static text_list pick(const struct speller *s, text_list entries, position_list keep)
{
    text_list picked = {0};
    EACH (const int, position, keep) {
        if (!entries.count)
            APPEND(s->arena, picked, gv_format(s->arena, "%d", *position));
        else if (*position >= 0 && (size_t)*position < entries.count)
            APPEND(s->arena, picked, entries.at[*position]);
    }
    return picked;
}

static const char *spell(const struct speller *s, const struct api *api, text_list entries)
{
    if (!entries.count) return api->mask.none;
    return gv_format(s->arena, "%s%s", gv_text_or(api->mask.prefix, ""),
                     gv_join(s->arena, entries, ","));
}

/* The API's indices count what the early mask left, so moving them into that renumbers them. */
static variable_list mask_early(const struct speller *s, const struct api *api, text_list entries)
{
    text_list early = distinct_entries(s, inherited(s, api->mask.early)), kept = {0};
    position_list survivors = {0};
    EACH (const char *, entry, entries) {
        uint64_t index;
        bool counts_early = early.count && gv_parse_number(*entry, &index);
        if (counts_early && index >= early.count) break;
        APPEND(s->arena, survivors, (int)kept.count);
        APPEND(s->arena, kept, counts_early ? early.at[index] : *entry);
    }
    variable_list edits = {0};
    gv_set(s->arena, &edits, api->mask.early, spell(s, api, kept));
    if (own_mask(s, api))
        gv_set(s->arena, &edits, api->mask.name, spell(s, api, pick(s, (text_list){0}, survivors)));
    return edits;
}

variable_list gv_mask(const struct speller *s, const struct api *api, bool early,
                      position_list keep)
{
    if (is_emptied(s, api)) keep.count = 0;
    text_list entries = pick(s, user_entries(s, api), keep);
    if (early) return mask_early(s, api, entries);
    variable_list edits = {0};
    gv_set(s->arena, &edits, api->mask.name, spell(s, api, entries));
    return edits;
}

const char *gv_narrowed_list(const struct speller *s, const char *name, position_list keep)
{
    text_list entries = pick(s, distinct_entries(s, inherited(s, name)), keep);
    return gv_text_or(gv_join(s->arena, entries, ","), "-1");
}

/* A list of what stays works in every loader, cannot be overridden by an inherited select list, and
 * tells apart manifests that share a file name. VK_LOADER_DRIVERS_DISABLE does none of these. */
static variable_list offer_vulkan(const struct speller *s, text_list manifests)
{
    const char *list = gv_join(s->arena, manifests, s->on_windows ? ";" : ":");
    /* There the loader takes only a backslash for the end of a manifest's folder. */
    if (s->on_windows) list = gv_replace(s->arena, list, '/', "\\");
    variable_list edits = {0};
    EACH_WORD (name, vulkan_lists)
        gv_set(s->arena, &edits, *name,
               gv_text_or(list, "/nonexistent/gpuvet-no-vulkan-driver.json"));
    return edits;
}

static variable_list offer_opencl(const struct speller *s, text_list libraries)
{
    variable_list edits = {0};
    if (s->on_windows) {
        gv_set(s->arena, &edits, OPENCL_FILTER_VARIABLE,
               gv_text_or(gv_join(s->arena, libraries, ";"), "none"));
        return edits;
    }
    gv_put(s->arena, &edits,
           (struct variable){"OCL_ICD_VENDORS", gv_join(s->arena, libraries, "\n"), true});
    /* Khronos' loader adds these to the folder's, and the folder has those that stay. */
    if (inherited(s, "OCL_ICD_FILENAMES")) gv_set(s->arena, &edits, "OCL_ICD_FILENAMES", NULL);
    return edits;
}

variable_list gv_offer_drivers(const struct speller *s, enum loader_kind loader,
                               driver_list drivers)
{
    text_list files = {0};
    EACH (const struct driver, driver, drivers)
        APPEND(s->arena, files,
               loader == LOADER_VULKAN ? gv_text_or(driver->manifest, driver->id)
                                       : driver->library);
    return loader == LOADER_VULKAN ? offer_vulkan(s, files) : offer_opencl(s, files);
}

/* A manifest is untrusted, and could name any variable at all as its switch. */
static bool is_plain_switch(const char *name)
{
    return gv_is_variable_name(name) &&
           (gv_contains_any_case(name, "DISABLE") || gv_starts(name, "NO"));
}

variable_list gv_layers_off(const struct speller *s, layer_list layers)
{
    variable_list edits = {0};
    EACH (const struct layer, layer, layers) {
        const char *others = gv_text_or(gv_value(edits, LAYERS_OFF), inherited(s, LAYERS_OFF));
        if (gv_is_layer_switch(layer))
            gv_set(s->arena, &edits, layer->name, NULL);
        else if (is_plain_switch(layer->off_variable))
            gv_set(s->arena, &edits, layer->off_variable, "1");
        else
            gv_set(s->arena, &edits, LAYERS_OFF,
                   gv_empty(others) ? layer->name
                                    : gv_format(s->arena, "%s,%s", others, layer->name));
    }
    return edits;
}

bool gv_hides_from(const struct api *api, const char *name)
{
    if (api->loader == LOADER_VULKAN)
        return gv_same(name, VULKAN_MASK) || gv_is_among(name, vulkan_lists) ||
               gv_is_among(name, WORDS(HIDDEN_VULKAN, DEVICE_ID_FILTER, VENDOR_ID_FILTER));
    if (api->loader == LOADER_OPENCL)
        return gv_is_among(name, WORDS(AMD_OPENCL_MASK, HIDDEN_OPENCL)) ||
               gv_is_among(name, opencl_lists);
    return gv_same(name, api->mask.name) || gv_same(name, api->mask.early) ||
           gv_same(name, HIDDEN_LIBRARIES);
}

const char *gv_library_path_name(const struct speller *s)
{
    return s->on_windows ? "PATH" : "LD_LIBRARY_PATH";
}

bool gv_offers_drivers(const char *name)
{
    return gv_is_among(name, vulkan_lists) || gv_is_among(name, opencl_lists);
}
