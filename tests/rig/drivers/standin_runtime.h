/* What the stand-ins for CUDA, HIP, Level Zero and OpenCL share. They compute on the CPU, and fail
 * on request. Never install one.
 *
 * fault.h has the form of their settings. fault=STEP:ACTION is another way to write STEP=ACTION.
 *
 * Driver line
 *   version=N         as the API gives it
 *   log=FILE          appends "PID gpuvet STEP DEVICE-NAME" at kernel, blas, peer, hiprtc and nvml
 *   most=N            with more devices than this visible, the runtime crashes as it starts
 *   clash=NAME        so it does if a library with this file name is loaded already
 *   rtc_log=TEXT      HIP: compiling fails with these words
 *   load= init= exit= an ACTION
 * Device line
 *   name= pci= mem=MIB integrated=1 arch=gfx1036|90
 *   uuid=TEXT         16 bytes, padded with zeros
 *   mig=1  mode=N     CUDA: a MIG slice of the card at its address; its compute mode
 *   busy=PERCENT      CUDA: the load that other programs put on it
 *   npu=1  tiles=N    Level Zero: an NPU; a card's tiles, of which only the last has its faults
 *   context= compile= kernel= blas= pin= upload= download= peer= copy=   an ACTION. upload and
 *                     download are the copies from and to pinned memory, peer is a direct copy to
 *                     this device, and copy is any other
 *   unless=VARIABLE   the device has no faults while this variable is set
 *
 * ACTION is one of actions.h, an error code to return, or for steps that move data: noop (reports
 * success and does nothing), wrong (5% off), close (0.1% off) or nan (one value). */
#ifndef STANDIN_RUNTIME_H
#define STANDIN_RUNTIME_H

#define _GNU_SOURCE
#include "fault.h"

#include <math.h>

enum { MOST_DEVICES = 128, MOST_LINE = 1024, SIDE = 64, SOME_ERROR = 999 };

struct device {
    char line[MOST_LINE]; /* with a comma at each end */
    bool can_reach_peers;
};

struct runtime {
    struct device driver, all[MOST_DEVICES], *visible[MOST_DEVICES], *current;
    int count, visible_count;
    const void *pinned; /* the latest such allocation */
};

#ifndef _WIN32
/* The state of a runtime that is loaded already, for the libraries that build on it. */
static inline struct runtime *runtime_of(const char *soname)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_NOLOAD);
    struct runtime *found = library ? dlsym(library, "standin") : NULL;
    if (!found) abort();
    return found;
}
#endif

struct value {
    char text[MOST_LINE];
};

static inline struct value setting(const struct device *device, const char *key)
{
    struct value value = {""};
    char marker[64];
    snprintf(marker, sizeof marker, ",%s=", key);
    const char *found = strstr(device->line, marker);
    if (found) found += strlen(marker);
    if (found) memcpy(value.text, found, strcspn(found, ","));
    return value;
}

static inline long number(const struct device *device, const char *key)
{
    return strtol(setting(device, key).text, NULL, 0);
}

static inline bool has(const struct device *device, const char *key)
{
    return *setting(device, key).text;
}

static inline bool is(const struct device *device, const char *key, const char *value)
{
    return strcmp(setting(device, key).text, value) == 0;
}

/* Copies a setting to a field of `room` bytes, as strncpy would. */
static inline int give(const struct device *device, const char *key, void *field, size_t room)
{
    memcpy(field, setting(device, key).text, room < MOST_LINE ? room : MOST_LINE);
    return 0;
}

static inline bool is_cured(const struct device *device)
{
    struct value variable = setting(device, "unless");
    return *variable.text && getenv(variable.text);
}

/* Carries out the action for a step, and gives the code to return. */
static inline int step(const struct device *device, const char *name)
{
    struct value word = setting(device, name);
    if (is_cured(device)) return 0;
    return fails(find_action(word.text)) ? SOME_ERROR : (int)number(device, name);
}

static inline void note(const struct runtime *runtime, const struct device *device,
                        const char *name)
{
    FILE *log = fopen(setting(&runtime->driver, "log").text, "a");
    if (!log) return;
    fprintf(log, "%d gpuvet %s %s\n", (int)getpid(), name, setting(device, "name").text);
    fclose(log);
}

/* A step that delivers values. */
static inline int deliver(const struct device *device, const char *name, float *to,
                          const float *from, size_t size)
{
    if (is_cured(device)) name = "nothing";
    int result = step(device, name);
    if (result || is(device, name, "noop")) return result;
    float factor = is(device, name, "wrong") ? 1.05F : is(device, name, "close") ? 1.001F : 1;
    for (size_t i = 0; i < size / sizeof *to; i++) to[i] = from[i] * factor;
    if (is(device, name, "nan")) to[size / sizeof *to - 1] = NAN;
    return 0;
}

