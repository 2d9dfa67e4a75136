#include "probe/model/text_questions.h"

#include "os/host.h"
#include "probe/model/texts.h"

#include <math.h>
#include <string.h>

enum { LIKELIEST = 20, FORESEEN = 4, LEAD = 3, NOVEL = 8, SECOND_PROMPT = 20, ECHO = 12 };
enum { SMALL_MODEL_BYTES = 32 << 20 };

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct text_reply gv_query(struct session *session, struct query query)
{
    struct probe *probe = session->probe;
    const struct text_api *api = session->serving->text_api;
    if (probe->failed || probe->arena->failed) return (struct text_reply){0};
    query.on_cpu = probe->order->run.is_reference;
    /* Threads gain a small model nothing, and on a busy host they spin for each other. */
    query.has_one_thread =
        !probe->order->run.moment && probe->inventory->program.model.bytes < SMALL_MODEL_BYTES;
    struct web_request request = api->request(probe->arena, query);
    return api->read(probe->arena, gv_ask(session, request.path, request.body));
}

double gv_load_stored(struct session *session, size_t place, enum model_task task)
{
    struct probe *probe = session->probe;
    gv_await_loading(session);
    uint32_t tokens =
        gv_query(session, (struct query){task == TASK_GENERATE ? QUERY_CONTINUE : QUERY_EMBED,
                                         place, gv_continuation, .generated = 1})
            .prompt_tokens;
    session->loads_until_ms = 0;
    struct text_reply loaded = gv_query(session, (struct query){.kind = QUERY_PLACE});
    if (probe->failed) return 0;
    probe->answers.context = loaded.context;
    if (!tokens || !loaded.context)
        return gv_fail(probe, STATUS_UNTESTED, "gpuvet does not understand its server's answers");
    if (loaded.is_on_cpu && !probe->order->run.is_reference)
        return gv_fail(probe, STATUS_UNTESTED, "its server keeps all of it on the CPU");
    gv_enter(probe, STAGE_COMPUTE, CHECK_MODEL);
    return tokens / (double)strlen(gv_continuation);
}

/* ---- Models that generate ---- */

/* The size of a text's first words, without the space after them. */
static size_t size_of_words(const char *text, size_t words)
{
    size_t size = 0;
    for (; words && text[size]; words--) size += 1 + strcspn(text + size + 1, " ");
    return size;
}

/* Parts of characters cannot be told apart in JSON, and are left out. */
static const char *row_of(struct arena *arena, const struct text_reply *reply)
{
    text_list row = {0}, seen = {0};
    EACH (const struct likely_token, token, reply->likeliest) {
        if (gv_empty(token->text) || strstr(token->text, REPLACEMENT_CHARACTER) ||
            gv_list_has(seen, token->text))
            continue;
        APPEND(arena, seen, token->text);
        APPEND(arena, row,
               gv_format(arena, "%u:%.0f", (unsigned)(gv_hash(0, token->text) >> 33),
                         exp(fmin(token->logarithm, 0)) * (double)MILLION));
    }
    return gv_text_or(gv_join(arena, row, " "), "0:0");
}

/* Adds the row for what follows `lead` and some words of `text`. Gives the probability of what
 * really does. */
static double ask_next(struct session *session, size_t place, const char *lead, const char *text,
                       size_t words)
{
    struct probe *probe = session->probe;
    size_t size = size_of_words(text, words);
    struct query query = {QUERY_CONTINUE, place,
                          gv_format(probe->arena, "%s%.*s", lead, (int)size, text), .generated = 1,
                          .likeliest = LIKELIEST};
    struct text_reply reply = gv_query(session, query);
    /* The server reports nothing if it picks half a character, or the end of the text. */
    query.is_constrained = true;
    if (!reply.likeliest.count && !reply.has_text) reply = gv_query(session, query);
    if (!reply.likeliest.count && reply.has_text)
        return gv_fail(probe, STATUS_UNTESTED, "its server is too old to give probabilities");
    if (!reply.likeliest.count)
        return gv_fail(probe, STATUS_WRONG_RESULT, "it gives no probabilities");

    double foreseen = 0;
    EACH (const struct likely_token, token, reply.likeliest)
        if (!gv_empty(token->text) && token->text[1] && gv_starts(text + size, token->text))
            foreseen += exp(fmin(token->logarithm, 0));
    APPEND(probe->arena, probe->answers.rows, row_of(probe->arena, &reply));
    return fmin(foreseen, 1);
}

