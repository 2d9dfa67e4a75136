#include "survey/record.h"

#include "base/json.h"
#include "model/item.h"
#include "model/shapes.h"
#include "survey/sighting.h"

#include <string.h>

enum { RECORD_FORMAT = 1, MAX_ITEMS = 1024 };

struct heading {
    int format;
};
static const struct field heading_fields[] = {FIELD(heading, format, INT, .flags = FIELD_REQUIRED)};
static const struct shape heading_shape = SHAPE(heading, heading_fields);

const char *gv_write_record(struct arena *arena, const struct survey *survey,
                            const struct private_names *private_names)
{
    struct survey public = *survey;
    struct model *model = &public.inventory.program.model;
    model->name = NULL;
    public.inventory.program.lister = (text_list){0};
    public.lessons = (lesson_list){0};
    EACH (const struct lesson, lesson, survey->lessons)
        if (!lesson->model) APPEND(arena, public.lessons, *lesson);
    if (model->problem && public.inventory.program.bundle)
        model->problem = "it is not in the store, or damaged";
    model->stored = model->server = model->companions = model->files = model->parsers =
        (text_list){0};
    struct survey redacted = gv_redact_survey(arena, &public, private_names);
    struct gpuvet_item record =
        gv_struct_item(arena, &heading_shape, &(struct heading){RECORD_FORMAT});
    gv_add_member(arena, &record, "version", gv_text_item(arena, GPUVET_VERSION));
    gv_add_fields(arena, &record, &gv_survey_shape, &redacted);
    return gv_item_json(arena, &record, JSON_INDENTED);
}

/* ---- Checking what was read. A problem starts with the path of the value. ---- */

static const char *in_item(struct arena *arena, const char *list, ptrdiff_t index,
                           const char *problem)
{
    return gv_format(arena, "%s[%td].%s", list, index, problem);
}

static const char *too_many(struct arena *arena, const char *list, size_t count, size_t limit)
{
    return count > limit ? gv_format(arena, "%s: has more than %zu entries", list, limit) : NULL;
}

static void trim_all(struct arena *arena, text_list texts)
{
    EACH (const char *, text, texts) *text = gv_trim(arena, *text);
}

static const char *tidy_variables(struct arena *arena, const char *key, variable_list *variables)
{
    if (variables->count > MAX_ITEMS) return too_many(arena, key, variables->count, MAX_ITEMS);
    variable_list sorted = {0};
    EACH (struct variable, variable, *variables) {
        variable->name = gv_trim(arena, variable->name);
        const char *problem = NULL;
        if (gv_empty(variable->name) || strchr(variable->name, '='))
            problem = "name: is not the name of a variable";
        else if (gv_variable(sorted, variable->name))
            problem = "name: is given twice";
        if (problem) return in_item(arena, key, variable - variables->at, problem);
        gv_put(arena, &sorted, *variable);
    }
    *variables = sorted;
    return NULL;
}

static const char *tidy_driver(struct arena *arena, const struct inventory *inventory,
                               struct driver *driver)
{
    driver->id = gv_trim(arena, driver->id);
    driver->library = gv_trim(arena, driver->library);
    driver->manifest = gv_trim(arena, driver->manifest);
    if (gv_find_driver(inventory, driver->id) != driver) return "id: is given twice";
    return gv_tidy_api(arena, &driver->api, NULL);
}

static const char *tidy_adapter(struct arena *arena, struct adapter *adapter)
{
    adapter->name = gv_clip(arena, gv_trim(arena, adapter->name), MAX_NAME_BYTES);
    return gv_tidy_luid(arena, &adapter->luid, gv_tidy_pci(arena, &adapter->pci, NULL));
}

static const char *tidy_program(struct arena *arena, struct program *program)
{
    const char **paths[] = {&program->path, &program->folder, &program->ggml, &program->ggml_base};
    for (size_t i = 0; i < COUNT(paths); i++) *paths[i] = gv_trim(arena, *paths[i]);
    EACH (const char *, api, program->apis) *api = gv_lower(arena, gv_trim(arena, *api));
    const char *problem =
        too_many(arena, "program.stored", program->stored.count, 4 * (size_t)MAX_ITEMS);
    if (problem) return problem;
    return too_many(arena, "program.apis", program->apis.count, MAX_ITEMS);
}

static const char *tidy_inventory(struct arena *arena, struct inventory *inventory)
{
    const char *os = inventory->os = gv_lower(arena, gv_trim(arena, inventory->os));
    if (!gv_same(os, "linux") && !gv_same(os, "windows") && !gv_same(os, "macos"))
        return "os: must be linux, windows or macos";
    const char *problem = tidy_program(arena, &inventory->program);
    if (!problem) problem = too_many(arena, "drivers", inventory->drivers.count, MAX_ITEMS);
    if (!problem) problem = too_many(arena, "loaders", inventory->loaders.count, MAX_ITEMS);
    if (!problem) problem = too_many(arena, "layers", inventory->layers.count, MAX_ITEMS);
    if (!problem) problem = too_many(arena, "adapters", inventory->adapters.count, MAX_ITEMS);
    if (problem) return problem;

    EACH (struct driver, driver, inventory->drivers) {
        problem = tidy_driver(arena, inventory, driver);
        if (problem) return in_item(arena, "drivers", driver - inventory->drivers.at, problem);
    }
    EACH (struct loader, loader, inventory->loaders) {
        problem = gv_tidy_api(arena, &loader->api, NULL);
        if (problem) return in_item(arena, "loaders", loader - inventory->loaders.at, problem);
    }
    EACH (struct adapter, adapter, inventory->adapters) {
        problem = tidy_adapter(arena, adapter);
        if (problem) return in_item(arena, "adapters", adapter - inventory->adapters.at, problem);
    }
    return NULL;
}

