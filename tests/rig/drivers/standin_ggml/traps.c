/* Faults at one operation. trap=EFFECT[/CONDITION...] springs wherever all its conditions are met.
 *
 * Effects
 *   abort        as the CUDA backend does at an error
 *   wrong, off   every second value has its sign flipped, or is 20% too small
 *   nan, lastnan every second value is NaN, or only the last
 *   noop         the result is never written
 *   fails        the result is right, and the graph reports an error
 *   lacks        the device says that it does not support this, and aborts if given it anyway
 *   any other ACTION of actions.h, such as hang or segv
 * Conditions
 *   op:NAME      as ggml_op_name gives it: MUL_MAT_ID, FLASH_ATTN_EXT
 *   type:NAME    some source has this type, as ggml_type_name gives it: q6_K
 *   weights:NAME it is a MUL_MAT whose weights have this type, or with "quant" any quantised one
 *   width:N      the first source's rows have exactly N elements
 *   tokens:N     the result has at least N tokens (columns of a multiply); most:N, at most N
 *   graphs:N     this process has given the device at least N graphs
 *   file:NAME    this file exists beside the library
 *   says:TEXT    no condition, but the last words
 *
 * Short forms, where WORD is an operation, a type of weights, or "all"
 *   wrong=WORD (off), wide=WORD (off, at several tokens), idle=WORD (noop), fails=WORD, lacks=WORD
 *   abort=TEXT   abort at a MUL_MAT, with these words
 */
#include "standin.h"

#include <ctype.h>

/* ---- settings ---- */

static bool parse_condition(struct trap *t, char *value)
{
    const char *key = next_field(&value, ':');
    if (!value) return false;
    if (SAME(key, "op")) return STORE(t->op, "%s", value);
    if (SAME(key, "type")) return STORE(t->type, "%s", value);
    if (SAME(key, "weights")) return STORE(t->weights, "%s", value);
    if (SAME(key, "file")) return STORE(t->file, "%s", value);
    if (SAME(key, "says")) return STORE(t->says, "%s", value);
    if (SAME(key, "width")) return parse_number(value, &t->width);
    if (SAME(key, "tokens")) return parse_number(value, &t->tokens);
    if (SAME(key, "most")) return parse_number(value, &t->most);
    return SAME(key, "graphs") && parse_number(value, &t->graphs);
}

static struct trap *add_trap(struct faults *faults, const char *description)
{
    static const char *const effects[] = {"abort", "wrong", "off",   "nan", "lastnan",
                                          "noop",  "fails", "lacks", NULL};
    char text[256], *rest = text;
    if (faults->trap_count == MOST_TRAPS || !STORE(text, "%s", description)) return NULL;
    struct trap *t = &faults->traps[faults->trap_count++];
    const char *name = next_field(&rest, '/');
    int effect = find_word(name, effects);
    t->effect = effect < 0 ? ACTS : (enum effect)effect;
    if (effect < 0 && !(t->act = find_action(name))) return NULL;
    while (rest)
        if (!parse_condition(t, next_field(&rest, '/'))) return NULL;
    return t;
}

bool parse_trap(struct faults *faults, const char *key, const char *value)
{
    static const char *const kinds[][2] = {
        {"wrong", "wrong/op:MUL_MAT"},      {"wrong:quant", "wrong/weights:quant"},
        {"wrong:f16", "wrong/weights:f16"}, {"wrong:vector", "wrong/op:MUL_MAT/most:1"},
        {"noop", "noop/op:MUL_MAT"},        {"nan", "lastnan/op:MUL_MAT"}};
    static const char *const keys[][2] = {{"wrong", "off"},
                                          {"wide", "off/tokens:2"},
                                          {"idle", "noop"},
                                          {"fails", "fails"},
                                          {"lacks", "lacks"}};
    struct trap *t = NULL;
    if (SAME(key, "trap")) return add_trap(faults, value);
    if (SAME(key, "abort"))
        return (t = add_trap(faults, "abort/op:MUL_MAT")) && STORE(t->says, "%s", value);
    for (size_t i = 0; SAME(key, "fault") && i < COUNT(kinds); i++)
        if (SAME(value, kinds[i][0])) return add_trap(faults, kinds[i][1]);
    for (size_t i = 0; i < COUNT(keys); i++)
        if (SAME(key, keys[i][0])) t = add_trap(faults, keys[i][1]);
    if (!t || SAME(value, "all")) return t;
    return isupper(*value) ? STORE(t->op, "%s", value) : STORE(t->weights, "%s", value);
}

