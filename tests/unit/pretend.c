/* Building pretend machines, and reading their plans. */
#include "pretend.h"

#include "config/rules.h"
#include "model/plan_json.h"
#include "model/shapes.h"
#include "pretend_child.h"
#include "unit.h"

#include <string.h>

enum { MOST_ROUNDS = 64 };

struct machine *new_machine(struct arena *arena, const char *os)
{
    struct machine *machine = NEW(arena, struct machine);
    machine->arena = arena;
    machine->survey.inventory.os = os;
    assert_null(gv_built_in_rules(arena, &machine->rules));
    return machine;
}

struct pretend_driver *add_ggml_only(struct machine *machine, const char *api)
{
    struct pretend_driver *driver = NEW(machine->arena, struct pretend_driver);
    driver->api = api;
    APPEND(machine->arena, machine->drivers, driver);
    return driver;
}

struct pretend_driver *add_driver(struct machine *machine, const char *api, const char *name)
{
    struct pretend_driver *driver = add_ggml_only(machine, api);
    driver->id = name;
    driver->is_native = true;
    APPEND(machine->arena, machine->survey.inventory.drivers,
           (struct driver){.id = name, .api = api, .library = name, .manifest = name});
    return driver;
}

struct gpu *add_gpu(struct machine *machine, struct pretend_driver *driver, struct sighting seen)
{
    struct gpu *gpu = NEW(machine->arena, struct gpu);
    gpu->seen = seen;
    gpu->seen.api = driver->api;
    gpu->driver = driver;
    APPEND(machine->arena, driver->gpus, gpu);
    return gpu;
}

void use_llama(struct machine *machine, const char *apis)
{
    struct inventory *inventory = &machine->survey.inventory;
    inventory->program = (struct program){.path = "/app/llama-cli",
                                          .folder = "/app",
                                          .ggml = "/app/libggml.so",
                                          .ggml_base = "/app/libggml-base.so",
                                          .of_first_family = true,
                                          .loads_plugins = true};
    text_list names = gv_split(machine->arena, gv_format(machine->arena, "%s,cpu", apis), ',');
    EACH (const char *, api, names) {
        const char *path = gv_format(machine->arena, "/app/libggml-%s.so", *api);
        APPEND(machine->arena, inventory->drivers,
               (struct driver){.id = path, .api = *api, .library = path, .form = FORM_PLUGIN});
    }
}

void set_variable(struct machine *machine, const char *name, const char *value)
{
    gv_set(machine->arena, &machine->survey.variables, name, value);
}

void set_command(struct machine *machine, const char *line)
{
    machine->request.command = gv_split(machine->arena, line, ' ');
}

void add_rules(struct machine *machine, const char *text)
{
    const char *problem = gv_parse_rules(machine->arena, "rules.ini", text, &machine->rules);
    if (problem) fail_msg("%s", problem);
}

struct sighting card(const char *name, const char *pci, uint32_t vendor)
{
    return (struct sighting){
        .name = name, .pci = pci, .vendor = vendor, .kind = KIND_DISCRETE, .memory_bytes = GIB(16)};
}

static const char *plan_text(const struct machine *machine, const struct plan *plan)
{
    struct gpuvet_item item =
        gv_plan_item(machine->arena, plan, &machine->survey.inventory, plan->setup.edits);
    return gv_item_json(machine->arena, &item, JSON_ONE_LINE);
}

static void assert_replays(const struct machine *machine)
{
    struct survey copy = {0};
    struct plan plan;
    const char *record = gv_encode(machine->arena, &gv_survey_shape, &machine->survey);
    assert_null(gv_decode(machine->arena, &gv_survey_shape, record, strlen(record), &copy));
    gv_decide(machine->arena, &copy, machine->rules, &machine->request, NULL, &plan);
    assert_string_equal(plan_text(machine, &plan), plan_text(machine, &machine->plan));
}

const struct plan *vet(struct machine *machine)
{
    machine->survey.trials.count = machine->survey.hung_rounds = 0;
    machine->spun_rounds = 0;
    for (int round = 0;; round++) {
        order_list wanted = {0};
        assert_true(round < MOST_ROUNDS);
        gv_decide(machine->arena, &machine->survey, machine->rules, &machine->request, &wanted,
                  &machine->plan);
        if (!wanted.count) break;
        size_t first = machine->survey.trials.count;
        bool spun = false;
        EACH (const struct order, order, wanted) {
            struct trial trial = carry_out(machine, order);
            trial.spun = machine->spins && gv_trial_has(&trial, STATUS_TIMEOUT);
            spun |= trial.spun;
            APPEND(machine->arena, machine->survey.trials, trial);
        }
        gv_end_round(&machine->survey, first);
        machine->spun_rounds += spun;
    }
    assert_false(machine->arena->failed);
    assert_replays(machine);
    return &machine->plan;
}

const char *chosen(const struct machine *machine)
{
    text_list names = {0};
    EACH (const struct plan_device, device, machine->plan.devices)
        EACH (const struct plan_route, route, device->routes)
            if (route->selected)
                APPEND(machine->arena, names,
                       gv_format(machine->arena, "%s:%s", route->api, device->name));
    return gv_join(machine->arena, names, " ");
}

const struct plan_device *device_called(const struct machine *machine, const char *name)
{
    EACH (const struct plan_device, device, machine->plan.devices)
        if (gv_same(device->name, name) || gv_same(device->id, name)) return device;
    fail_msg("there is no device called %s", name);
    return NULL;
}

const struct plan_route *route_of(const struct machine *machine, const char *name, const char *api)
{
    const struct plan_device *device = device_called(machine, name);
    EACH (const struct plan_route, route, device->routes)
        if (gv_same(route->api, api)) return route;
    fail_msg("%s has no %s route", name, api);
    return NULL;
}

const struct plan_driver *driver_called(const struct machine *machine, const char *name)
{
    EACH (const struct plan_driver, driver, machine->plan.drivers)
        if (gv_same(gv_base_name(driver->library), name)) return driver;
    fail_msg("there is no driver called %s", name);
    return NULL;
}

const char *edit_of(const struct machine *machine, const char *name)
{
    const struct variable *edit = gv_variable(machine->plan.setup.edits, name);
    return !edit ? "(none)" : edit->value ? edit->value : "(unset)";
}

const char *command_of(const struct machine *machine)
{
    return gv_join(machine->arena, machine->plan.command, " ");
}

const char *warnings_of(const struct machine *machine)
{
    text_list warnings = {0};
    EACH (const struct notice, notice, machine->plan.notices)
        if (notice->level == LEVEL_WARNING) APPEND(machine->arena, warnings, notice->text);
    return gv_join(machine->arena, warnings, "\n");
}

void assert_warns(const struct machine *machine, const char *text)
{
    assert_mentions(warnings_of(machine), text);
}

struct machine *with_cards(struct arena *arena, const char *build, const char *names)
{
    struct machine *m = new_machine(arena, "linux");
    struct pretend_driver *cuda = add_driver(m, "cuda", "libcuda.so"),
                          *vulkan = add_driver(m, "vulkan", "nvidia.json");
    text_list list = gv_split(arena, names, ' ');
    for (size_t i = 0; i < list.count; i++) {
        struct sighting seen =
            card(list.at[i], gv_format(arena, "0000:0%zu:00.0", i + 1), VENDOR_NVIDIA);
        if (gv_same(seen.name, "Shared")) seen.kind = KIND_INTEGRATED;
        add_gpu(m, cuda, seen);
        add_gpu(m, vulkan, seen);
    }
    use_llama(m, build);
    return m;
}
