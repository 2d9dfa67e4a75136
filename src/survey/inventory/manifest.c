#include "survey/inventory/manifest.h"

#include "model/codec.h"

#include <string.h>

enum { MOST_LAYERS = 256 };

static const struct field entry_fields[] = {
    FIELD(manifest_entry, library_path, TEXT, .flags = 0),
    FIELD(manifest_entry, library_arch, TEXT, .flags = 0),
    FIELD(manifest_entry, name, TEXT, .flags = 0),
    FIELD(manifest_entry, type, TEXT, .flags = 0),
};
static const struct shape entry_shape = SHAPE(manifest_entry, entry_fields);

/* The loader ignores the letter case of keys. */
static json_t *member(json_t *object, const char *wanted)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (gv_alike(key, wanted)) return value;
    return NULL;
}

static struct variable first_variable(struct arena *arena, json_t *object)
{
    void *first = json_object_iter(object);
    const char *value = json_string_value(json_object_iter_value(first));
    if (!value) return (struct variable){0};
    return (struct variable){.name = gv_copy(arena, json_object_iter_key(first)),
                             .value = gv_copy(arena, value)};
}

static void add_layer(struct arena *arena, json_t *json, struct manifest *manifest)
{
    struct manifest_entry layer = {0};
    if (manifest->layers.count >= MOST_LAYERS || gv_from_json(arena, &entry_shape, json, &layer))
        return;
    layer.enable = first_variable(arena, member(json, "enable_environment"));
    layer.disable = first_variable(arena, member(json, "disable_environment"));
    APPEND(arena, manifest->layers, layer);
}

static const char *read_entries(struct arena *arena, json_t *json, struct manifest *manifest)
{
    if (!member(json, "file_format_version")) return "it has no file_format_version";
    json_t *layers = member(json, "layers"), *layer = member(json, "layer");
    if (!layers && layer) add_layer(arena, layer, manifest);
    for (size_t i = 0; i < json_array_size(layers); i++)
        add_layer(arena, json_array_get(layers, i), manifest);
    json_t *driver = member(json, "ICD");
    return driver ? gv_from_json(arena, &entry_shape, driver, &manifest->driver) : NULL;
}

/* The loader's parser lets through what strict JSON forbids: line breaks within strings, and bytes
 * that are not UTF-8. A driver must not count as broken for that. */
static json_t *parse_leniently(struct arena *arena, const char *text, json_error_t *error)
{
    size_t size = strlen(text);
    char *spaced = gv_alloc(arena, size + 1, 1);
    if (!spaced) return NULL;
    for (size_t i = 0; i < size; i++)
        spaced[i] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
    json_t *valid = gv_json_text(spaced);
    arena->failed |= !valid;
    json_t *json = valid ? gv_load(arena, json_string_value(valid), json_string_length(valid),
                                   JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, error)
                         : NULL;
    json_decref(valid);
    return json;
}

const char *gv_parse_manifest(struct arena *arena, const char *text, struct manifest *manifest)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (gv_starts(text, byte_order_mark)) text += strlen(byte_order_mark);
    json_error_t error = {0};
    json_t *json = parse_leniently(arena, text, &error);
    if (!json) return gv_format(arena, "it is not JSON: %s", error.text);
    const char *problem = read_entries(arena, json, manifest);
    json_decref(json);
    return problem;
}