/* ---- conditions ---- */

/* By name, since the numbers differ between versions. */
bool is_op(const struct ggml_tensor *node, const char *name)
{
    return SAME(ggml_op_name(node->op), name);
}

static bool has_type(const struct ggml_tensor *source, const char *name)
{
    return source && (SAME(name, "quant") ? ggml_is_quantized(source->type)
                                          : SAME(ggml_type_name(source->type), name));
}

static bool springs(const struct trap *t, const struct gpu *g, const struct ggml_tensor *node)
{
    bool typed = !*t->type;
    for (int k = 0; !typed && k < GGML_MAX_SRC; k++) typed = has_type(node->src[k], t->type);
    int64_t tokens = node->ne[is_op(node, "MUL_MAT_ID") || is_op(node, "FLASH_ATTN_EXT") ? 2 : 1];
    return typed && (!*t->op || is_op(node, t->op)) &&
           (!*t->weights || (is_op(node, "MUL_MAT") && has_type(node->src[0], t->weights))) &&
           (!t->width || (node->src[0] && node->src[0]->ne[0] == t->width)) &&
           tokens >= t->tokens && (!t->most || tokens <= t->most) && g->graphs >= t->graphs &&
           (!*t->file || exists(joined(backend.folder.text, t->file)));
}

static const struct trap *find_trap(const struct gpu *g, const struct ggml_tensor *node,
                                    enum effect effect)
{
    for (const struct trap *t = g->faults.traps; t < g->faults.traps + g->faults.trap_count; t++)
        if (t->effect == effect && springs(t, g, node)) return t;
    return NULL;
}

bool meets_trap(const struct gpu *g, const struct ggml_tensor *node, enum effect effect)
{
    return find_trap(g, node, effect) != NULL;
}

/* ---- effects ---- */

static void log_error(const char *words)
{
    ggml_log_internal(GGML_LOG_LEVEL_ERROR, "%s error: %s\n", backend.name, words);
}

_Noreturn void abort_with(const char *words)
{
    if (words) log_error(words);
    ggml_abort("ggml-cuda.cu", 102, "%s error", backend.name);
    abort();
}

static _Noreturn void abort_at_illegal_access(const struct gpu *g)
{
    unsigned index = 0;
    while (visible[index] != g) index++;
    log_error("an illegal memory access was encountered");
    ggml_log_internal(GGML_LOG_LEVEL_ERROR, "  current device: %u, in function compute\n", index);
    abort_with(NULL);
}

static bool is_poisoned(void)
{
    for (size_t i = 0; i < visible_count; i++)
        if (visible[i]->faults.has[POISON]) return true;
    return false;
}

void spring_before(const struct gpu *g, const struct ggml_tensor *node)
{
    bool product = is_op(node, "MUL_MAT");
    bool blas = product && !ggml_is_quantized(node->src[0]->type) && node->src[1]->ne[1] > 16;
    if ((product && g->faults.has[MULMAT]) || (blas && is_poisoned())) {
        fputs("ggml_cuda_compute_forward: MUL_MAT failed\n", stderr);
        abort_with(NULL);
    }
    if (blas && g->faults.has[BLAS]) {
        fputs("rocBLAS error: Cannot read TensileLibrary.dat: No such file or directory\n", stderr);
        abort();
    }
    if (meets_trap(g, node, LACKS)) abort_with("the operation is not supported");
    const struct trap *t = find_trap(g, node, ABORTS);
    if (t && *t->says) abort_with(t->says);
    if (t) abort_at_illegal_access(g);
    t = find_trap(g, node, ACTS);
    if (t && *t->says) log_error(t->says);
    if (t) t->act();
}

void spring_after(const struct gpu *g, struct ggml_tensor *node)
{
    if (!g->faults.trap_count) return;
    if (node->type != GGML_TYPE_F32 || node->view_src || !ggml_is_contiguous(node)) return;
    float *values = node->data;
    float factor = meets_trap(g, node, SPREADS_NAN) ? __builtin_nanf("")
                   : meets_trap(g, node, FLIPS)     ? -1
                   : meets_trap(g, node, SHRINKS)   ? 0.8F
                                                    : 1;
    for (int64_t i = 0; i < ggml_nelements(node); i += 2) values[i] *= factor;
    if (meets_trap(g, node, ENDS_IN_NAN)) values[ggml_nelements(node) - 1] = __builtin_nanf("");
}
