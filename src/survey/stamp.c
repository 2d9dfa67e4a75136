#include "survey/stamp.h"

#include "os/file.h"
#include "os/host.h"
#include "os/system.h"
#include "program/family.h"
#include "survey/variables.h"

#include <string.h>

enum { FIRST_ROOM = 256 };

static uint64_t hash_texts(uint64_t hash, text_list texts)
{
    EACH (const char *, text, texts) hash = gv_hash(hash, *text);
    return gv_hash_number(hash, texts.count);
}

/* ---- Files ---- */

static struct stamped_file *slot_of(const struct stamper *stamper, uint64_t name)
{
    size_t at = (size_t)(name >> 32) % stamper->room;
    while (stamper->files[at].name && stamper->files[at].name != name)
        at = (at + 1) % stamper->room;
    return &stamper->files[at];
}

static bool make_room(struct stamper *stamper)
{
    if (2 * stamper->count < stamper->room) return true;
    struct stamper larger = *stamper;
    larger.room = stamper->room ? 2 * stamper->room : FIRST_ROOM;
    larger.files = gv_alloc(stamper->surveyor->arena, larger.room, sizeof *larger.files);
    if (!larger.files) return false;
    for (size_t i = 0; i < stamper->room; i++)
        if (stamper->files[i].name) *slot_of(&larger, stamper->files[i].name) = stamper->files[i];
    *stamper = larger;
    return true;
}

static uint64_t stamp_file(struct stamper *stamper, const char *path)
{
    if (!make_room(stamper)) return 0;
    uint64_t name = gv_hash(0, path) | 1;
    struct stamped_file *file = slot_of(stamper, name);
    if (file->name) return file->stamp;
    struct file_facts facts = gv_quick_file_facts(path);
    /* A device's time changes with its use. */
    uint64_t time = facts.is_regular || facts.is_folder ? facts.modified_ns : 0;
    stamper->count++;
    file->name = name;
    uint64_t hash = gv_hash_number(name + facts.exists, facts.rights);
    file->stamp = gv_hash_number(gv_hash_number(hash, facts.size), time);
    return file->stamp;
}

uint64_t gv_stamp_files(struct stamper *stamper, uint64_t hash, text_list paths)
{
    EACH (const char *, path, paths) hash = gv_hash_number(hash, stamp_file(stamper, *path));
    return hash;
}

void gv_forget_stamps(struct stamper *stamper)
{
    if (stamper->files) memset(stamper->files, 0, stamper->room * sizeof *stamper->files);
    stamper->count = 0;
}

/* ---- Keys ---- */

static uint64_t hash_adapter(uint64_t hash, const struct adapter *adapter)
{
    const char *texts[] = {adapter->pci,
                           adapter->name,
                           adapter->kfd_node,
                           adapter->kernel_driver,
                           adapter->kernel_driver_version,
                           adapter->architecture};
    hash = hash_texts(hash, (text_list){texts, COUNT(texts), 0});
    hash = gv_hash_number(hash, (uint64_t)adapter->vendor << 32 | adapter->product);
    hash = gv_hash_number(gv_hash_number(hash, adapter->vram_bytes), adapter->gtt_bytes);
    return hash_texts(hash, adapter->denied_nodes);
}

void gv_start_stamping(struct stamper *stamper, const struct surveyor *surveyor)
{
    struct arena *arena = surveyor->arena;
    const struct inventory *inventory = &surveyor->survey->inventory;
    const struct program *program = &inventory->program;
    *stamper = (struct stamper){.surveyor = surveyor};

    const char *texts[] = {GPUVET_VERSION, gv_host_credentials(arena), gv_host_limits(arena),
                           program->ggml, program->ggml_base};
    uint64_t hash = hash_texts(0, (text_list){texts, COUNT(texts), 0});
    hash = gv_hash_number(hash, stamp_file(stamper, surveyor->probe));
    hash = gv_hash_number(hash, inventory->elevated);
    hash = hash_texts(hash_texts(hash, program->search_first), program->search_last);
    EACH (const struct adapter, adapter, inventory->adapters) hash = hash_adapter(hash, adapter);
    stamper->machine = hash;
    stamper->boot = gv_hash(hash, gv_system_epoch(arena));
    EACH (const struct adapter, adapter, inventory->adapters)
        stamper->boot = hash_texts(gv_hash(stamper->boot, adapter->luid), adapter->missing_nodes);
}

/* Whether the child finds drivers as the program does, rather than loading those it is given. */
static bool discovers(const struct order *order)
{
    return order->together || gv_starts_program(order);
}

