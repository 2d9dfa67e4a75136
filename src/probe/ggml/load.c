#include "probe/ggml/load.h"

#include "os/probe.h"
#include "probe/ggml/guard.h"

typedef ggml_reg *(*entry_point)(void);

static void *open_own(struct probe *probe, const char *path, const char *what)
{
    const char *problem = "it was not found";
    void *library = path ? gv_library_open(probe->arena, path, &problem) : NULL;
    if (!library) gv_fail(probe, STATUS_UNTESTED, "%s does not load: %s", what, problem);
    return library;
}

#define BIND(result, name, ...)                                                                    \
    ggml->name = (result(*)(__VA_ARGS__))find(library, "ggml_" #name, &missing);

static any_function find(void *library, const char *name, const char **missing)
{
    any_function function = gv_library_function(library, name);
    if (!function && !*missing) *missing = name;
    return function;
}

struct ggml *gv_ggml_open(struct probe *probe)
{
    gv_enter(probe, STAGE_LOAD, NULL);
    void *library = open_own(probe, probe->inventory->program.ggml_base, "libggml-base");
    struct ggml *ggml = NEW(probe->arena, struct ggml);
    if (!library || !ggml) return NULL;
    ggml->base = library;

    const char *missing = NULL;
    GGML_OPTIONAL_FUNCTIONS(BIND)
    GGML_PRECISION_FUNCTIONS(BIND)
    if (ggml->version) probe->ggml_version = gv_copy(probe->arena, ggml->version());
    missing = NULL;
    GGML_NEEDED_FUNCTIONS(BIND)
    GGML_VARYING_FUNCTIONS(BIND)
    if (missing) {
        gv_fail(probe, STATUS_UNTESTED, "this ggml has no %s", missing);
        return NULL;
    }
    gv_ggml_listen(ggml);
    return ggml;
}

/* 1 for a backend that does not rate itself. */
static int score_of(void *library)
{
    int (*score)(void) = (int (*)(void))gv_library_function(library, "ggml_backend_score");
    return score ? score() : 1;
}

/* A plugin has one entry point whatever its name. A linked backend's is named after it. */
static entry_point entry_of(struct arena *arena, void *library, const char *api)
{
    const char *stem = gv_text_or(gv_api(api)->ggml_stem, api);
    any_function entry = gv_library_function(library, "ggml_backend_init");
    if (!entry) entry = gv_library_function(library, gv_format(arena, "ggml_backend_%s_reg", stem));
    return (entry_point)entry;
}

static ggml_reg *start_alone(struct probe *probe, const struct driver *driver)
{
    /* The program starts with its linked backends or not at all, so their failure to load here says
     * more about how gpuvet loads them. */
    enum status unloadable = driver->form == FORM_LINKED ? STATUS_UNTESTED : STATUS_ERROR;
    const char *problem = NULL;
    void *library = gv_library_open(probe->arena, driver->library, &problem);
    if (!library) {
        gv_fail(probe, unloadable, "%s", gv_text_or(problem, "it does not load"));
        return NULL;
    }
    int score = score_of(library);
    if (gv_library_function(library, "ggml_backend_score")) probe->score = score;
    if (!score) {
        gv_fail(probe, STATUS_UNSUPPORTED, "this build of the backend is for other hardware");
        return NULL;
    }
    entry_point entry = entry_of(probe->arena, library, driver->api);
    if (!entry) {
        gv_fail(probe, unloadable, "it has no ggml_backend_init");
        return NULL;
    }
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    ggml_reg *reg = entry();
    /* This is also how ggml-vulkan says that the loader has no driver for it. */
    enum status unstarted = gv_same(driver->api, "vulkan") ? STATUS_NO_DEVICES : STATUS_ERROR;
    if (!reg) gv_ggml_fail(probe, unstarted, "the backend did not start");
    return reg;
}

static bool open_registry(struct probe *probe, struct ggml *ggml)
{
    void *library = open_own(probe, probe->inventory->program.ggml, "libggml");
    if (!library) return false;
    const char *missing = NULL;
    GGML_REGISTRY_FUNCTIONS(BIND)
    return !missing || gv_fail(probe, STATUS_UNTESTED, "this ggml has no %s", missing);
}

/* The name of a backend's library, from the name under which it registers. */
static const char *api_of(struct arena *arena, const char *name)
{
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        if (name && gv_same(name, api->label)) return api->name;
    return gv_lower(arena, gv_text_or(name, "unknown"));
}

static void claim(backend_list backends, const ggml_reg *reg, const struct driver *driver)
{
    EACH (struct backend, backend, backends) {
        if (backend->reg == reg && !backend->id)
            *backend = (struct backend){backend->reg, driver->api, driver->id};
    }
}

/* Finds a linked backend's registration by name, or else by asking the backend again. */
static ggml_reg *reg_of_linked(struct arena *arena, backend_list backends,
                               const struct driver *driver)
{
    EACH (const struct backend, backend, backends)
        if (gv_same(backend->api, driver->api)) return backend->reg;
    /* Under GGML_DISABLE_VULKAN, asking would start what the program leaves alone. */
    if (gv_same(driver->api, "vulkan")) return NULL;
    const char *problem = NULL;
    void *library = gv_library_open(arena, driver->library, &problem);
    entry_point entry = library ? entry_of(arena, library, driver->api) : NULL;
    return entry ? entry() : NULL;
}

/* Adds what has been registered since the last call. The registry only grows. */
static void catch_up(struct arena *arena, const struct ggml *ggml, backend_list *backends)
{
    for (size_t i = backends->count; i < ggml->backend_reg_count(); i++) {
        ggml_reg *reg = ggml->backend_reg_get(i);
        const char *api = api_of(arena, ggml->backend_reg_name(reg));
        APPEND(arena, *backends, (struct backend){.reg = reg, .api = api});
    }
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80) text++;
    return !*text;
}

