/* How fast the model's server reads a prompt and generates: warmed up, repeated, and in bounded
 * time however slow it is. */
#include "probe/model/timing.h"

#include "os/host.h"
#include "probe/model/text_questions.h"
#include "probe/model/texts.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_PROMPT = 8,
    FIRST_GENERATION = 2,
    /* A lap that would take longer gets fewer tokens. That changes the rate little, except that a
     * GPU may need a large batch to show its speed. */
    LAP_MS = 1000,
    BATCH_LAP_MS = 10000,
    LEAST_BATCH = 64,
    /* The number of runs gives way to the time that they take, in both directions. */
    LEAST_RUNS = 3,
    USUAL_RUNS = 5,
    MOST_RUNS = 30,
    LEAST_MS = 300,
    MOST_MS = 3000,
    SPARE_TOKENS = 8,
    SHORTEST_CLOCKED_MS = 100,
};

struct course {
    struct session *session;
    double tokens_done;   /* in the last lap */
    LIST(int) vocabulary; /* for a server that takes tokens; for one that takes text: */
    double tokens_a_character;
    bool stops_early;
};

/* What one request did, and how long that took. Zeroed after gv_fail. */
struct lap {
    double tokens, milliseconds;
};
typedef struct lap lap_runner(struct course *course, uint32_t tokens);

static uint32_t at_most(uint32_t value, uint32_t limit)
{
    return value < limit ? value : limit;
}

static size_t any_below(struct course *course, size_t limit)
{
    struct probe *probe = course->session->probe;
    probe->random = gv_hash_number(probe->random, limit);
    return (size_t)(probe->random >> 32) % limit;
}

/* ---- A server that takes tokens ---- */