static const char *tidy_order(struct arena *arena, const struct inventory *inventory,
                              struct order *order)
{
    const char *problem = too_many(arena, "drivers", order->drivers.count, MAX_ITEMS);
    if (!problem) problem = too_many(arena, "only", order->only.count, MAX_SIGHTINGS);
    if (problem) return problem;
    trim_all(arena, order->drivers);
    EACH (const char *, tag, order->only) {
        /* An API, a space and a name, which is trimmed as the sighting's is. */
        const char *text = gv_trim(arena, *tag), *space = strchr(text, ' ');
        *tag = space ? gv_format(arena, "%.*s %s", (int)(space - text), text, gv_trim(arena, space))
                     : text;
    }
    trim_all(arena, order->setup.withheld);
    EACH (const char *, id, order->drivers) {
        if (!gv_find_driver(inventory, *id))
            return gv_format(arena, "drivers[%td]: \"%.200s\" is no driver's id in the inventory",
                             id - order->drivers.at, *id);
    }
    return tidy_variables(arena, "edits", &order->setup.edits);
}

static const char *tidy_trial(struct arena *arena, const struct inventory *inventory,
                              struct trial *trial)
{
    const char *problem = tidy_order(arena, inventory, &trial->order);
    if (problem) return gv_format(arena, "order.%s", problem);
    if (trial->sightings.count > MAX_SIGHTINGS)
        return too_many(arena, "sightings", trial->sightings.count, MAX_SIGHTINGS);
    trial->outcome = gv_clip_outcome(arena, trial->outcome);
    trial->ggml_version = gv_trim(arena, trial->ggml_version);
    EACH (struct sighting, sighting, trial->sightings) {
        sighting->name = gv_trim(arena, sighting->name);
        problem = gv_tidy_sighting(arena, sighting);
        sighting->backend = gv_trim(arena, sighting->backend);
        if (problem) return in_item(arena, "sightings", sighting - trial->sightings.at, problem);
    }
    return NULL;
}

static const char *tidy_survey(struct arena *arena, struct survey *survey)
{
    const char *problem = tidy_inventory(arena, &survey->inventory);
    if (problem) return gv_format(arena, "inventory.%s", problem);
    problem = tidy_variables(arena, "variables", &survey->variables);
    if (problem) return problem;
    EACH (struct trial, trial, survey->trials) {
        problem = tidy_trial(arena, &survey->inventory, trial);
        if (problem) return in_item(arena, "trials", trial - survey->trials.at, problem);
    }
    return NULL;
}

static const char *read_survey(struct arena *arena, yyjson_val *json, struct survey *survey)
{
    struct heading heading = {0};
    if (!yyjson_is_obj(json)) return "this is not a record; make one with `gpuvet record FILE`";
    const char *problem = gv_from_json(arena, &heading_shape, json, &heading);
    if (problem) return gv_format(arena, "%s; make a record with `gpuvet record FILE`", problem);
    if (heading.format > RECORD_FORMAT)
        return gv_format(arena, "format: %d is newer than %d, which gpuvet %s reads; update gpuvet",
                         heading.format, RECORD_FORMAT, GPUVET_VERSION);
    if (heading.format < 1) return "format: must be 1 or more";
    if (yyjson_obj_get(json, "devices") && !yyjson_obj_get(json, "inventory"))
        return "this is a plan, as `gpuvet scan --json` prints; make a record with "
               "`gpuvet record FILE`";
    problem = gv_from_json(arena, &gv_survey_shape, json, survey);
    return problem ? problem : tidy_survey(arena, survey);
}

const char *gv_read_record(struct arena *arena, const char *name, const char *text,
                           struct survey *survey)
{
    if (gv_empty(text + strspn(text, " \t\r\n")))
        return gv_format(arena, "%s: the file is empty", name);
    /* People cut entries out of a record before they share it, and say so. */
    yyjson_read_flag edited = YYJSON_READ_ALLOW_TRAILING_COMMAS | YYJSON_READ_ALLOW_COMMENTS;
    struct json_input json = gv_parse_json(arena, text, strlen(text), edited);
    const char *problem = json.root ? read_survey(arena, json.root, survey) : json.problem;
    gv_free_json(&json);
    if (json.line) return gv_format(arena, "%s:%zu: not valid JSON: %s", name, json.line, problem);
    return problem ? gv_format(arena, "%s: %s", name, problem) : NULL;
}