static inline int transfer(const struct runtime *runtime, const struct device *device, void *to,
                           const void *from, size_t size)
{
    const char *name = from == runtime->pinned ? "upload"
                       : to == runtime->pinned ? "download"
                                               : "copy";
    return deliver(device, name, to, from, size);
}

/* As on a machine whose IOMMU is to blame, only direct copies meet the fault. */
static inline int transfer_to_peer(const struct runtime *runtime, const struct device *source,
                                   const struct device *sink, void *to, const void *from,
                                   size_t size)
{
    note(runtime, sink, "peer");
    return deliver(sink, source->can_reach_peers ? "peer" : "copy", to, from, size);
}

static inline int allocate(void **memory, size_t size, int failure)
{
    *memory = calloc(1, size);
    return *memory ? 0 : failure;
}

static inline int allocate_pinned(struct runtime *runtime, void **memory, size_t size)
{
    int result = step(runtime->current, "pin");
    if (!result && !(result = allocate(memory, size, 2))) runtime->pinned = *memory;
    return result;
}

/* The first `threads` values of the product of a, transposed, and b. */
static inline int deliver_product(const struct device *device, const char *name, const float *a,
                                  const float *b, float *product, unsigned side, unsigned threads)
{
    float values[SIDE * SIDE] = {0};
    if (threads > SIDE * SIDE) abort();
    for (unsigned id = 0; id < threads; id++)
        for (unsigned k = 0; k < side; k++)
            values[id] += a[id % side * side + k] * b[id / side * side + k];
    return deliver(device, name, product, values, threads * sizeof *values);
}

static inline int multiply(const struct runtime *runtime, const struct device *device,
                           const char *name, const float *a, const float *b, float *product,
                           unsigned threads)
{
    note(runtime, device, name);
    return deliver_product(device, name, a, b, product, SIDE, threads);
}

static inline int run_kernel(const struct runtime *runtime, void **arguments, unsigned threads)
{
    return multiply(runtime, runtime->current, "kernel", *(float **)arguments[0],
                    *(float **)arguments[1], *(float **)arguments[2], threads);
}

/* Keeps the visible devices that a mask names, by index or by `named`. A bad entry ends the list.
 */
static inline void apply_mask(struct runtime *runtime, const char *mask,
                              bool (*named)(const struct device *, const char *))
{
    struct device *kept[MOST_DEVICES], *found = NULL;
    int count = 0;
    if (!mask) return;
    for (char entry[128]; count < MOST_DEVICES && sscanf(mask, "%127[^,]", entry) == 1;
         found = NULL) {
        for (int i = 0; i < runtime->visible_count; i++) {
            char index[16];
            snprintf(index, sizeof index, "%d", i);
            if (!strcmp(entry, index) || (named && named(runtime->visible[i], entry)))
                found = runtime->visible[i];
        }
        if (!found) break;
        kept[count++] = found;
        mask += strlen(entry);
        mask += *mask == ',';
    }
    memcpy(runtime->visible, kept, (size_t)count * sizeof(struct device *));
    runtime->visible_count = count;
}

/* Once the masks are applied. */
static inline int start(const struct runtime *runtime, int no_device)
{
    long most = number(&runtime->driver, "most");
    if (most && runtime->visible_count > most) abort();
    struct value rival = setting(&runtime->driver, "clash");
    abort_beside(rival.text);
    int result = step(&runtime->driver, "init");
    return result ? result : runtime->visible_count ? 0 : no_device;
}

/* ---- settings ---- */

static struct runtime *being_read;

static inline void *add_device(const char *library)
{
    if (being_read->count == MOST_DEVICES) give_up("too many devices", library);
    struct device *device = &being_read->all[being_read->count++];
    return being_read->visible[being_read->visible_count++] = device;
}

static inline bool add_setting(void *device, const char *key, char *value)
{
    char *line = device ? ((struct device *)device)->line : being_read->driver.line;
    if (SAME(key, "fault")) {
        key = next_field(&value, ':');
        if (!value) return SAME(key, "none");
    }
    size_t used = *line ? strlen(line) - 1 : 0;
    return (size_t)snprintf(line + used, MOST_LINE - used, ",%s=%s,", key, value) <
           MOST_LINE - used;
}

static inline void read_runtime(struct runtime *runtime)
{
    struct path self = own_path();
    being_read = runtime;
    read_settings(self.text, add_device, add_setting);
}

#ifdef IS_RUNTIME
struct runtime standin;

__attribute__((constructor)) static void on_load(void)
{
    read_runtime(&standin);
    step(&standin.driver, "load");
}

__attribute__((destructor)) static void on_unload(void)
{
    step(&standin.driver, "exit");
}
#endif

#endif
