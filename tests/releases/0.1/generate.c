/* A llama.cpp program that looks after itself: it completes a prompt on the devices that work.
 *
 *     cc generate.c $(pkg-config --cflags --libs gpuvet llama) -o generate
 *     ./generate model.gguf "Once upon a time" 32
 */
#include <gpuvet-ggml.h>
#include <llama.h>

#include <stdio.h>
#include <stdlib.h>

enum { DEVICE_ROOM = 17, MAX_TOKENS = 512 };

static void show(void *user, gpuvet_level level, const char *line)
{
    (void)user;
    if (level <= GPUVET_INFO) fprintf(stderr, "gpuvet: %s\n", line);
}

static gpuvet_result decide(const char *program, gpuvet_plan **plan)
{
    gpuvet_request *request = gpuvet_request_new();
    if (!request) return GPUVET_NO_MEMORY;
    gpuvet_request_on_log(request, show, NULL);
    gpuvet_result result = gpuvet_request_load_defaults(request);
    if (result == GPUVET_OK) result = gpuvet_request_set(request, "for", program);
    if (result == GPUVET_OK) result = gpuvet_decide(request, plan);
    if (result != GPUVET_OK) show(NULL, GPUVET_WARNING, gpuvet_request_error(request));
    gpuvet_request_free(request);
    return result;
}

/* Takes the place of ggml_backend_load_all. If gpuvet fails, the program goes on without it. */
static ggml_backend_dev_t *working_devices(const char *program)
{
    static ggml_backend_dev_t devices[DEVICE_ROOM];
    gpuvet_plan *plan = NULL;
    gpuvet_result result = decide(program, &plan);
    if (result == GPUVET_OK) result = gpuvet_ggml_load(plan);
    if (result != GPUVET_OK && plan) show(NULL, GPUVET_WARNING, gpuvet_plan_error(plan));
    if (result == GPUVET_REFUSED) exit(1); /* the user's settings require a GPU */
    if (result != GPUVET_OK) ggml_backend_load_all();
    ggml_backend_dev_t *chosen = gpuvet_ggml_devices(plan, devices, DEVICE_ROOM);
    gpuvet_plan_free(plan);
    return chosen;
}

/* Prints the likeliest token, `wanted` times over. */
static bool complete(struct llama_context *context, const char *prompt, long wanted)
{
    const struct llama_vocab *vocabulary = llama_model_get_vocab(llama_get_model(context));
    llama_token tokens[MAX_TOKENS];
    int32_t count =
        llama_tokenize(vocabulary, prompt, (int32_t)strlen(prompt), tokens, MAX_TOKENS, true, true);
    struct llama_sampler *sampler = llama_sampler_init_greedy();
    bool ok = count > 0;
    for (long i = 0; ok && i < wanted; i++) {
        ok = llama_decode(context, llama_batch_get_one(tokens, count)) == 0;
        if (!ok) break;
        tokens[0] = llama_sampler_sample(sampler, context, -1);
        count = 1;
        if (llama_vocab_is_eog(vocabulary, tokens[0])) break;
        char piece[256];
        int32_t size = llama_token_to_piece(vocabulary, tokens[0], piece, sizeof piece, 0, false);
        if (size > 0) fwrite(piece, 1, (size_t)size, stdout);
    }
    putchar('\n');
    llama_sampler_free(sampler);
    return ok;
}

int main(int argc, char **argv)
{
    long wanted = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    if (wanted < 1 || wanted > MAX_TOKENS) {
        fprintf(stderr, "usage: generate MODEL PROMPT TOKENS (1 to %d)\n", MAX_TOKENS);
        return 2;
    }
    ggml_backend_dev_t *devices = working_devices(argv[0]);

    llama_backend_init();
    struct llama_model_params model_params = llama_model_default_params();
    model_params.devices = devices;
    model_params.n_gpu_layers = 999;
    struct llama_model *model = llama_model_load_from_file(argv[1], model_params);
    struct llama_context_params context_params = llama_context_default_params();
    context_params.n_ctx = 2 * MAX_TOKENS;
    struct llama_context *context = model ? llama_init_from_model(model, context_params) : NULL;
    bool ok = context && complete(context, argv[2], wanted);
    if (!ok) fputs("generate: the model did not load, or the prompt does not fit it\n", stderr);
    llama_free(context);
    llama_model_free(model);
    return ok ? 0 : 1;
}