/* On Windows ggml reads this path in the ANSI code page, though its own search has no such trouble.
 * A library that is already loaded is found by its name alone. */
static ggml_reg *load_plugin(struct arena *arena, const struct ggml *ggml, const char *path)
{
    const char *problem = NULL;
    ggml_reg *reg = ggml->backend_load(path);
    if (reg || is_ascii(path) || !gv_library_open(arena, path, &problem)) return reg;
    return ggml->backend_load(gv_base_name(path));
}

static backend_list start_together(struct probe *probe, struct ggml *ggml)
{
    backend_list backends = {0};
    if (!open_registry(probe, ggml)) return backends;
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    catch_up(probe->arena, ggml, &backends);
    EACH (const struct driver, driver, probe->inventory->drivers) {
        if (driver->form == FORM_LINKED)
            claim(backends, reg_of_linked(probe->arena, backends, driver), driver);
    }
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        if (!driver || (driver->form != FORM_PLUGIN && driver->form != FORM_EXTRA)) continue;
        gv_enter(probe, STAGE_LOAD, NULL);
        ggml_reg *reg = load_plugin(probe->arena, ggml, driver->library);
        catch_up(probe->arena, ggml, &backends);
        claim(backends, reg, driver);
    }
    return backends;
}

/* For a program that has the registry in its own code. It passes over what does not load. */
static backend_list start_without_registry(struct probe *probe)
{
    backend_list backends = {0};
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        if (!driver || !gv_is_backend(driver) || gv_is_host_api(driver->api)) continue;
        gv_enter(probe, STAGE_LOAD, NULL);
        const char *problem = NULL;
        void *library = gv_library_open(probe->arena, driver->library, &problem);
        entry_point entry = library ? entry_of(probe->arena, library, driver->api) : NULL;
        gv_enter(probe, STAGE_ENUMERATE, NULL);
        ggml_reg *reg = entry ? entry() : NULL;
        if (reg) APPEND(probe->arena, backends, (struct backend){reg, driver->api, driver->id});
    }
    return backends;
}

backend_list gv_ggml_start(struct probe *probe, struct ggml *ggml)
{
    const struct program *program = &probe->inventory->program;
    if (probe->order->together)
        return program->bundle && !program->ggml ? start_without_registry(probe)
                                                 : start_together(probe, ggml);
    backend_list backends = {0};
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        if (!driver || !gv_is_backend(driver)) continue;
        ggml_reg *reg = start_alone(probe, driver);
        if (reg) APPEND(probe->arena, backends, (struct backend){reg, driver->api, driver->id});
        break;
    }
    return backends;
}

ggml_device *gv_ggml_cpu(struct probe *probe, const struct ggml *ggml)
{
    entry_point best = NULL;
    int best_score = 0;
    EACH (const struct driver, driver, probe->inventory->drivers) {
        if (!gv_is_backend(driver) || !gv_same(driver->api, "cpu")) continue;
        const char *problem = NULL;
        void *library = gv_library_open(probe->arena, driver->library, &problem);
        int score = library ? score_of(library) : 0;
        entry_point entry = score > best_score ? entry_of(probe->arena, library, "cpu") : NULL;
        if (!entry) continue;
        best = entry;
        best_score = score;
    }
    ggml_reg *reg = best ? best() : NULL;
    return reg && ggml->backend_reg_dev_count(reg) ? ggml->backend_reg_dev_get(reg, 0) : NULL;
}
