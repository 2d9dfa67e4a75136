#include "survey/inventory/manifest.h"

#include "base/json.h"

#include <string.h>

enum { MOST_LAYERS = 256 };

/* The loader ignores the letter case of keys, and takes the first of two. */
static yyjson_val *member(yyjson_val *object, const char *wanted)
{
    yyjson_obj_iter members = yyjson_obj_iter_with(object);
    for (yyjson_val *key; (key = yyjson_obj_iter_next(&members));)
        if (gv_same_any_case(yyjson_get_str(key), wanted)) return yyjson_obj_iter_get_val(key);
    return NULL;
}

static const char *text_of(struct arena *arena, yyjson_val *json)
{
    return gv_copy(arena, yyjson_get_str(json));
}

static struct variable first_variable(struct arena *arena, yyjson_val *object)
{
    yyjson_obj_iter members = yyjson_obj_iter_with(object);
    yyjson_val *name = yyjson_obj_iter_next(&members);
    const char *value = text_of(arena, yyjson_obj_iter_get_val(name));
    return (struct variable){.name = value ? text_of(arena, name) : NULL, .value = value};
}

static struct manifest_entry read_entry(struct arena *arena, yyjson_val *json)
{
    return (struct manifest_entry){
        .library_path = text_of(arena, member(json, "library_path")),
        .library_arch = text_of(arena, member(json, "library_arch")),
        .name = text_of(arena, member(json, "name")),
        .type = text_of(arena, member(json, "type")),
        .enable = first_variable(arena, member(json, "enable_environment")),
        .disable = first_variable(arena, member(json, "disable_environment")),
    };
}

static const char *read_entries(struct arena *arena, yyjson_val *json, struct manifest *manifest)
{
    if (!member(json, "file_format_version")) return "it has no file_format_version";
    yyjson_val *layers = member(json, "layers"), *layer = member(json, "layer");
    if (!layers && yyjson_is_obj(layer)) APPEND(arena, manifest->layers, read_entry(arena, layer));
    size_t index, count;
    yyjson_arr_foreach (layers, index, count, layer)
        if (index < MOST_LAYERS && yyjson_is_obj(layer))
            APPEND(arena, manifest->layers, read_entry(arena, layer));
    manifest->driver = read_entry(arena, member(json, "ICD"));
    return NULL;
}

const char *gv_parse_manifest(struct arena *arena, const char *text, struct manifest *manifest)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (gv_starts(text, byte_order_mark)) text += strlen(byte_order_mark);
    /* The loader's parser lets through what strict JSON forbids: control characters, bytes that are
     * not UTF-8, and text after the end. A driver must not count as broken for that. */
    char *spaced = (char *)gv_copy(arena, text);
    for (char *c = spaced; *c; c++)
        if ((unsigned char)*c < ' ') *c = ' ';
    struct json_input json =
        gv_parse_json(arena, spaced, strlen(spaced),
                      YYJSON_READ_ALLOW_INVALID_UNICODE | YYJSON_READ_STOP_WHEN_DONE);
    const char *problem = json.root ? read_entries(arena, json.root, manifest)
                                    : gv_format(arena, "it is not JSON: %s", json.problem);
    gv_free_json(&json);
    return problem;
}