/* Enough to fill a micro-batch, as far as the context holds them beside `spare` characters. */
static const char *passages(struct probe *probe, double tokens_a_character, size_t spare)
{
    const double margin = 1.2, each = tokens_a_character * (double)strlen(gv_passage);
    double wanted = ceil(probe->order->run.batch * margin / each);
    double room = (probe->answers.context / margin - tokens_a_character * (double)spare) / each;
    text_list parts = {0};
    for (int i = 1; i <= fmin(wanted, room); i++) APPEND(probe->arena, parts, gv_passage);
    if (!parts.count)
        gv_fail(probe, STATUS_UNTESTED, "its context of %u tokens is too short for the check",
                probe->answers.context);
    return gv_join(probe->arena, parts, "");
}

/* These two are as for a server that takes tokens, but go a word at a time. */
static double ask_long_request(struct session *session, size_t place, double tokens_a_character)
{
    struct probe *probe = session->probe;
    const char *lead = passages(probe, tokens_a_character, strlen(gv_continuation));
    double foreseen = 0;
    for (size_t i = 0; i < FORESEEN && !probe->failed; i++)
        foreseen += ask_next(session, place, lead, gv_passage, LEAD + i);
    for (size_t i = 0; i < NOVEL && !probe->failed; i++)
        ask_next(session, place, lead, gv_continuation, LEAD + i);
    return foreseen / FORESEEN;
}

static double ask_short_request(struct session *session, size_t place)
{
    struct probe *probe = session->probe;
    for (size_t i = 0; i < NOVEL && !probe->failed; i++)
        ask_next(session, place, "", gv_second_text, SECOND_PROMPT + i);
    size_t rows = probe->answers.rows.count;
    const char *lead =
        gv_format(probe->arena, "%.*s. ", (int)size_of_words(gv_second_text, SECOND_PROMPT + NOVEL),
                  gv_second_text);
    double echoed = 0;
    for (size_t i = 0; i < FORESEEN && !probe->failed; i++)
        echoed += ask_next(session, place, lead, gv_second_text, ECHO + i);
    probe->answers.rows.count = rows;
    return echoed / FORESEEN;
}

static uint32_t ask_to_generate(struct session *session, size_t place, double tokens_a_character)
{
    struct probe *probe = session->probe;
    double foreseen = probe->order->run.batch == SHORT_REQUEST
                          ? 0
                          : ask_long_request(session, place, tokens_a_character);
    return gv_confidence(probe, foreseen, ask_short_request(session, place));
}

/* ---- All models ---- */

static void ask_to_embed(struct session *session, size_t place, double tokens_a_character)
{
    /* An encoder's input has to fit into one micro-batch. */
    struct probe *probe = session->probe;
    uint32_t context = probe->answers.context, batch = probe->order->run.batch;
    probe->answers.context = context < batch ? context : batch;
    const char *texts[] = {passages(probe, tokens_a_character, 0), gv_continuation, "The ferry"};
    probe->answers.context = context;
    for (size_t i = 0; i < COUNT(texts) && !probe->failed; i++)
        gv_add_vector(
            probe, gv_query(session, (struct query){QUERY_EMBED, place, .text = texts[i]}).vector);
}

void gv_ask_in_text(struct session *session)
{
    struct probe *probe = session->probe;
    const struct model *model = &probe->inventory->program.model;
    uint32_t confidence = MILLION, context = 0;
    for (size_t place = 0; place < model->stored.count && !probe->failed; place++) {
        enum model_task task = session->serving->text_api->task_of(probe->arena, model, place);
        double tokens_a_character = gv_load_stored(session, place, task);
        if (probe->failed) return;
        if (place) APPEND(probe->arena, probe->answers.rows, NEXT_MODEL);
        if (task != TASK_GENERATE) ask_to_embed(session, place, tokens_a_character);
        uint32_t its =
            task == TASK_GENERATE ? ask_to_generate(session, place, tokens_a_character) : 1;
        if (its < confidence) confidence = its;
        if (probe->answers.context > context) context = probe->answers.context;
        gv_query(session, (struct query){QUERY_UNLOAD, .model = place});
    }
    probe->answers.context = context;
    if (model->task == TASK_GENERATE) probe->answers.confidence = confidence;
}
