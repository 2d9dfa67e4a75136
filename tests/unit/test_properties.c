/* What must hold on any machine, tried on seeded random ones. */
#include "pretend.h"
#include "unit.h"

enum { MACHINES = 400, MOST_CARDS = 5 };

static unsigned roll(uint64_t *dice, size_t sides)
{
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((*dice >> 33) % sides);
}

static void spoil_sometimes(uint64_t *dice, struct gpu *gpu)
{
    static const enum status failures[] = {STATUS_CRASHED, STATUS_TIMEOUT, STATUS_WRONG_RESULT,
                                           STATUS_ERROR};
    if (roll(dice, 5) == 0)
        gpu->failure = (struct outcome){failures[roll(dice, COUNT(failures))], STAGE_COMPUTE,
                                        CHECK_KERNEL, NULL};
}

static void add_card(struct machine *m, uint64_t *dice, int number)
{
    /* The drivers stand as random_machine adds them. */
    struct pretend_driver **drivers = m->drivers.at;
    bool amd = roll(dice, 2);
    struct sighting seen = {.name = amd ? "Radeon" : "GeForce",
                            .pci = gv_format(m->arena, "0000:%02x:00.0", number + 1),
                            .uuid = gv_format(m->arena, "%032x", roll(dice, 4) ? number + 2 : 1),
                            .vendor = amd ? VENDOR_AMD : VENDOR_NVIDIA,
                            .kind = roll(dice, 3) ? KIND_DISCRETE : KIND_INTEGRATED,
                            .memory_bytes = GIB(8 << roll(dice, 2))};
    for (size_t i = 0; i < 4; i++) {
        if (roll(dice, 4) == 0) continue;
        struct pretend_driver *driver = drivers[i < 2 ? 2 * i + amd : i + 2];
        seen.driver_name = driver->id;
        struct gpu *gpu = add_gpu(m, driver, seen);
        gpu->hardware = number;
        gpu->kills_listing = i == 0 && roll(dice, 12) == 0;
        gpu->kills_rocr = i == 0 && amd && roll(dice, 16) == 0;
        spoil_sometimes(dice, gpu);
        gpu->spoils_siblings = i == 0 && amd && gpu->failure.status && roll(dice, 2);
    }
}

static void add_mask(struct machine *m, uint64_t *dice, const char *name)
{
    static const char *const masks[] = {"0", "1", "1,0", "0,2", "2,1,0", "", "-1"};
    if (roll(dice, 5) == 0) set_variable(m, name, masks[roll(dice, COUNT(masks))]);
}

static void add_wishes(struct machine *m, uint64_t *dice)
{
    static const char *const apis[] = {"vulkan", "vulkan,cuda,hip", "hip,cuda", "opencl,hip"};
    struct request *request = &m->request;
    if (roll(dice, 4) == 0) request->apis = gv_split(m->arena, apis[roll(dice, COUNT(apis))], ',');
    if (roll(dice, 4) == 0) request->max_devices = 1 + roll(dice, 2);
    if (roll(dice, 4) == 0)
        APPEND(m->arena, request->excluded, gv_format(m->arena, "0%u:00.0", 2 + roll(dice, 3)));
    if (roll(dice, 6) == 0) request->check = "true";
}

static struct machine *random_machine(struct arena *arena, uint64_t seed, bool with_masks)
{
    static const char *const apis[] = {"cuda", "hip", "vulkan", "vulkan", "vulkan", "opencl"};
    static const char *const builds[] = {"vulkan", "cuda,vulkan", "hip,vulkan", "cuda,hip,vulkan"};
    uint64_t dice = seed;
    struct machine *m = new_machine(arena, "linux");
    for (size_t i = 0; i < COUNT(apis); i++) {
        struct pretend_driver *driver =
            add_driver(m, apis[i], gv_format(arena, "%s%zu", apis[i], i));
        if (i >= 2 && roll(&dice, 10) == 0)
            driver->listing = (struct outcome){.status = STATUS_CRASHED, .stage = STAGE_ENUMERATE};
    }
    for (int i = (int)roll(&dice, MOST_CARDS + 1); i > 0; i--) add_card(m, &dice, i);
    if (roll(&dice, 4)) use_llama(m, builds[roll(&dice, COUNT(builds))]);
    m->survey.inventory.program.of_first_family &= roll(&dice, 4) != 0;
    if (!with_masks) return m;
    add_wishes(m, &dice);
    add_mask(m, &dice, "CUDA_VISIBLE_DEVICES");
    add_mask(m, &dice, "HIP_VISIBLE_DEVICES");
    add_mask(m, &dice, "ROCR_VISIBLE_DEVICES");
    add_mask(m, &dice, "GGML_VK_VISIBLE_DEVICES");
    return m;
}