static bool reaches(const struct inventory *inventory, const struct order *order, const char *api)
{
    EACH (const char *, id, order->drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        if (driver && gv_same(driver->api, api)) return true;
    }
    return order->action == ACTION_COMMAND;
}

static uint64_t hash_order(uint64_t hash, const struct order *order)
{
    hash = gv_hash_number(hash, order->action);
    hash = gv_hash_number(hash, order->together);
    hash = gv_hash_number(gv_hash(hash, order->command), order->setup.opencl_filter);
    hash = hash_texts(hash_texts(hash, order->drivers), order->only);
    hash = hash_texts(hash, order->avoided);
    hash = gv_hash(hash_texts(hash, order->run.arguments), order->run.room);
    hash = gv_hash_number(hash, 2U * (uint64_t)order->run.batch + order->run.is_reference);
    EACH (const struct variable, edit, order->setup.edits)
        hash = gv_hash(gv_hash(hash, edit->name), edit->value);
    return hash_texts(hash, order->setup.withheld);
}

static uint64_t hash_inherited(uint64_t hash, const struct survey *survey,
                               const struct order *order)
{
    EACH (const struct variable, variable, survey->variables) {
        const char *name = variable->name;
        if (gv_variable(order->setup.edits, name) || gv_option_in_variable(name)) continue;
        if (!discovers(order) && gv_is_discovery_variable(name)) continue;
        hash = gv_hash(gv_hash(hash, name), variable->value);
    }
    return hash;
}

static uint64_t hash_values(uint64_t hash, const struct surveyor *surveyor,
                            const char *const *names)
{
    for (; *names; names++) hash = gv_hash(hash, gv_value(surveyor->environment, *names));
    return hash;
}

static const char *leading_name(struct arena *arena, const char *text, const char **rest)
{
    bool braced = *text == '{';
    text += braced;
    size_t size = gv_name_length(text);
    *rest = text + size + (braced && text[size] == '}');
    return gv_copy_bytes(arena, text, size);
}

static uint64_t hash_command(uint64_t hash, const struct surveyor *surveyor, const char *command)
{
    static const char *const names[] = {"PATH", "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", NULL};
    hash = gv_hash(hash_values(hash, surveyor, names), gv_host_current_folder(surveyor->arena));
    for (const char *at = command; at && (at = strpbrk(at, "$%")) != NULL;) {
        const char *name = leading_name(surveyor->arena, at + 1, &at);
        hash = gv_hash(hash, gv_value(surveyor->environment, name));
    }
    return hash;
}

static uint64_t hash_checker(uint64_t hash, const struct surveyor *surveyor)
{
    const struct program *program = &surveyor->survey->inventory.program;
    EACH (const struct variable, variable, surveyor->environment)
        if (gv_matches_any(variable->name, gv_family_of(program)->check_variables))
            hash += gv_hash(gv_hash(0, variable->name), variable->value);
    return hash_texts(hash, program->installed.checker);
}

uint64_t gv_order_key(const struct stamper *stamper, const struct order *order)
{
    /* Mesa's layer puts the display's device first, which renumbers the others. */
    static const char *const displays[] = {"DISPLAY", "WAYLAND_DISPLAY", NULL};
    const struct surveyor *surveyor = stamper->surveyor;
    const struct inventory *inventory = &surveyor->survey->inventory;
    const struct program *program = &inventory->program;

    /* What a model does takes long to learn, and is a matter of files alone. */
    uint64_t hash = order->action == ACTION_MODEL
                        ? hash_texts(hash_texts(stamper->machine, program->model.server),
                                     program->model.companions)
                        : stamper->boot;
    if (order->action == ACTION_MODEL) hash = hash_texts(hash, program->model.stored);
    hash = hash_inherited(hash_order(hash, order), surveyor->survey, order);
    EACH (const char *, id, order->drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        if (driver) hash = gv_hash_number(gv_hash(hash, driver->api), driver->form);
        if (driver && driver->form == FORM_FRAMEWORK) hash = hash_checker(hash, surveyor);
    }
    if (reaches(inventory, order, "vulkan")) {
        hash = hash_values(hash, surveyor, displays);
        EACH (const struct layer, layer, inventory->layers) hash = gv_hash(hash, layer->name);
    }
    if (gv_searches_parsers(order)) hash = hash_texts(hash, program->model.parsers);
    if (order->together && program->ggml_base) {
        hash = hash_texts(gv_hash(hash, program->folder), program->apis);
        hash = gv_hash_number(gv_hash(hash, program->family), program->loads_plugins);
    }
    return order->action == ACTION_COMMAND ? hash_command(hash, surveyor, order->command) : hash;
}

