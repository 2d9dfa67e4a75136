#include "config/rules.h"

#include "config/rule_keys.h"
#include "model/codec.h"

/* Takes the reference to `value`, which may be NULL. */
static void put(struct arena *arena, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0) arena->failed = true;
}

static void add(struct arena *arena, json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0) arena->failed = true;
}

static json_t *list_json(struct arena *arena, text_list texts)
{
    json_t *array = json_array();
    EACH (const char *, text, texts) add(arena, array, gv_json_text(*text));
    return array;
}

static json_t *put_keys(struct arena *arena, json_t *object, const struct rule *rule,
                        enum key_role role)
{
    for (const struct rule_key *key = gv_rule_keys; key->name; key++) {
        if (key->role != role) continue;
        text_list texts = key->form->spell(arena, (const char *)rule + key->offset);
        if (!texts.count) continue;
        put(arena, object, key->name,
            key->form->is_list ? list_json(arena, texts) : gv_json_text(texts.at[0]));
    }
    return object;
}

static json_t *rule_json(struct arena *arena, const struct rule *rule)
{
    json_t *object = json_object();
    put(arena, object, "name", gv_json_text(rule->name));
    put(arena, object, "file", rule->file ? gv_json_text(rule->file) : json_null());
    put(arena, object, "line", rule->file ? json_integer(rule->line) : json_null());
    put(arena, object, "if", put_keys(arena, json_object(), rule, KEY_CONDITION));
    put(arena, object, "then", put_keys(arena, json_object(), rule, KEY_EFFECT));
    return put_keys(arena, object, rule, KEY_ABOUT);
}

const char *gv_rules_json(struct arena *arena, rule_list rules)
{
    json_t *root = json_object(), *array = json_array();
    EACH (const struct rule, rule, rules) add(arena, array, rule_json(arena, rule));
    put(arena, root, "format", json_integer(1));
    put(arena, root, "rules", array);
    return gv_dump(arena, root, JSON_INDENT(2) | JSON_ENSURE_ASCII);
}
