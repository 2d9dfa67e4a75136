/* How fast the model's server reads a prompt and generates: warmed up, repeated, and in bounded
 * time however slow it is. */
#include "probe/model/timing.h"

#include "os/host.h"

#include <math.h>

enum {
    FIRST_PROMPT = 8,
    FIRST_GENERATION = 2,
    /* A lap that would take longer gets fewer tokens. That changes the rate little, except that a
     * GPU needs a full batch to show its speed. */
    LAP_MS = 1000,
    BATCH_LAP_MS = 10000,
    /* The number of runs gives way to the time that they take, in both directions. */
    LEAST_RUNS = 3,
    USUAL_RUNS = 5,
    MOST_RUNS = 30,
    LEAST_MS = 300,
    MOST_MS = 3000,
    SPARE_TOKENS = 8,
    SHORTEST_CLOCKED_MS = 100,
};

static const char text[] =
    "Every spring the river rose over the lower meadows, and the miller moved his sacks, tools and "
    "ledgers up to the loft. His daughter counted herons from the window while barges waited at "
    "the lock, loaded with timber, salt or barley for the towns along the coast.";

struct course {
    struct session *session;
    LIST(int) vocabulary;
};

/* What one request did, and how long that took. Zeroed after gv_fail. */
struct lap {
    double tokens, milliseconds;
};
typedef struct lap lap_runner(struct course *course, uint32_t tokens);

static const char *any_tokens(struct course *course, uint32_t count)
{
    struct probe *probe = course->session->probe;
    text_list numbers = {0};
    for (uint32_t i = 0; i < count; i++) {
        probe->random = gv_hash_number(probe->random, i);
        int token = course->vocabulary.at[(probe->random >> 32) % course->vocabulary.count];
        APPEND(probe->arena, numbers, gv_format(probe->arena, "%d", token));
    }
    return gv_join(probe->arena, numbers, ",");
}

/* The cheapest sampling that there is. The bias keeps the end of the text and half characters away.
 */
static yyjson_val *complete(struct course *course, uint32_t prompt, uint32_t generated)
{
    const char *body =
        gv_format(course->session->probe->arena,
                  "{\"prompt\":[%s],\"n_predict\":%u,\"samplers\":[\"top_k\"],\"top_k\":1,"
                  "\"cache_prompt\":false,\"logit_bias\":[[%d,1000]],\"id_slot\":0}",
                  any_tokens(course, prompt), generated, course->vocabulary.at[1]);
    return yyjson_obj_get(gv_ask(course->session, "/completion", body), "timings");
}

static double number_at(yyjson_val *object, const char *key)
{
    return yyjson_get_num(yyjson_obj_get(object, key));
}

static struct lap read_prompt(struct course *course, uint32_t tokens)
{
    yyjson_val *timings = complete(course, tokens, 1);
    return (struct lap){number_at(timings, "prompt_n"), number_at(timings, "prompt_ms")};
}

/* The first token comes with the prompt, and is counted but not timed. */
static struct lap generate(struct course *course, uint32_t tokens)
{
    yyjson_val *timings = complete(course, 1, tokens + 1);
    return (struct lap){number_at(timings, "predicted_n") - 1, number_at(timings, "predicted_ms")};
}

/* The server does not time an encoder, so this goes by a coarser clock. */
static struct lap encode(struct course *course, uint32_t tokens)
{
    const char *body =
        gv_format(course->session->probe->arena, "{\"content\":[%s]}", any_tokens(course, tokens));
    struct lap lap = {0};
    for (uint64_t began = gv_now_ms(); lap.milliseconds < SHORTEST_CLOCKED_MS;) {
        if (!gv_ask(course->session, "/embedding", body)) return (struct lap){0};
        lap = (struct lap){lap.tokens + tokens, (double)(gv_now_ms() - began)};
    }
    return lap;
}