/* ---- What an order names ---- */

static void add_word(const struct surveyor *surveyor, text_list *files, const char *word)
{
    struct arena *arena = surveyor->arena;
    const char *rest = word + 1;
    if (*word == '$' || gv_starts(word, "~/")) {
        const char *name = *word == '$' ? leading_name(arena, rest, &rest) : "HOME";
        word =
            gv_format(arena, "%s%s", gv_text_or(gv_value(surveyor->environment, name), ""), rest);
    }
    /* A folder's time says little about a command, and the current one's changes all day. */
    if (!gv_file_facts(word).is_folder) gv_add_once(arena, files, word);
    gv_add_once(arena, files,
                gv_find_executable(arena, word, gv_value(surveyor->environment, "PATH")));
}

/* Not a shell's parser: a word too many costs only a look at a file that is not there. */
static void add_command_files(const struct surveyor *surveyor, text_list *files,
                              const char *command)
{
    static const char breaks[] = " \t\r\n;&|()<>=`\"'";
    bool is_output = false;
    for (const char *at = command; at && *at;) {
        const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
        size_t size = close ? (size_t)(close - at - 1) : strcspn(at, breaks);
        if (size && !is_output)
            add_word(surveyor, files, gv_copy_bytes(surveyor->arena, close ? at + 1 : at, size));
        if (close && !is_output) {
            at++; /* the quoted text may be a command itself */
        } else if (close || size) {
            at = close ? close + 1 : at + size;
            is_output = false;
        } else {
            is_output |= *at++ == '>';
        }
    }
}

/* Its folder changes as the interpreter compiles it. Not every system tells what that loads. */
static void add_framework_files(struct arena *arena, const struct inventory *inventory,
                                const struct driver *framework, text_list *files)
{
    EACH (const char *, file, inventory->program.installed.files) gv_add_once(arena, files, *file);
    EACH (const struct driver, driver, inventory->drivers)
        if (driver->form == FORM_NATIVE && gv_same(driver->api, framework->api))
            gv_add_once(arena, files, driver->library);
}

text_list gv_order_files(const struct surveyor *surveyor, const struct order *order)
{
    struct arena *arena = surveyor->arena;
    const struct inventory *inventory = &surveyor->survey->inventory;
    text_list files = {0};
    EACH (const char *, id, order->drivers) {
        const struct driver *driver = gv_find_driver(inventory, *id);
        if (!driver) continue;
        if (driver->form == FORM_FRAMEWORK) {
            add_framework_files(arena, inventory, driver, &files);
            continue;
        }
        gv_add_once(arena, &files, driver->library);
        gv_add_once(arena, &files, driver->manifest);
        gv_add_once(arena, &files, gv_find_loader(inventory, driver->api));
        if (!gv_is_backend(driver)) continue;
        gv_add_once(arena, &files, inventory->program.ggml_base);
        if (order->together) gv_add_once(arena, &files, inventory->program.ggml);
    }
    if (reaches(inventory, order, "vulkan")) {
        EACH (const struct layer, layer, inventory->layers) {
            gv_add_once(arena, &files, layer->manifest);
            gv_add_once(arena, &files, layer->library);
        }
    }
    if (order->action == ACTION_MODEL)
        EACH (const char *, file, inventory->program.model.files) APPEND(arena, files, *file);
    if (gv_searches_parsers(order))
        EACH (const char *, file, inventory->program.model.parsers) APPEND(arena, files, *file);
    if (order->action == ACTION_COMMAND) {
        /* Nothing tells which drivers the command loads. */
        EACH (const struct driver, driver, inventory->drivers)
            if (driver->form != FORM_FRAMEWORK) gv_add_once(arena, &files, driver->library);
        add_command_files(surveyor, &files, order->command);
    }
    return files;
}

text_list gv_search_folders(const struct surveyor *surveyor)
{
    struct arena *arena = surveyor->arena;
    const struct program *program = &surveyor->survey->inventory.program;
    const char *inherited = gv_value(surveyor->environment, gv_os_names.library_path);
    const text_list lists[] = {program->search_first,
                               gv_split_any(arena, inherited, gv_os_names.library_breaks),
                               program->search_last};
    text_list folders = {0};
    EACH (const struct driver, driver, surveyor->survey->inventory.drivers)
        if (program->bundle && gv_is_backend(driver))
            gv_add_once(arena, &folders, gv_folder_of(arena, driver->library));
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (const char *, folder, lists[i])
            gv_add_once(arena, &folders, gv_text_or(*folder, "."));
    return folders;
}
