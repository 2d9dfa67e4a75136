/* Items: the getters, and the health, the rules and the cache in that form. */
#include "api/handles.h"

#include "config/rules.h"
#include "decide/explain/health.h"
#include "launch/launch.h"
#include "os/host.h"
#include "survey/cache_folder.h"

const gpuvet_item *gv_hand_over_item(struct arena *arena, gpuvet_item item)
{
    gpuvet_item *kept = NEW(arena, gpuvet_item);
    if (!kept || arena->failed) return NULL;
    *kept = item;
    return kept;
}

const gpuvet_item *gpuvet_plan_health(gpuvet_plan *plan, size_t expected)
{
    if (!plan) return NULL;
    struct arena *arena = &plan->arena;
    struct health health = gv_judge_health(arena, &plan->plan, expected);
    return gv_hand_over_item(arena, gv_struct_item(arena, &gv_health_shape, &health));
}

const gpuvet_item *gpuvet_rules_item(gpuvet_request *request)
{
    if (!request) return NULL;
    return gv_hand_over_item(&request->arena, gv_rules_item(&request->arena, request->rules));
}

const gpuvet_item *gpuvet_cache_item(gpuvet_request *request)
{
    if (!request) return NULL;
    struct arena *arena = &request->arena;
    variable_list environment = gv_users_environment(arena);
    return gv_hand_over_item(arena, gv_describe_cache(arena, gv_cache_folder(arena, environment)));
}

const gpuvet_item *gpuvet_item_get(const gpuvet_item *item, const char *key)
{
    if (!item || !key) return item;
    EACH (const gpuvet_item, member, item->members)
        if (gv_same(member->key, key)) return member;
    return NULL;
}

const gpuvet_item *gpuvet_item_at(const gpuvet_item *item, const char *key, size_t index)
{
    item = gpuvet_item_get(item, key);
    return item && index < item->members.count ? &item->members.at[index] : NULL;
}

const char *gpuvet_item_text(const gpuvet_item *item, const char *key)
{
    item = gpuvet_item_get(item, key);
    return item ? item->text : NULL;
}

int64_t gpuvet_item_number(const gpuvet_item *item, const char *key)
{
    item = gpuvet_item_get(item, key);
    return item ? item->number : 0;
}

const char *gpuvet_item_key(const gpuvet_item *item)
{
    return item ? item->key : NULL;
}

int gpuvet_item_failed(const gpuvet_item *item)
{
    const char *word = gpuvet_item_text(item, "status");
    for (int status = 0; gv_status_words[status]; status++)
        if (gv_same(word, gv_status_words[status])) return gv_is_fault((enum status)status);
    return 0;
}
