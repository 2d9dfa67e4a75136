/* What a model is asked, and its answers as rows of numbers. */
#include "os/host.h"
#include "probe/model/model.h"
#include "probe/model/session.h"
#include "probe/model/text_questions.h"
#include "probe/model/texts.h"
#include "probe/model/timing.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_PROMPT = 256, /* the passage three times over, whatever the micro-batch */
    MOST_PROMPT = 16384,
    LEAST_CONTEXT = 96,
    FORESEEN = 4, /* positions in the repeated passage */
    LEAD = 8,     /* tokens of new text before its first position */
    NOVEL = 8,    /* positions in new text, in each of the two requests */
    SECOND_PROMPT = 40,
    ECHO = 20, /* tokens with which the second text begins again */
    SPARE = FORESEEN + LEAD + NOVEL + 4,
    LIKELIEST = 20,
};

typedef LIST(int) token_list;

static token_list tokenise(struct session *session, const char *text, bool starts_text)
{
    struct arena *arena = session->probe->arena;
    const char *body = gv_format(arena, "{\"content\":\"%s\",\"add_special\":%s}", text,
                                 starts_text ? "true" : "false");
    yyjson_val *found = yyjson_obj_get(gv_ask(session, "/tokenize", body), "tokens");
    token_list tokens = {0};
    for (size_t i = 0; i < yyjson_arr_size(found) && i < MOST_PROMPT + SPARE; i++)
        APPEND(arena, tokens, yyjson_get_int(yyjson_arr_get(found, i)));
    return tokens;
}

static const char *passages(struct arena *arena, size_t tokens)
{
    enum { LEAST_TOKENS_IN_PASSAGE = 16 };
    text_list parts = {0};
    for (size_t i = 0; i <= tokens / LEAST_TOKENS_IN_PASSAGE; i++) APPEND(arena, parts, gv_passage);
    return gv_join(arena, parts, "");
}

static const char *spelt(struct arena *arena, token_list tokens, size_t count)
{
    text_list numbers = {0};
    for (size_t i = 0; i < count; i++) APPEND(arena, numbers, gv_format(arena, "%d", tokens.at[i]));
    return gv_join(arena, numbers, ",");
}

/* ---- Models that generate ---- */

/* Adds the row for what follows `count` tokens, and gives the probability of what really does. */
static double ask_next(struct session *session, token_list tokens, size_t count, bool continues,
                       int generated)
{
    struct probe *probe = session->probe;
    struct arena *arena = probe->arena;
    /* The bias acts after the probabilities are taken. Without it the server might pick half a
     * character, or the end of the text, and report nothing. */
    const char *body =
        gv_format(arena,
                  "{\"prompt\":[%s],\"n_predict\":%d,\"n_probs\":%d,\"temperature\":0,"
                  "\"cache_prompt\":%s,\"logit_bias\":[[%d,1000]],\"id_slot\":0}",
                  spelt(arena, tokens, count), generated, LIKELIEST, continues ? "true" : "false",
                  tokens.at[count]);
    yyjson_val *reply = gv_ask(session, "/completion", body);
    yyjson_val *positions = yyjson_obj_get(reply, "completion_probabilities");
    /* So the bias has lost, which it does only to what is no sane number. */
    if (yyjson_get_uint(yyjson_obj_get(reply, "tokens_predicted")) && !yyjson_arr_size(positions)) {
        gv_fail(probe, STATUS_WRONG_RESULT, "it gives no probabilities");
        return 0;
    }
    yyjson_val *likeliest = yyjson_obj_get(yyjson_arr_get_first(positions), "top_logprobs");
    if (!gv_has_enough(probe, yyjson_arr_size(likeliest), 1)) return 0;

    text_list row = {0};
    double foreseen = 0;
    for (size_t i = 0; i < yyjson_arr_size(likeliest) && i < LIKELIEST; i++) {
        yyjson_val *entry = yyjson_arr_get(likeliest, i),
                   *logarithm = yyjson_obj_get(entry, "logprob");
        if (!gv_is_a_number(probe, logarithm)) return 0;
        int token = yyjson_get_int(yyjson_obj_get(entry, "id"));
        double probability = exp(fmin(yyjson_get_num(logarithm), 0));
        if (token == tokens.at[count]) foreseen = probability;
        APPEND(arena, row, gv_format(arena, "%d:%.0f", token, probability * (double)MILLION));
    }
    APPEND(arena, probe->answers.rows, gv_join(arena, row, " "));
    return foreseen;
}

/* A full micro-batch, then single tokens, a small batch, and single tokens again. Gives how well it
 * foresees the repeated passage. */
