/* odd_ggml.c - a ggml backend of any name, for any version of ggml. It copies the tables of that
 * build's CPU backend and replaces a few entries, so it needs to know little of their layout.
 *
 * Build it against the ggml under test, with -lggml-base -lggml-cpu. -DENTRY=ggml_backend_odd_reg
 * gives it the entry point of a linked backend. A copy named NAME.so reads NAME.so.conf: one line
 * for the backend, then one for each device, of comma-separated settings.
 *
 * Backend:
 *   log=FILE     append "PID EXE odd NAME" when a device first computes in a process
 *   api=N        the backend API version that it claims (default: the build's)
 *   count=N      how many devices it claims to have
 *   score=N      what ggml_backend_score gives (default 1)
 * Device:
 *   name=TEXT  type=gpu|accel  id=TEXT (backend API 2 and later)  label=TEXT (default Odd0...)
 *   wrong=WORD   results are wrong for the operation of this name (ROPE), or for a multiply whose
 *                weights are of this type (q6_K)
 *   wide=WORD    the same, but only where the result has several columns
 *   fails=WORD   computing the same gives the right result, and an error
 *   idle=WORD    the same results are never written
 *   lacks=WORD   says that it does not support the same, or "all", and aborts if given it anyway
 *   abort=TEXT   logs this and aborts at a multiply, as the CUDA backend does on any error
 *   refuse=TEXT  the same, when it is asked for its properties
 *   copy=lost    a copy from another device reports success and does nothing
 *   host=ok|lossy   offers pinned buffers; if lossy, queued reads deliver nothing
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef ENTRY
#define ENTRY ggml_backend_init
#endif

void ggml_log_internal(enum ggml_log_level level, const char *format, ...);

/* Places in ggml's tables, counted in pointers. */
enum { NAME, DESCRIPTION, MEMORY, TYPE, PROPS, OPEN, BUFFERS, HOST_BUFFERS, SUPPORTS_OP = 9 };
enum { READ_ASYNC = 4, COPY_BEFORE_COMPUTE = 6, MAX_SLOTS = 32 };

/* `text` is ",key=value,key=value,", and `values` is the same with NULs for the commas. */
struct settings {
    char text[4096], values[4096];
};

static struct device {
    void *table[MAX_SLOTS];
    char label[16];
    struct settings settings;
    bool logged;
} devices[8];

static struct registry {
    int version;
    void *name, *count, *device, *unused[4];
} registry;

static struct settings backend_settings;
static size_t device_count;
static ggml_backend_dev_t cpu;
static enum ggml_status (*cpu_compute)(ggml_backend_t, struct ggml_cgraph *);

static const char *setting(const struct settings *settings, const char *key)
{
    char pattern[32];
    snprintf(pattern, sizeof pattern, ",%s=", key);
    const char *at = strstr(settings->text, pattern);
    return at ? settings->values + (at - settings->text) + strlen(pattern) : NULL;
}

static bool has(const struct device *device, const char *key, const char *value)
{
    char pattern[96];
    snprintf(pattern, sizeof pattern, ",%s=%s,", key, value);
    return strstr(device->settings.text, pattern) != NULL;
}

static bool afflicts(const struct device *device, const char *key, const struct ggml_tensor *node)
{
    bool multiply = node->op == GGML_OP_MUL_MAT;
    return has(device, key, "all") || has(device, key, ggml_op_name(node->op)) ||
           (multiply && has(device, key, ggml_type_name(node->src[0]->type)));
}

static void read_settings(void)
{
    Dl_info self;
    char path[4096], line[4000];
    if (*backend_settings.text) return;
    GGML_ASSERT(dladdr(devices, &self));
    snprintf(path, sizeof path, "%s.conf", self.dli_fname);
    FILE *file = fopen(path, "r");
    GGML_ASSERT(file);
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        GGML_ASSERT(device_count < sizeof devices / sizeof *devices);
        struct settings *to =
            *backend_settings.text ? &devices[device_count++].settings : &backend_settings;
        snprintf(to->text, sizeof to->text, ",%s,", line);
        for (size_t i = 0; to->text[i]; i++)
            if (to->text[i] != ',') to->values[i] = to->text[i];
    }
    fclose(file);
}

static void abort_if_set(const struct device *device, const char *key)
{
    const char *message = setting(&device->settings, key);
    if (!message) return;
    ggml_log_internal(GGML_LOG_LEVEL_ERROR, "Odd error: %s\n", message);
    GGML_ABORT("Odd error");
}

static size_t slot_of(void *const *table, const void *pointer)
{
    size_t slot = 0;
    while (table[slot] != pointer) {
        slot++;
        GGML_ASSERT(slot < MAX_SLOTS);
    }
    return slot;
}

/* ---- Streams ---- */

static const char *description(struct device *device)
{
    const char *name = setting(&device->settings, "name");
    return name ? name : device->label;
}

static void log_first_use(struct device *device)
{
    const char *path = device->logged ? NULL : setting(&backend_settings, "log");
    FILE *file = path ? fopen(path, "a") : NULL;
    device->logged = true;
    if (!file) return;
    fprintf(file, "%d %s odd %s\n", getpid(), program_invocation_short_name, description(device));
    fclose(file);
}

