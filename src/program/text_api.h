/* A server that keeps its models in a store, and is asked in text because it takes no tokens. */
#ifndef GPUVET_PROGRAM_TEXT_API_H
#define GPUVET_PROGRAM_TEXT_API_H

#include "base/json.h"
#include "model/inventory.h"

enum query_kind { QUERY_CONTINUE, QUERY_EMBED, QUERY_PLACE, QUERY_UNLOAD };

struct query {
    enum query_kind kind;
    size_t model;        /* its place in the model's `stored` */
    const char *text;    /* needs no escaping in JSON */
    uint32_t generated;  /* tokens */
    uint32_t likeliest;  /* how many candidates are wanted for each */
    bool is_constrained; /* to tokens that are whole characters, and do not end the text */
    bool on_cpu, has_one_thread;
};

struct web_request {
    const char *path, *body; /* without a body it is a GET */
};

struct likely_token {
    const char *text;
    double logarithm;
};

/* Zeroed where it does not say. */
struct text_reply {
    LIST(struct likely_token) likeliest; /* for the first token that was generated */
    bool has_text;
    yyjson_val *vector;
    uint32_t prompt_tokens, generated;
    double prompt_ms, generation_ms;
    uint32_t context; /* these two answer QUERY_PLACE */
    bool is_on_cpu;
};

struct text_api {
    /* The model that stands for all that have these names. Its problem is the first one's. */
    struct model (*find)(struct arena *arena, const struct program *program, text_list names,
                         variable_list environment);
    /* Makes an empty folder the home of a server that has only this model, and edits its variables
     * to fit. Gives NULL, or why not. */
    const char *(*furnish)(struct arena *arena, const struct model *model, const char *folder,
                           variable_list *environment);
    enum model_task (*task_of)(struct arena *arena, const struct model *model, size_t place);
    struct web_request (*request)(struct arena *arena, struct query query);
    struct text_reply (*read)(struct arena *arena, yyjson_val *reply);
};

#endif