/* In tokens a second; 0 after gv_fail. */
static double speed_of(struct course *course, lap_runner *run, uint32_t tokens)
{
    struct probe *probe = course->session->probe;
    if (probe->failed || probe->arena->failed) return 0;
    gv_enter(probe, STAGE_COMPUTE, CHECK_MODEL);
    struct lap lap = run(course, tokens);
    if (lap.tokens >= 1 && lap.tokens <= MILLION && lap.milliseconds >= 0.001)
        return lap.tokens * 1000 / lap.milliseconds;
    return gv_fail(probe, STATUS_UNTESTED, "its server does not tell how long it took");
}

/* Finds how many tokens fit into a lap, and so warms the server up for that many. A first lap may
 * have compiled kernels, so only a second one ends the growth. */
static uint32_t warm_up(struct course *course, lap_runner *run, uint32_t first, uint32_t most,
                        double lap_ms)
{
    uint32_t tokens = first < most ? first : most;
    for (int laps = 1;; laps++) {
        double fitting = speed_of(course, run, tokens) * lap_ms / 1000;
        uint32_t before = tokens;
        while (tokens < most && 2.0 * tokens <= fitting)
            tokens = 2 * tokens < most ? 2 * tokens : most;
        if (tokens > before)
            laps = 0;
        else if (laps == 2 || (tokens == most && fitting < 4.0 * tokens))
            return tokens;
    }
}

static struct rate measure(struct course *course, lap_runner *run, uint32_t first, uint32_t most,
                           double lap_ms)
{
    struct rate rate = {.tokens = warm_up(course, run, first, most, lap_ms)};
    double sum = 0, squares = 0;
    for (uint64_t began = gv_now_ms(); rate.runs < MOST_RUNS; rate.runs++) {
        uint64_t taken = gv_now_ms() - began;
        if (rate.runs >= (taken > MOST_MS ? LEAST_RUNS : USUAL_RUNS) && taken > LEAST_MS) break;
        double speed = speed_of(course, run, rate.tokens);
        if (speed <= 0) return (struct rate){0};
        sum += speed;
        squares += speed * speed;
    }
    double mean = sum / rate.runs;
    rate.mean = (uint64_t)fmax(mean * 1000, 1);
    rate.spread = (uint64_t)(sqrt(fmax(squares - sum * mean, 0) / (rate.runs - 1)) * 1000);
    return rate;
}

static uint32_t at_most(uint32_t value, uint32_t limit)
{
    return value < limit ? value : limit;
}

void gv_time_model(struct session *session)
{
    struct probe *probe = session->probe;
    const struct model_run *run = &probe->order->run;
    struct course course = {.session = session};
    yyjson_val *tokens = yyjson_obj_get(
        gv_ask(session, "/tokenize", gv_format(probe->arena, "{\"content\":\"%s\"}", text)),
        "tokens");
    for (size_t i = 0; i < yyjson_arr_size(tokens) && i < sizeof text; i++)
        APPEND(probe->arena, course.vocabulary, yyjson_get_int(yyjson_arr_get(tokens, i)));
    if (course.vocabulary.count < 2) {
        gv_fail(probe, STATUS_UNTESTED, "gpuvet does not understand its server's answers");
        return;
    }
    uint32_t room = probe->answers.context - SPARE_TOKENS, prompt = at_most(FULL_PROMPT, room);
    double lap_ms = run->is_reference ? LAP_MS : BATCH_LAP_MS;
    if (probe->inventory->program.model.task != TASK_GENERATE) {
        /* An encoder's input has to fit into one micro-batch. */
        probe->answers.prompt =
            measure(&course, encode, FIRST_PROMPT, at_most(prompt, run->batch), lap_ms);
        return;
    }
    probe->answers.prompt = measure(&course, read_prompt, FIRST_PROMPT, prompt, lap_ms);
    probe->answers.generation =
        measure(&course, generate, FIRST_GENERATION, at_most(FULL_GENERATION, room), LAP_MS);
}
