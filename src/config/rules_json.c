#include "config/rules.h"

#include "config/rule_keys.h"

static struct gpuvet_item with_keys(struct arena *arena, struct gpuvet_item object,
                                    const struct rule *rule, enum key_role role)
{
    for (const struct rule_key *key = gv_rule_keys; key->name; key++) {
        if (key->role != role) continue;
        text_list texts = key->form->spell(arena, (const char *)rule + key->offset);
        if (!texts.count) continue;
        gv_add_member(arena, &object, key->name,
                      key->form->is_list ? gv_texts_item(arena, texts)
                                         : gv_text_item(arena, texts.at[0]));
    }
    return object;
}

static struct gpuvet_item rule_item(struct arena *arena, const struct rule *rule)
{
    const struct gpuvet_item empty = {.type = ITEM_OBJECT}, null = {.type = ITEM_NULL};
    struct gpuvet_item item = empty;
    gv_add_member(arena, &item, "name", gv_text_item(arena, rule->name));
    gv_add_member(arena, &item, "file", gv_text_item(arena, rule->file));
    gv_add_member(arena, &item, "line", rule->file ? gv_number_item(rule->line) : null);
    gv_add_member(arena, &item, "if", with_keys(arena, empty, rule, KEY_CONDITION));
    gv_add_member(arena, &item, "then", with_keys(arena, empty, rule, KEY_EFFECT));
    return with_keys(arena, item, rule, KEY_ABOUT);
}

struct gpuvet_item gv_rules_item(struct arena *arena, rule_list rules)
{
    struct gpuvet_item root = {.type = ITEM_OBJECT}, list = {.type = ITEM_LIST};
    EACH (const struct rule, rule, rules) gv_add_member(arena, &list, NULL, rule_item(arena, rule));
    gv_add_member(arena, &root, "format", gv_number_item(1));
    gv_add_member(arena, &root, "rules", list);
    return root;
}

const char *gv_rules_json(struct arena *arena, rule_list rules)
{
    struct gpuvet_item item = gv_rules_item(arena, rules);
    return gv_item_json(arena, &item, JSON_INDENTED_ASCII);
}