static void for_each_seed(void (*property)(struct arena *, uint64_t))
{
    for (uint64_t seed = 1; seed <= MACHINES; seed++) {
        struct arena arena = {0};
        property(&arena, seed);
        gv_arena_free(&arena);
    }
}

static void require(bool holds, uint64_t seed, const char *otherwise)
{
    if (!holds) fail_msg("seed %llu: %s", (unsigned long long)seed, otherwise);
}

/* A device that only kills a listing has no identity to compare. */
static const char *outline(const struct machine *m)
{
    text_list lines = {0};
    EACH (const struct plan_device, device, m->plan.devices)
        EACH (const struct plan_route, route, device->routes)
            if (device->pci)
                APPEND(m->arena, lines,
                       gv_format(m->arena, "%s %d %s %d %d", device->id, device->kind,
                                 route->library, route->outcome.status, route->selected));
    return gv_join(m->arena, lines, "\n");
}

#define SHUFFLE(type, list, dice)                                                                  \
    for (size_t left = (list).count; left > 1; left--) {                                           \
        size_t pick = roll(dice, left);                                                            \
        type last = (list).at[left - 1];                                                           \
        (list).at[left - 1] = (list).at[pick];                                                     \
        (list).at[pick] = last;                                                                    \
    }

static void order_is_irrelevant(struct arena *arena, uint64_t seed)
{
    struct machine *m = random_machine(arena, seed, false);
    uint64_t dice = ~seed;
    vet(m);
    const char *before = outline(m);
    EACH (struct pretend_driver *, driver, m->drivers) SHUFFLE(struct gpu *, (*driver)->gpus, &dice)
    SHUFFLE(struct pretend_driver *, m->drivers, &dice)
    SHUFFLE(struct driver, m->survey.inventory.drivers, &dice)
    vet(m);
    require(gv_same(outline(m), before), seed, "the plan changed with the order");
}

static bool is_bad(const struct gpu *gpu)
{
    return gpu->failure.status || gpu->kills_listing || gpu->kills_rocr ||
           gpu->driver->listing.status;
}

static bool is_selected(const struct machine *m, const struct gpu *gpu)
{
    EACH (const struct plan_device, device, m->plan.devices)
        EACH (const struct plan_route, route, device->routes)
            if (route->selected && gv_same(device->pci, gpu->seen.pci) &&
                gv_same(route->library, gpu->driver->id))
                return true;
    return false;
}

static void one_good_route_a_device(struct arena *arena, uint64_t seed)
{
    struct machine *m = random_machine(arena, seed, true);
    bool used[MOST_CARDS + 1] = {false};
    vet(m);
    EACH (struct pretend_driver *, driver, m->drivers) {
        EACH (struct gpu *, gpu, (*driver)->gpus) {
            if (!is_selected(m, *gpu)) continue;
            require(!is_bad(*gpu), seed, "a failed route was chosen");
            require(!used[(*gpu)->hardware], seed, "a device was chosen twice");
            used[(*gpu)->hardware] = true;
        }
    }
}

static bool holds(gpu_list gpus, const struct gpu *wanted)
{
    EACH (struct gpu *, gpu, gpus)
        if (*gpu == wanted) return true;
    return false;
}

/* What the user's masks let through, had the Vulkan drivers that kill a process not been there. */
static gpu_list user_sees(const struct machine *m)
{
    struct setup setup = {0};
    text_list sound = {0};
    EACH (struct pretend_driver *, driver, m->drivers)
        if (!(*driver)->listing.status) APPEND(m->arena, sound, (*driver)->id);
    gv_set(m->arena, &setup.edits, "VK_DRIVER_FILES", gv_join(m->arena, sound, ":"));
    return program_sees(m, &setup);
}

static void masks_only_narrow(struct arena *arena, uint64_t seed)
{
    struct machine *m = random_machine(arena, seed, true);
    vet(m);
    gpu_list before = user_sees(m), after = program_sees(m, &m->plan.setup);
    bool has_vulkan_mask = gv_value(m->survey.variables, "GGML_VK_VISIBLE_DEVICES");
    EACH (struct gpu *, gpu, after) {
        /* Without a mask ggml merges by UUID, which is its default and not the user's wish. */
        bool unmasked = gv_same((*gpu)->seen.api, "vulkan") && !has_vulkan_mask;
        require(unmasked || holds(before, *gpu), seed, "a mask was widened");
    }
}

