#include "program/llama_options.h"

#include "model/apis.h"

#include <string.h>

enum { MAYBE_ONE = 3 }; /* -fa had no value before September 2025 */

static const struct model_option options[] = {
    {" -m --model ", "MODEL", ROLE_SOURCE, 1},
    {" -hf -hfr --hf-repo ", "HF_REPO", ROLE_SOURCE, 1},
    {" -hff --hf-file ", "HF_FILE", ROLE_SOURCE, 1},
    {" -mu --model-url ", "MODEL_URL", ROLE_SOURCE, 1},
    {" -dr --docker-repo ", "DOCKER_REPO", ROLE_SOURCE, 1},
    {" --no-mmproj --no-mmproj-auto ", "NO_MMPROJ", ROLE_SOURCE, 0},
    {" -mm --mmproj ", "MMPROJ", ROLE_COMPANION, 1},
    {" -md --model-draft --spec-draft-model ", "MODEL_DRAFT", ROLE_COMPANION, 1},
    {" -md ", "SPEC_DRAFT_MODEL", ROLE_COMPANION, 1},

    {" --lora ", NULL, ROLE_PRIVATE, 1},
    {" --lora-scaled ", NULL, ROLE_PRIVATE, MAYBE_ONE},
    {" --control-vector ", NULL, ROLE_PRIVATE, 1},
    {" --control-vector-scaled ", NULL, ROLE_PRIVATE, MAYBE_ONE},
    {" --override-kv ", NULL, ROLE_PRIVATE, 1},

    {" -fa --flash-attn ", "FLASH_ATTN", ROLE_ATTENDS, MAYBE_ONE},
    {" -ctk --cache-type-k ", "CACHE_TYPE_K", ROLE_ATTENDS, 1},
    {" -ctv --cache-type-v ", "CACHE_TYPE_V", ROLE_ATTENDS, 1},

    {" -c --ctx-size ", "CTX_SIZE", ROLE_SIZES, 1},
    {" -np --parallel ", "N_PARALLEL", ROLE_SIZES, 1},
    {" -kvu --kv-unified -no-kvu --no-kv-unified ", "KV_UNIFIED", ROLE_SIZES, 0},
    {" --kv-unified-per-slot ", "KV_UNIFIED_PER_SLOT", ROLE_SIZES, 1},
    {" --swa-full ", "SWA_FULL", ROLE_SIZES, 0},
    {" -fitc --fit-ctx ", "FIT_CTX", ROLE_SIZES, 1},

    {" -dev --device ", "DEVICE", ROLE_PLACES, 1},
    {" -ngl --gpu-layers --n-gpu-layers ", "N_GPU_LAYERS", ROLE_PLACES, 1},
    {" -sm --split-mode ", "SPLIT_MODE", ROLE_PLACES, 1},
    {" -ts --tensor-split ", "TENSOR_SPLIT", ROLE_PLACES, 1},
    {" -mg --main-gpu ", "MAIN_GPU", ROLE_PLACES, 1},
    {" -ot --override-tensor ", "OVERRIDE_TENSOR", ROLE_PLACES, 1},
    {" -fit --fit ", "FIT", ROLE_PLACES, 1},
    {" -fitt --fit-target ", "FIT_TARGET", ROLE_PLACES, 1},

    {" -b --batch-size ", "BATCH", ROLE_COMPUTES, 1},
    {" -ub --ubatch-size ", "UBATCH", ROLE_COMPUTES, 1},
    {" -t --threads ", "THREADS", ROLE_COMPUTES, 1},
    {" -tb --threads-batch ", NULL, ROLE_COMPUTES, 1},
    {" -cmoe --cpu-moe ", "CPU_MOE", ROLE_COMPUTES, 0},
    {" -ncmoe --n-cpu-moe ", "N_CPU_MOE", ROLE_COMPUTES, 1},
    {" -ncffn --n-cpu-ffn ", "N_CPU_FFN", ROLE_COMPUTES, 1},
    {" --moe-cache-mib ", "MOE_CACHE_MIB", ROLE_COMPUTES, 1},
    {" --moe-cache-cpu-share ", "MOE_CACHE_CPU_SHARE", ROLE_COMPUTES, 1},
    {" -kvo --kv-offload -nkvo --no-kv-offload ", "KV_OFFLOAD", ROLE_COMPUTES, 0},
    {" -nkvo ", "NO_KV_OFFLOAD", ROLE_COMPUTES, 0},
    {" --op-offload --no-op-offload ", NULL, ROLE_COMPUTES, 0},
    {" --repack -nr --no-repack ", "REPACK", ROLE_COMPUTES, 0},
    {" --no-host ", "NO_HOST", ROLE_COMPUTES, 0},
    {" --mmap --no-mmap ", "MMAP", ROLE_COMPUTES, 0},
    {" --no-mmap ", "NO_MMAP", ROLE_COMPUTES, 0},
    {" -lm --load-mode ", "LOAD_MODE", ROLE_COMPUTES, 1},
    {" -lzm --lazy-mode ", "LAZY_MODE", ROLE_COMPUTES, 1},
    {" --rope-scaling ", "ROPE_SCALING_TYPE", ROLE_COMPUTES, 1},
    {" --rope-scale ", "ROPE_SCALE", ROLE_COMPUTES, 1},
    {" --rope-freq-base ", "ROPE_FREQ_BASE", ROLE_COMPUTES, 1},
    {" --rope-freq-scale ", "ROPE_FREQ_SCALE", ROLE_COMPUTES, 1},
    {" --yarn-orig-ctx ", "YARN_ORIG_CTX", ROLE_COMPUTES, 1},
    {" --yarn-ext-factor ", "YARN_EXT_FACTOR", ROLE_COMPUTES, 1},
    {" --yarn-attn-factor ", "YARN_ATTN_FACTOR", ROLE_COMPUTES, 1},
    {" --yarn-beta-slow ", "YARN_BETA_SLOW", ROLE_COMPUTES, 1},
    {" --yarn-beta-fast ", "YARN_BETA_FAST", ROLE_COMPUTES, 1},
    {" --control-vector-layer-range ", NULL, ROLE_COMPUTES, 2},
    {" --pooling ", "POOLING", ROLE_COMPUTES, 1},
    {" --embedding --embeddings ", "EMBEDDINGS", ROLE_COMPUTES, 0},
    {" --rerank --reranking ", "RERANKING", ROLE_COMPUTES, 0},

    {" --mmproj-offload --no-mmproj-offload ", "MMPROJ_OFFLOAD", ROLE_ASSISTS, 0},
    {" -mmdev --mmproj-device ", NULL, ROLE_ASSISTS, 1},
    {" -devd --device-draft --spec-draft-device ", NULL, ROLE_ASSISTS, 1},
    {" -ngld --gpu-layers-draft --n-gpu-layers-draft --spec-draft-ngl ", "N_GPU_LAYERS_DRAFT",
     ROLE_ASSISTS, 1},
    {" -otd --override-tensor-draft --spec-draft-override-tensor ", NULL, ROLE_ASSISTS, 1},
    {" -cd --ctx-size-draft ", "CTX_SIZE_DRAFT", ROLE_ASSISTS, 1},
    {" -ctkd --cache-type-k-draft --spec-draft-type-k ", "SPEC_DRAFT_CACHE_TYPE_K", ROLE_ASSISTS,
     1},
    {" -ctvd --cache-type-v-draft --spec-draft-type-v ", "SPEC_DRAFT_CACHE_TYPE_V", ROLE_ASSISTS,
     1},
    {" -cmoed --cpu-moe-draft --spec-draft-cpu-moe ", "SPEC_DRAFT_CPU_MOE", ROLE_ASSISTS, 0},
    {" -ncmoed --n-cpu-moe-draft --spec-draft-n-cpu-moe ", "SPEC_DRAFT_N_CPU_MOE", ROLE_ASSISTS, 1},
    {" --spec-draft-n-max ", "SPEC_DRAFT_N_MAX", ROLE_ASSISTS, 1},
    {" --spec-draft-n-ubatch ", "SPEC_DRAFT_N_UBATCH", ROLE_ASSISTS, 1},
    {" --spec-type ", "SPEC_TYPE", ROLE_ASSISTS, 1},
};

