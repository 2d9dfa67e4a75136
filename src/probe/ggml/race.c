/* The host-buffer race. Where a device computes straight from host memory, ggml's scheduler may
 * make no copy of a graph's inputs, and the program then overwrites them while the graph still
 * runs. One operation, or any that is waited for, is correct all the same. So this queues graphs as
 * llama.cpp does for a long prompt: set the input, start the graph, and go straight on to the next.
 */
#include "os/host.h"
#include "probe/ggml/job.h"
#include "probe/ggml/load.h"
#include "probe/reference.h"

/* A round escapes the race only if this thread is held up for as long as its graph takes. */
enum { ROUNDS = 12 };
enum { ROWS = 64, DEPTH = 256, COLUMNS = 32 };
/* Each graph reads its input only after a larger multiply, the ballast, which grows until a round
 * takes a millisecond: a device that keeps up with the host never shows the race. */
enum { BALLAST_SIDE = 1024, LEAST_BALLAST = 16, MOST_BALLAST = 4096, BALLAST_GROWTH = 16 };

struct race {
    struct job job;
    ggml_scheduler *scheduler;
    ggml_context *input_context; /* apart, so that the scheduler is what allocates the inputs */
    ggml_tensor *weights, *ballast, *inputs[ROUNDS], *results[ROUNDS];
    const float *weight_values, *input_values[ROUNDS];
};

/* The results stay on the device until the end, because fetching one would wait for its graph. */
static bool prepare(struct race *race, size_t ballast_columns)
{
    struct job *job = &race->job;
    const struct ggml *ggml = job->ggml;
    race->input_context = gv_job_context(job);
    if (!race->input_context) return false;
    race->weights = gv_job_tensor(job, TYPE_F16, DEPTH, ROWS, 1);
    race->ballast =
        ggml->mul_mat(job->context, gv_job_tensor(job, TYPE_F16, BALLAST_SIDE, BALLAST_SIDE, 1),
                      gv_job_tensor(job, TYPE_F32, BALLAST_SIDE, ballast_columns, 1));
    for (size_t i = 0; i < ROUNDS; i++) {
        race->inputs[i] = ggml->new_tensor_3d(race->input_context, TYPE_F32, DEPTH, COLUMNS, 1);
        ggml->set_input(race->inputs[i]);
        race->results[i] = ggml->mul_mat(job->context, race->weights, race->inputs[i]);
    }
    job->skipped = !ggml->backend_dev_supports_op(job->device->handle, race->ballast);
    if (!gv_job_allocate(job, race->results[0])) return false;
    ggml->backend_buffer_clear(job->buffer, 0);
    race->weight_values = gv_job_fill(job, race->weights, TYPE_F16, DEPTH);
    for (size_t i = 0; i < ROUNDS; i++) {
        race->input_values[i] = gv_job_random(job, race->inputs[i]);
        gv_job_poison(job, race->results[i]);
    }
    return gv_job_going(job);
}

/* Each round is allocated anew, which is where a sound scheduler waits or takes other memory. */
static bool start_round(struct race *race, size_t round)
{
    struct job *job = &race->job;
    const struct ggml *ggml = job->ggml;
    ggml_tensor *input = race->inputs[round];
    ggml_graph *graph = ggml->new_graph_custom(job->context, GRAPH_NODES, false);
    ggml->build_forward_expand(graph, race->ballast);
    ggml->build_forward_expand(graph, race->results[round]);
    ggml->backend_sched_reset(race->scheduler);
    if (!ggml->backend_sched_alloc_graph(race->scheduler, graph))
        return gv_job_succeeded(job, RESULT_ALLOC_FAILED);
    ggml->backend_tensor_set(input, race->input_values[round], 0, ggml->nbytes(input));
    return gv_job_succeeded(job, ggml->backend_sched_graph_compute_async(race->scheduler, graph));
}

/* Gives the milliseconds that the rounds took. The first, which may compile, runs by itself. */
static uint64_t run_rounds(struct race *race)
{
    const struct ggml *ggml = race->job.ggml;
    if (!start_round(race, 0)) return 0;
    ggml->backend_sched_synchronize(race->scheduler);
    uint64_t start = gv_now_ms();
    for (size_t i = 1; i < ROUNDS; i++)
        if (!start_round(race, i)) return 0;
    ggml->backend_sched_synchronize(race->scheduler);
    return gv_now_ms() - start;
}

static void judge(struct race *race)
{
    struct job *job = &race->job;
    float *expected = gv_job_floats(job, (size_t)ROWS * COLUMNS);
    int wrong = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
        const float *actual = gv_job_fetch(job, race->results[i]);
        if (!actual) return;
        gv_multiply(race->weight_values, race->input_values[i], expected, ROWS, COLUMNS, DEPTH);
        if (gv_mismatch(job->probe->arena, expected, actual, (size_t)ROWS * COLUMNS)) wrong++;
    }
    job->device->target->sighting.host_compute = wrong ? STATUS_WRONG_RESULT : STATUS_OK;
    job->failed = wrong > 0;
    if (wrong)
        gv_fail(job->probe, STATUS_WRONG_RESULT,
                "%d of %d queued graphs read the wrong input from host memory", wrong, ROUNDS);
}

bool gv_ggml_check_race(struct probe *probe, struct device *device, ggml_buffer_type *host)
{
    const struct ggml *ggml = device->ggml;
    gv_enter(probe, STAGE_COMPUTE, CHECK_HOST_BUFFERS);
    ggml_device *cpu = gv_ggml_cpu(probe, ggml);
    ggml_stream *streams[] = {device->stream, cpu ? ggml->backend_dev_init(cpu, NULL) : NULL};
    if (!streams[1])
        return gv_fail(probe, STATUS_UNTESTED,
                       "it computes from host memory, and checking that needs ggml's CPU backend");
    /* llama.cpp gives its CPU backend the first device's host buffers. */
    ggml_buffer_type *types[] = {ggml->backend_dev_buffer_type(device->handle), host};

    for (size_t ballast = LEAST_BALLAST; ballast <= MOST_BALLAST; ballast *= BALLAST_GROWTH) {
        struct race race = {0};
        if (!gv_job_begin(&race.job, probe, device, STAGE_COMPUTE, CHECK_HOST_BUFFERS))
            return false;
        uint64_t milliseconds = ROUNDS;
        if (prepare(&race, ballast)) {
            race.scheduler = ggml->backend_sched_new(streams, types, 2, GRAPH_NODES, false, true);
            milliseconds = run_rounds(&race);
            judge(&race);
        }
        if (race.job.failed) return false;
        if (race.scheduler) ggml->backend_sched_free(race.scheduler);
        ggml->free(race.input_context);
        gv_job_end(&race.job);
        if (milliseconds >= ROUNDS) break;
    }
    return true;
}