static double ask_long_request(struct session *session, size_t length)
{
    struct probe *probe = session->probe;
    token_list tokens = tokenise(session, passages(probe->arena, length + FORESEEN), true);
    token_list more = probe->failed ? tokens : tokenise(session, gv_continuation, false);
    if (!gv_has_enough(probe, tokens.count, length + FORESEEN) ||
        !gv_has_enough(probe, more.count, LEAD + NOVEL))
        return 0;
    tokens.count = length + FORESEEN;
    for (size_t i = 0; i < LEAD + NOVEL; i++) APPEND(probe->arena, tokens, more.at[i]);
    if (probe->arena->failed) return 0;

    double foreseen = 0;
    for (size_t i = 0; i < FORESEEN && !probe->failed; i++)
        foreseen += ask_next(session, tokens, length + i, i > 0, 1);
    for (size_t i = 0; i < NOVEL && !probe->failed; i++)
        ask_next(session, tokens, length + FORESEEN + LEAD + i, true, 1);
    return foreseen / FORESEEN;
}

/* It ends by generating, so that a draft model has its turn. Gives how well it foresees the echo.
 */
static double ask_short_request(struct session *session)
{
    struct probe *probe = session->probe;
    token_list tokens = probe->failed ? (token_list){0} : tokenise(session, gv_second_text, true);
    if (!gv_has_enough(probe, tokens.count, SECOND_PROMPT + NOVEL)) return 0;
    tokens.count = SECOND_PROMPT + NOVEL;
    for (size_t i = 1; i <= ECHO + FORESEEN; i++) { /* the first may mark the text's start */
        int token = tokens.at[i];
        APPEND(probe->arena, tokens, token);
    }
    if (probe->arena->failed) return 0;

    for (size_t i = 0; i < NOVEL && !probe->failed; i++)
        ask_next(session, tokens, SECOND_PROMPT + i, i > 0, 1);
    size_t rows = probe->answers.rows.count;
    double echoed = 0;
    for (size_t i = FORESEEN; i && !probe->failed; i--)
        echoed += ask_next(session, tokens, tokens.count - i, true, i > 1 ? 1 : 4);
    probe->answers.rows.count = rows; /* more that is foreseen would only thin the distance out */
    return echoed / FORESEEN;
}

static void ask_to_generate(struct session *session, size_t length)
{
    struct probe *probe = session->probe;
    double foreseen =
        probe->order->run.batch == SHORT_REQUEST ? 0 : ask_long_request(session, length);
    probe->answers.confidence = gv_confidence(probe, foreseen, ask_short_request(session));
}

/* ---- Models that embed or rank ---- */

static void embed(struct session *session, token_list tokens, size_t count)
{
    struct probe *probe = session->probe;
    if (probe->failed || !gv_has_enough(probe, tokens.count, count)) return;
    const char *body =
        gv_format(probe->arena, "{\"content\":[%s]}", spelt(probe->arena, tokens, count));
    yyjson_val *vectors =
        yyjson_obj_get(yyjson_arr_get_first(gv_ask(session, "/embedding", body)), "embedding");
    /* Without pooling there is one for each token. */
    gv_add_vector(probe, yyjson_arr_get_last(vectors));
}

static void ask_to_embed(struct session *session, size_t length)
{
    embed(session, tokenise(session, passages(session->probe->arena, length), true), length);
    token_list second =
        session->probe->failed ? (token_list){0} : tokenise(session, gv_second_text, true);
    embed(session, second, length < SECOND_PROMPT ? length : SECOND_PROMPT);
    embed(session, second, 3);
}

/* One that fills the micro-batch, and many short ones: a few scores would stray too unevenly. */
static text_list documents(struct arena *arena, size_t repeats)
{
    enum { STEP = 4, LEAST_WORDS = 3, LENGTHS = 11 };
    text_list whole = {0}, all = {0};
    for (size_t i = 0; i < repeats; i++) APPEND(arena, whole, gv_passage);
    APPEND(arena, all, gv_join(arena, whole, ""));
    text_list words = gv_split(
        arena, gv_format(arena, "%s%s %s", gv_passage, gv_continuation, gv_second_text), ' ');
    for (size_t at = 0; at + LEAST_WORDS + LENGTHS <= words.count; at += STEP)
        APPEND(arena, all,
               gv_join(arena, (text_list){words.at + at, LEAST_WORDS + at % LENGTHS, 0}, " "));
    return all;
}