static const char *any_tokens(struct course *course, uint32_t count)
{
    struct arena *arena = course->session->probe->arena;
    text_list numbers = {0};
    for (uint32_t i = 0; i < count; i++)
        APPEND(arena, numbers,
               gv_format(arena, "%d",
                         course->vocabulary.at[any_below(course, course->vocabulary.count)]));
    return gv_join(arena, numbers, ",");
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

/* ---- A server that takes text ---- */

/* Never the same, since the server does not read again what it has just read. */
static const char *any_text(struct course *course, uint32_t tokens)
{
    struct arena *arena = course->session->probe->arena;
    text_list all = gv_split(arena, gv_continuation, ' '), words = {0};
    for (size_t size = 0; all.count && (double)size * course->tokens_a_character < tokens;) {
        const char *word = all.at[any_below(course, all.count)];
        size += strlen(word) + 1;
        APPEND(arena, words, word);
    }
    return gv_join(arena, words, " ");
}

static struct lap read_text(struct course *course, uint32_t tokens)
{
    struct text_reply reply =
        gv_query(course->session,
                 (struct query){QUERY_CONTINUE, .text = any_text(course, tokens), .generated = 1});
    return (struct lap){reply.prompt_tokens, reply.prompt_ms};
}

/* Nothing keeps the model from ending its text, and the server drops the figures of an answer that
 * repeats one token 30 times. */
static struct lap continue_text(struct course *course, uint32_t tokens)
{
    enum { TRIES = 8, SAFE_TOKENS = 24, LEAD_TOKENS = 6 };
    for (int i = 0; i < TRIES; i++) {
        if (course->stops_early && tokens > SAFE_TOKENS) tokens = SAFE_TOKENS;
        struct text_reply reply = gv_query(
            course->session, (struct query){QUERY_CONTINUE, .text = any_text(course, LEAD_TOKENS),
                                            .generated = tokens + 1});
        if (reply.generated > 1) return (struct lap){reply.generated - 1, reply.generation_ms};
        course->stops_early |= !reply.generated;
    }
    return (struct lap){0};
}

static struct lap encode_text(struct course *course, uint32_t tokens)
{
    struct lap lap = {0};
    for (uint64_t began = gv_now_ms(); lap.milliseconds < SHORTEST_CLOCKED_MS;) {
        struct query query = {QUERY_EMBED, .text = any_text(course, tokens)};
        uint32_t done = gv_query(course->session, query).prompt_tokens;
        if (!done) return (struct lap){0};
        lap = (struct lap){lap.tokens + done, (double)(gv_now_ms() - began)};
    }
    return lap;
}

/* ---- Any server ---- */

/* In tokens a second; 0 after gv_fail. */
static double speed_of(struct course *course, lap_runner *run, uint32_t tokens)
{
    struct probe *probe = course->session->probe;
    if (probe->failed || probe->arena->failed) return 0;
    gv_enter(probe, STAGE_COMPUTE, CHECK_MODEL);
    struct lap lap = run(course, tokens);
    course->tokens_done = lap.tokens;
    if (lap.tokens >= 1 && lap.tokens <= MILLION && lap.milliseconds >= 0.001)
        return lap.tokens * 1000 / lap.milliseconds;
    return gv_fail(probe, STATUS_UNTESTED, "its server does not tell how long it took");
}

/* Finds how many tokens a lap is to have, and so warms the server up for that many. A first lap may
 * have compiled kernels, so only a second one ends the growth. */
static uint32_t warm_up(struct course *course, lap_runner *run, uint32_t first, uint32_t most,
                        bool likes_batches)
{
    uint32_t tokens = at_most(first, most);
    double with_fewer = 0;
    for (int laps = 1;; laps++) {
        double speed = speed_of(course, run, tokens);
        uint32_t before = tokens;
        while (tokens < most && 2.0 * tokens <= speed * LAP_MS / 1000)
            tokens = at_most(2 * tokens, most);
        bool still_gains = likes_batches && (tokens < LEAST_BATCH || speed > with_fewer * 1.25);
        if (tokens == before && still_gains && 2.0 * tokens <= speed * BATCH_LAP_MS / 1000)
            tokens = at_most(2 * tokens, most);
        if (tokens > before)
            laps = 0, with_fewer = speed;
        else if (laps == 2 || (tokens == most && speed * LAP_MS / 1000 < 4.0 * tokens))
            return tokens;
    }
}

static struct rate measure(struct course *course, lap_runner *run, uint32_t first, uint32_t most,
                           bool likes_batches)
{
    struct rate rate = {.tokens = warm_up(course, run, first, most, likes_batches)};
    double sum = 0, squares = 0, most_done = 0;
    for (uint64_t began = gv_now_ms(); rate.runs < MOST_RUNS; rate.runs++) {
        uint64_t taken = gv_now_ms() - began;
        if (rate.runs >= (taken > MOST_MS ? LEAST_RUNS : USUAL_RUNS) && taken > LEAST_MS) break;
        double speed = speed_of(course, run, rate.tokens);
        if (speed <= 0) return (struct rate){0};
        sum += speed;
        squares += speed * speed;
        most_done = fmax(most_done, course->tokens_done);
    }
    double mean = sum / rate.runs;
    rate.tokens = at_most(rate.tokens, (uint32_t)most_done);
    rate.mean = (uint64_t)fmax(mean * 1000, 1);
    rate.spread = (uint64_t)(sqrt(fmax(squares - sum * mean, 0) / (rate.runs - 1)) * 1000);
    return rate;
}

/* A model that does not generate has no `write`. A request may have `room` tokens. */
static void time_with(struct course *course, lap_runner *read, lap_runner *write, uint32_t room)
{
    struct probe *probe = course->session->probe;
    const struct model_run *run = &probe->order->run;
    probe->answers.prompt =
        measure(course, read, FIRST_PROMPT, at_most(FULL_PROMPT, room), !run->is_reference);
    if (write)
        probe->answers.generation =
            measure(course, write, FIRST_GENERATION, at_most(FULL_GENERATION, room), false);
}

void gv_time_model(struct session *session)
{
    struct probe *probe = session->probe;
    struct course course = {.session = session};
    const char *body = gv_format(probe->arena, "{\"content\":\"%s\"}", gv_second_text);
    yyjson_val *tokens = yyjson_obj_get(gv_ask(session, "/tokenize", body), "tokens");
    for (size_t i = 0; i < yyjson_arr_size(tokens) && i < FULL_PROMPT; i++)
        APPEND(probe->arena, course.vocabulary, yyjson_get_int(yyjson_arr_get(tokens, i)));
    if (!gv_has_enough(probe, course.vocabulary.count, 2)) return;
    uint32_t room = probe->answers.context - SPARE_TOKENS;
    if (probe->inventory->program.model.task == TASK_GENERATE)
        time_with(&course, read_prompt, generate, room);
    else /* its input has to fit into one micro-batch */
        time_with(&course, encode, NULL, at_most(room, probe->order->run.batch));
}

void gv_time_in_text(struct session *session)
{
    struct probe *probe = session->probe;
    enum model_task task = probe->inventory->program.model.task;
    struct course course = {session, .tokens_a_character = gv_load_stored(session, 0, task)};
    if (probe->failed) return;
    /* A text's tokens are only an estimate. */
    uint32_t room = probe->answers.context - probe->answers.context / 4;
    if (task == TASK_GENERATE)
        time_with(&course, read_text, continue_text, room);
    else
        time_with(&course, encode_text, NULL, room);
}