static bool lists_flag(const char *flags, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = flags; (at = strstr(at, " -")) != NULL; at++) {
        size_t same = 0;
        /* In a long flag, `_` stands for `-`. */
        while (
            same < size && at[1 + same] != ' ' &&
            (at[1 + same] == word[same] || (same > 1 && at[1 + same] == '-' && word[same] == '_')))
            same++;
        if (same == size && at[1 + size] == ' ') return true;
    }
    return false;
}

bool gv_has_flag(const struct model_option *option, const char *flag)
{
    return lists_flag(option->flags, flag);
}

bool gv_means_off(const char *value)
{
    return gv_is_among(value, WORDS("off", "0", "false", "disabled"));
}

static size_t words_of(const struct model_option *option, text_list command, size_t at)
{
    if (option->values != MAYBE_ONE) return 1 + option->values;
    /* A file's scale is a word of its own in older builds, and follows a colon in newer ones. */
    size_t words = option->role == ROLE_PRIVATE ? 2 : 1;
    const char *next = at + words < command.count ? command.at[at + words] : "";
    if (option->role == ROLE_PRIVATE) return words + (*next && !next[strspn(next, "0123456789.-")]);
    return words + (*next && (*next != '-' || gv_same(next, "-1")));
}

static struct given_option option_at(text_list command, size_t at)
{
    for (size_t i = 0; *command.at[at] == '-' && i < COUNT(options); i++) {
        if (!gv_has_flag(&options[i], command.at[at])) continue;
        size_t words = words_of(&options[i], command, at);
        /* llama-bench's switches take 0 or 1. */
        if (!options[i].values && at + 1 < command.count && gv_same(command.at[at + 1], "0")) break;
        if (at + words <= command.count) return (struct given_option){&options[i], at, words};
    }
    /* What follows these is the user's text, whatever it looks like. */
    bool has_text =
        lists_flag(" -p --prompt -sys --system-prompt -r --reverse-prompt ", command.at[at]);
    return (struct given_option){NULL, at, has_text ? 2 : 1};
}