static void ask_to_rank(struct session *session, size_t length)
{
    enum { QUERY_TOKENS = 96 };
    struct probe *probe = session->probe;
    size_t each = tokenise(session, gv_passage, false).count;
    if (!gv_has_enough(probe, each, 1)) return;
    if (length < QUERY_TOKENS + each) {
        gv_fail(probe, STATUS_UNTESTED, "its micro-batch of %zu tokens is too short for the check",
                length);
        return;
    }
    text_list texts = documents(probe->arena, (length - QUERY_TOKENS) / each);
    const char *body =
        gv_format(probe->arena, "{\"query\":\"When does the ferry leave?\",\"documents\":[\"%s\"]}",
                  gv_join(probe->arena, texts, "\",\""));
    yyjson_val *results = yyjson_obj_get(gv_ask(session, "/rerank", body), "results");
    vector scores = {0};
    for (size_t i = 0; i < texts.count; i++) APPEND(probe->arena, scores, 0);
    if (probe->arena->failed || !gv_has_enough(probe, yyjson_arr_size(results), scores.count))
        return;
    for (size_t i = 0; i < scores.count; i++) {
        yyjson_val *result = yyjson_arr_get(results, i),
                   *score = yyjson_obj_get(result, "relevance_score");
        if (!gv_is_a_number(probe, score)) return;
        scores.at[yyjson_get_uint(yyjson_obj_get(result, "index")) % scores.count] =
            yyjson_get_num(score);
    }
    gv_add_values(probe, scores);
}

static bool read_context(struct session *session)
{
    struct probe *probe = session->probe;
    yyjson_val *settings =
        yyjson_obj_get(gv_ask(session, "/props", NULL), "default_generation_settings");
    uint64_t context = yyjson_get_uint(yyjson_obj_get(settings, "n_ctx"));
    probe->answers.context = context < UINT32_MAX ? (uint32_t)context : UINT32_MAX;
    if (!gv_has_enough(probe, probe->answers.context, 1)) return false;
    return context >= LEAST_CONTEXT ||
           gv_fail(probe, STATUS_UNTESTED, "its context of %u tokens is too short for the check",
                   probe->answers.context);
}

static void ask_in_tokens(struct session *session)
{
    struct probe *probe = session->probe;
    enum model_task task = probe->inventory->program.model.task;
    /* An encoder's input has to fit into one micro-batch. */
    size_t length = probe->order->run.batch;
    if (task == TASK_GENERATE && length < LEAST_PROMPT) length = LEAST_PROMPT;
    if (length > MOST_PROMPT) length = MOST_PROMPT;
    if (length > probe->answers.context - SPARE) length = probe->answers.context - SPARE;
    gv_enter(probe, STAGE_COMPUTE, CHECK_MODEL);
    (task == TASK_GENERATE ? ask_to_generate
     : task == TASK_EMBED  ? ask_to_embed
                           : ask_to_rank)(session, length);
}

static void ask(struct session *session)
{
    bool is_timed = session->probe->order->run.moment != NULL;
    if (session->serving->text_api)
        (is_timed ? gv_time_in_text : gv_ask_in_text)(session);
    else if (read_context(session))
        (is_timed ? gv_time_model : ask_in_tokens)(session);
}

/* The weights may be copied into another layout, and the context needs memory too. */
static bool would_swap(const struct inventory *inventory)
{
    const uint64_t bytes = inventory->program.model.bytes, most_for_context = (uint64_t)2 << 30;
    uint64_t context = 4 * bytes + (128 << 20);
    return inventory->available_bytes &&
           bytes + bytes / 4 + (context < most_for_context ? context : most_for_context) >
               inventory->available_bytes;
}

/* llama.cpp may crash when memory lacks, before its log's thread has printed why. That would blame
 * the device, so a crash without a word is given further chances to explain itself: on a busy host
 * it often needs several. So is a server that may have failed only for its borrowed name. */
static bool load(struct session *session, struct probe *probe)
{
    enum { LEAST_LOADS = 3, MOST_LOADS = 10, PATIENCE_MS = 3000 };
    const uint64_t began = gv_now_ms();
    for (int loads = 1; !gv_open_session(session, probe, loads == 1); loads++) {
        bool is_silent = probe->failure.status == STATUS_CRASHED && !session->complaint_count;
        bool may_be_name = session->is_renamed && probe->failure.status != STATUS_BUSY;
        bool is_last =
            loads == MOST_LOADS || (loads >= LEAST_LOADS && gv_now_ms() - began > PATIENCE_MS);
        if (is_last || !(is_silent || may_be_name)) return false;
        gv_close_session(session);
        probe->failed = false;
        probe->failure = (struct outcome){0};
    }
    return true;
}

void gv_run_model(struct probe *probe)
{
    if (probe->order->run.is_reference && would_swap(probe->inventory)) {
        gv_fail(probe, STATUS_BUSY, "the host has too little free memory");
        return;
    }
    struct session session;
    if (load(&session, probe)) ask(&session);
    gv_close_session(&session);
    probe->answers.layers = session.facts.layers;
    probe->answers.offloaded = session.facts.offloaded;
    probe->answers.can_fit = session.facts.can_fit;
    if (probe->failed) probe->answers.rows.count = 0;
}