static enum ggml_status compute(ggml_backend_t stream, struct ggml_cgraph *graph)
{
    struct device *device = (struct device *)ggml_backend_get_device(stream);
    log_first_use(device);
    for (int i = 0; i < ggml_graph_n_nodes(graph); i++) {
        const struct ggml_tensor *node = ggml_graph_node(graph, i);
        GGML_ASSERT(!afflicts(device, "lacks", node));
        if (node->op == GGML_OP_MUL_MAT) abort_if_set(device, "abort");
        if (afflicts(device, "idle", node)) return GGML_STATUS_SUCCESS;
    }
    enum ggml_status status = cpu_compute(stream, graph);
    for (int i = 0; i < ggml_graph_n_nodes(graph); i++) {
        struct ggml_tensor *node = ggml_graph_node(graph, i);
        if (afflicts(device, "fails", node)) status = GGML_STATUS_FAILED;
        bool wide = node->ne[1] > 1 && afflicts(device, "wide", node);
        if (!wide && !afflicts(device, "wrong", node)) continue;
        for (int64_t k = 0; k < ggml_nelements(node); k += 2) ((float *)node->data)[k] *= 0.8F;
    }
    return status;
}

static bool pretend(void)
{
    return true;
}

static ggml_backend_t open_stream(struct device *device)
{
    ggml_backend_t stream = ggml_backend_dev_init(cpu, NULL);
    ggml_backend_cpu_set_n_threads(stream, 1);
    void **table = (void **)stream;
    size_t slot = slot_of(table, cpu);
    table[slot] = device;
    /* Computing a graph is the last thing that the CPU's table offers. */
    do slot--;
    while (!table[slot]);
    cpu_compute = table[slot];
    table[slot] = compute;
    if (has(device, "copy", "lost")) table[slot - COPY_BEFORE_COMPUTE] = pretend;
    if (has(device, "host", "lossy")) table[READ_ASYNC] = pretend;
    return stream;
}

/* ---- Devices and registration ---- */

static const char *label(struct device *device)
{
    const char *given = setting(&device->settings, "label");
    return given ? given : device->label;
}

static void memory(struct device *device, size_t *available, size_t *total)
{
    (void)device;
    *available = *total = (size_t)1 << 32;
}

static enum ggml_backend_dev_type type(struct device *device)
{
    return has(device, "type", "accel") ? GGML_BACKEND_DEVICE_TYPE_ACCEL
                                        : GGML_BACKEND_DEVICE_TYPE_GPU;
}

static void props(struct device *device, struct ggml_backend_dev_props *out)
{
    *out = (struct ggml_backend_dev_props){
        .name = label(device), .description = description(device), .type = type(device)};
    /* The id follows the type, in builds that have one. */
    const char *id = setting(&device->settings, "id");
    if (GGML_BACKEND_DEVICE_TYPE_ACCEL > 2) memcpy((char *)&out->type + sizeof id, &id, sizeof id);
    abort_if_set(device, "refuse");
    memory(device, &out->memory_free, &out->memory_total);
}

static bool supports(struct device *device, const struct ggml_tensor *node)
{
    return !afflicts(device, "lacks", node) && ggml_backend_dev_supports_op(cpu, node);
}

static const char *registry_name(void)
{
    return "Odd";
}

static size_t registry_count(void)
{
    const char *count = setting(&backend_settings, "count");
    return count ? strtoul(count, NULL, 10) : device_count;
}

static struct device *registry_device(struct registry *self, size_t index)
{
    (void)self;
    return &devices[index];
}

static void set_up(struct device *device)
{
    size_t owner = slot_of((void **)cpu, ggml_backend_cpu_reg());
    void **table = memcpy(device->table, cpu, (owner + 2) * sizeof(void *));
    table[owner] = &registry;
    table[NAME] = label;
    table[DESCRIPTION] = description;
    table[MEMORY] = memory;
    table[TYPE] = type;
    table[PROPS] = props;
    table[OPEN] = open_stream;
    table[SUPPORTS_OP] = supports;
    if (strstr(device->settings.text, ",host=")) table[HOST_BUFFERS] = table[BUFFERS];
    snprintf(device->label, sizeof device->label, "Odd%d", (int)(device - devices));
}

int ggml_backend_score(void)
{
    read_settings();
    const char *score = setting(&backend_settings, "score");
    return score ? (int)strtol(score, NULL, 10) : 1;
}

void *ENTRY(void)
{
    read_settings();
    ggml_backend_reg_t cpu_registry = ggml_backend_cpu_reg();
    const char *version = setting(&backend_settings, "api");
    registry = (struct registry){.version = version ? (int)strtol(version, NULL, 10)
                                                    : *(int *)cpu_registry,
                                 .name = registry_name,
                                 .count = registry_count,
                                 .device = registry_device};
    cpu = ggml_backend_reg_dev_get(cpu_registry, 0);
    for (size_t i = 0; i < device_count; i++) set_up(&devices[i]);
    return &registry;
}