given_list gv_given_options(struct arena *arena, text_list command)
{
    given_list given = {0};
    for (size_t at = 0; at < command.count;) {
        struct given_option one = option_at(command, at);
        if (one.option) APPEND(arena, given, one);
        at += one.words;
    }
    return given;
}

const struct model_option *gv_model_option_in(const char *variable)
{
    if (!gv_starts(variable, LLAMA_VARIABLE(""))) return NULL;
    for (size_t i = 0; i < COUNT(options); i++)
        if (gv_same(options[i].variable, variable + strlen(LLAMA_VARIABLE("")))) return &options[i];
    return NULL;
}

const char *gv_variable_for_key(struct arena *arena, const char *key)
{
    if (gv_model_option_in(key)) return key;
    const char *flag = gv_format(arena, "--%s", key);
    for (size_t i = 0; i < COUNT(options); i++) {
        const struct model_option *option = &options[i];
        /* Such a row has the flags for on and for off. The program reads the file anyway. */
        bool is_ambiguous = !option->values && strstr(option->flags, " --no-");
        if (option->variable && !is_ambiguous &&
            (gv_has_flag(option, flag) || gv_has_flag(option, flag + 1)))
            return gv_format(arena, LLAMA_VARIABLE("%s"), option->variable);
    }
    return NULL;
}

const char *gv_option_value(text_list arguments, variable_list variables, const char *flag)
{
    const char *value = NULL;
    EACH (const struct variable, variable, variables) {
        const struct model_option *option = gv_model_option_in(variable->name);
        if (option && variable->value && gv_has_flag(option, flag))
            value = option->values ? variable->value : gv_means_off(variable->value) ? NULL : "";
    }
    for (size_t at = 0; at < arguments.count;) {
        struct given_option one = option_at(arguments, at);
        if (one.option && gv_has_flag(one.option, flag))
            value = one.words > 1 ? arguments.at[at + 1] : "";
        at += one.words;
    }
    return value;
}