static void ggml_sees_what_was_chosen_and_nothing_bad(struct arena *arena, uint64_t seed)
{
    struct machine *m = random_machine(arena, seed, true);
    if (!m->survey.inventory.program.ggml) return;
    vet(m);
    require(m->plan.rehearsed && !m->plan.unhidden.count, seed, "the plan is incomplete");
    require(program_survives(m, &m->plan.setup), seed, "the program dies");
    gpu_list seen = program_sees(m, &m->plan.setup);
    bool listed[MOST_CARDS + 1] = {false};
    EACH (struct gpu *, gpu, seen) {
        require(!is_bad(*gpu), seed, "a bad device is visible");
        if (is_selected(m, *gpu)) listed[(*gpu)->hardware] = true;
        require(is_selected(m, *gpu) || (*gpu)->seen.kind == KIND_INTEGRATED, seed,
                "a card that was not chosen is visible");
    }
    EACH (struct pretend_driver *, driver, m->drivers)
        EACH (struct gpu *, gpu, (*driver)->gpus)
            require(!is_selected(m, *gpu) || listed[(*gpu)->hardware], seed,
                    "a chosen device is not visible");
}

static void no_good_card_is_lost(struct arena *arena, uint64_t seed)
{
    struct machine *m = random_machine(arena, seed, false);
    vet(m);
    gpu_list offered = user_sees(m);
    EACH (struct gpu *, gpu, offered) {
        if (is_bad(*gpu)) continue;
        const struct plan_device *device =
            device_called(m, gv_format(arena, "pci-%s", (*gpu)->seen.pci));
        require(device->selected ||
                    ((*gpu)->seen.kind == KIND_INTEGRATED && m->plan.devices.at->selected),
                seed, "a good device was lost");
    }
}

/* What llama.cpp would call the device at this place of its list. */
static const char *label_at(struct arena *arena, gpu_list seen, size_t place)
{
    const char *api = seen.at[place]->seen.api;
    int earlier = 0;
    for (size_t i = 0; i < place; i++) earlier += gv_same(seen.at[i]->seen.api, api);
    return gv_format(arena, "%s%d", gv_api(api)->label, earlier);
}

static void a_name_keeps_its_meaning(struct arena *arena, uint64_t seed)
{
    struct machine *m = random_machine(arena, seed, true);
    uint64_t dice = ~seed;
    gpu_list before = user_sees(m);
    if (!m->survey.inventory.program.of_first_family || !before.count) return;
    size_t place = roll(&dice, before.count);
    if (is_bad(before.at[place])) return;
    m->request.apis.count = 0;
    set_command(m, gv_format(arena, "llama-cli -dev %s", label_at(arena, before, place)));
    vet(m);
    require(program_survives(m, &m->plan.setup), seed, "the program dies");
    gpu_list after = program_sees(m, &m->plan.setup);
    bool found = false;
    for (size_t i = 0; i < after.count; i++)
        found |= gv_same(label_at(arena, after, i), m->plan.command.at[2]) &&
                 after.at[i]->hardware == before.at[place]->hardware && !is_bad(after.at[i]);
    require(found, seed, "the name now means another device");
}

#define PROPERTY(name)                                                                             \
    static void name##_on_every_machine(void **state)                                              \
    {                                                                                              \
        (void)state;                                                                               \
        for_each_seed(name);                                                                       \
    }
PROPERTY(order_is_irrelevant)
PROPERTY(one_good_route_a_device)
PROPERTY(masks_only_narrow)
PROPERTY(ggml_sees_what_was_chosen_and_nothing_bad)
PROPERTY(no_good_card_is_lost)
PROPERTY(a_name_keeps_its_meaning)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_is_irrelevant_on_every_machine),
        cmocka_unit_test(one_good_route_a_device_on_every_machine),
        cmocka_unit_test(masks_only_narrow_on_every_machine),
        cmocka_unit_test(ggml_sees_what_was_chosen_and_nothing_bad_on_every_machine),
        cmocka_unit_test(no_good_card_is_lost_on_every_machine),
        cmocka_unit_test(a_name_keeps_its_meaning_on_every_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
