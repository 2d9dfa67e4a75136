#include "probe/native/engine.h"

#include "probe/reference.h"

#include <string.h>

/* One device is checked at a time, so that all can share these. */
static float inputs[BUFFER_FLOATS], expected[BUFFER_FLOATS], actual[BUFFER_FLOATS];

struct bench {
    struct probe *probe;
    const struct engine *engine;
    void *device;
};

static bool put(struct bench bench, enum slot slot, const float *values, size_t count)
{
    return bench.engine->write(bench.probe, bench.device, slot, values, count * sizeof *values);
}

static bool get(struct bench bench, enum slot slot, float *values, size_t count)
{
    gv_fill_poison(values, count);
    return bench.engine->read(bench.probe, bench.device, slot, values, count * sizeof *values);
}

static bool poison(struct bench bench, enum slot slot, size_t count)
{
    gv_fill_poison(actual, count);
    return put(bench, slot, actual, count);
}

static bool multiplies(struct bench bench, const char *check,
                       bool (*launch)(struct probe *, void *))
{
    const float *a = inputs, *b = inputs + MATRIX_FLOATS;
    gv_enter(bench.probe, STAGE_COMPUTE, check);
    gv_fill_random(bench.probe, inputs, (size_t)2 * MATRIX_FLOATS);
    gv_multiply(a, b, expected, MATRIX_SIDE, MATRIX_SIDE, MATRIX_SIDE);
    return put(bench, SLOT_A, a, MATRIX_FLOATS) && put(bench, SLOT_B, b, MATRIX_FLOATS) &&
           poison(bench, SLOT_PRODUCT, MATRIX_FLOATS) && launch(bench.probe, bench.device) &&
           get(bench, SLOT_PRODUCT, actual, MATRIX_FLOATS) &&
           gv_compare(bench.probe, expected, actual, MATRIX_FLOATS);
}

/* A copy has no rounding to allow for. */
static bool arrived(struct probe *probe, const float *values, const char *which)
{
    size_t wrong = 0;
    for (size_t i = 0; i < BUFFER_FLOATS; i++) wrong += values[i] != expected[i];
    return !wrong || gv_fail(probe, STATUS_WRONG_RESULT, "a copy %s lost %zu of %d values", which,
                             wrong, BUFFER_FLOATS);
}

/* Each direction is paired with a plain copy, so that two faults cannot cancel out. */
static bool pins(struct bench bench)
{
    struct probe *probe = bench.probe;
    gv_enter(probe, STAGE_COMPUTE, CHECK_PINNED);
    float *pinned = bench.engine->pin(probe, bench.device);
    if (!pinned) return false;
    gv_fill_random(probe, expected, BUFFER_FLOATS);
    memcpy(pinned, expected, BUFFER_BYTES);
    if (!put(bench, SLOT_A, pinned, BUFFER_FLOATS) || !get(bench, SLOT_A, actual, BUFFER_FLOATS) ||
        !arrived(probe, actual, "from pinned memory"))
        return false;
    gv_fill_random(probe, expected, BUFFER_FLOATS);
    return put(bench, SLOT_A, expected, BUFFER_FLOATS) &&
           get(bench, SLOT_A, pinned, BUFFER_FLOATS) && arrived(probe, pinned, "to pinned memory");
}

static bool copies(struct bench bench, float *host)
{
    gv_fill_random(bench.probe, expected, BUFFER_FLOATS);
    memcpy(host, expected, BUFFER_BYTES);
    return put(bench, SLOT_A, host, BUFFER_FLOATS) && get(bench, SLOT_A, host, BUFFER_FLOATS) &&
           arrived(bench.probe, host, "to the device and back");
}

/* Takes back a failure that only says that gpuvet cannot tell. */
static bool excused(struct probe *probe)
{
    if (probe->failed && probe->failure.status != STATUS_UNTESTED) return false;
    probe->failed = false;
    return true;
}

/* A program can do without pinned memory, so its failure is a fact and no verdict, as long as the
 * device still takes plain copies afterwards. */
static bool survives_pinning(struct bench bench, struct sighting *sighting)
{
    sighting->pinned = STATUS_OK;
    if (pins(bench)) return true;
    sighting->pinned = bench.probe->failure.status;
    bench.probe->failed = false;
    return copies(bench, actual);
}

void gv_check_compute(struct probe *probe, const struct engine *engine, struct target *target)
{
    struct bench bench = {probe, engine, target->handle};
    gv_enter(probe, STAGE_CONTEXT, NULL);
    if (!engine->open(probe, bench.device, &target->sighting)) return;

    gv_enter(probe, STAGE_COMPILE, CHECK_KERNEL);
    bool proved =
        engine->compile(probe, bench.device) && multiplies(bench, CHECK_KERNEL, engine->launch);
    struct outcome doubt = probe->failure;
    if (!excused(probe)) return;

    if (engine->open_blas && gv_list_has(probe->order->checks, CHECK_BLAS) &&
        engine->open_blas(probe, bench.device))
        proved |= multiplies(bench, CHECK_BLAS, engine->launch_blas);
    if (!excused(probe) || !survives_pinning(bench, &target->sighting) || proved) return;
    probe->failed = true;
    probe->failure = doubt;
}

void gv_check_copy(struct probe *probe, const struct engine *engine, struct target *target)
{
    struct bench bench = {probe, engine, target->handle};
    gv_enter(probe, STAGE_CONTEXT, NULL);
    float *pinned = engine->open(probe, bench.device, &target->sighting)
                        ? engine->pin(probe, bench.device)
                        : NULL;
    if (!pinned) return;
    gv_enter(probe, STAGE_COMPUTE, CHECK_PINNED);
    target->sighting.pinned = copies(bench, pinned) ? STATUS_OK : probe->failure.status;
}

void gv_check_peers(struct probe *probe, const struct engine *engine, struct target *from,
                    struct target *to)
{
    struct bench source = {probe, engine, from->handle}, sink = {probe, engine, to->handle};
    gv_enter(probe, STAGE_COMPUTE, CHECK_PEER_COPY);
    gv_fill_random(probe, expected, BUFFER_FLOATS);
    if (put(source, SLOT_A, expected, BUFFER_FLOATS) && poison(sink, SLOT_PRODUCT, BUFFER_FLOATS) &&
        engine->send(probe, source.device, sink.device) &&
        get(sink, SLOT_PRODUCT, actual, BUFFER_FLOATS)) {
        const char *name =
            gv_text_or(from->sighting.pci, gv_text_or(from->sighting.name, "another device"));
        arrived(probe, actual, gv_format(probe->arena, "from %s", name));
    }
    excused(probe);
}
