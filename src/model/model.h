/* The user's model, which a command names, and what it answered in a trial. */
#ifndef GPUVET_MODEL_MODEL_H
#define GPUVET_MODEL_MODEL_H

#include "model/setup.h"
#include "model/speed.h"

enum model_task { TASK_GENERATE, TASK_EMBED, TASK_RANK };

struct model {
    bool is_named;
    bool is_recalled;    /* by a lesson, from an earlier check */
    bool is_only_stored; /* its server's store holds no other */
    const char *problem; /* why it cannot be checked */
    enum model_task task;
    uint64_t bytes;
    text_list traits;  /* for rules: "projector", "draft" */
    text_list options; /* the arguments that bear on computing, but for those that name files */
    variable_list settings; /* the variables that do */
    /* Named or not: the values that the user's options and files give to the program's variables,
     * or need them to have. A name may come several times. */
    variable_list held;

    /* These stay out of records. */
    const char *name;
    text_list server;     /* the command that serves it, with the options that name its files */
    text_list companions; /* further options, for a draft model or a projector */
    text_list stored;     /* the manifests, where it stands for one or more models of a store */
    text_list parsers;    /* the program's files that may read its options */
    text_list files;      /* all that its answers depend on, beside the drivers */
};

/* In place of a micro-batch: only the last request is made, which has about 75 tokens. */
enum { SHORT_REQUEST = 0 };

/* What an order asks of the model's server. */
struct model_run {
    text_list arguments;
    uint32_t batch;    /* the tokens in a full micro-batch of the user's, or SHORT_REQUEST */
    bool is_reference; /* on the CPU and without the companions, if the host has the memory */
    const char *room;  /* how full the devices are, where that could matter */
    /* Of a bench, in words. Such a trial is never cached. It times the model, without the
     * companions, or else tells what the cards are doing. */
    const char *moment;
};

/* Trained models reach CONFIDENT. docs/internals/checks.md has the measurements. */
enum { MILLION = 1000000, CONFIDENT = 700000 };

/* A row that only parts those of two models. */
#define NEXT_MODEL "-"

struct answers {
    /* One for each position or vector: "KEY:VALUE KEY:VALUE", in millionths. The keys are tokens,
     * or places in a vector whose absolute values add up to 1. */
    text_list rows;
    uint32_t confidence; /* in millionths: how well it foresaw a text that it had just been given; 0
                          * if it does not generate */
    uint32_t context;    /* the tokens that one request may have */
    uint32_t layers, offloaded;
    bool can_fit; /* the program would fit the model into the free memory, if its options let it */
    text_list found; /* of a search: the names that the drivers' files hold */
    struct rate prompt, generation;
    load_list loads;
};

#endif
