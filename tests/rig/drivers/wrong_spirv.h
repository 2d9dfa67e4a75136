/* For fault_vk_icd.c: rewrites SPIR-V so that each value is damaged as it leaves the shader. */
#ifndef RIG_WRONG_SPIRV_H
#define RIG_WRONG_SPIRV_H

#include "fault.h"

enum {
    SPIRV_BOUND = 3,
    SPIRV_HEADER = 5,
    OP_CAPABILITY = 17,
    CAN_FLOAT16 = 9,
    CAN_INT16 = 22,
    CAN_INT8 = 39,
    OP_TYPE_VOID = 19,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_MATRIX = 24,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_CONSTANT = 43,
    OP_LOAD = 61,
    OP_STORE = 62,
    OP_COPY_MEMORY = 63,
    OP_EXTRACT = 81,
    OP_INSERT = 82,
    OP_IMAGE_WRITE = 99,
    OP_IADD = 128,
    OP_FADD = 129,
    OP_IMUL = 132,
    OP_FMUL = 133,
    OP_SCALE = 143,
    OP_ATOMIC_STORE = 228,
    OP_ATOMIC_EXCHANGE = 229,
    OP_ATOMIC_IADD = 234,
    OP_ATOMIC_XOR = 242,
    OP_TYPE_COOP_MATRIX = 4456,
    OP_COOP_MATRIX_STORE = 4458,
    OP_ATOMIC_FADD = 6035,
    CLASS_UNIFORM = 2,
    CLASS_IMAGE = 11,
    CLASS_STORAGE_BUFFER = 12,
    CLASS_PHYSICAL_BUFFER = 5349,
};

struct rewrite {
    uint32_t *out, next_id;
    size_t words, room;
    struct {
        const uint32_t *declaration; /* of a type */
        uint32_t factor, offset;     /* of a scalar type: the constants we added */
        uint32_t type;               /* of a value */
    } * ids;
};

static uint32_t opcode(const uint32_t *inst)
{
    return inst[0] & 0xffff;
}
static uint32_t length(const uint32_t *inst)
{
    return inst[0] >> 16;
}

static void emit(struct rewrite *r, uint32_t op, const uint32_t *operands, uint32_t count)
{
    if (r->words + count + 1 > r->room) {
        r->room = 2 * (r->words + count + 1);
        r->out = allocated(realloc(r->out, r->room * sizeof *r->out));
    }
    r->out[r->words++] = (count + 1) << 16 | op;
    memcpy(r->out + r->words, operands, count * sizeof *operands);
    r->words += count;
}

/* Emits an instruction with a result type and a result, and returns the result. */
static uint32_t compute(struct rewrite *r, uint32_t op, uint32_t type, uint32_t count, uint32_t a,
                        uint32_t b, uint32_t c)
{
    emit(r, op, (uint32_t[]){type, r->next_id, a, b, c}, 2 + count);
    return r->next_id++;
}

/* An integer or IEEE float type; other float formats have one more operand. */
static bool is_scalar(const uint32_t *inst)
{
    return opcode(inst) == OP_TYPE_INT || (opcode(inst) == OP_TYPE_FLOAT && length(inst) == 3);
}

/* A shader may store narrow types without declaring that it does arithmetic on them. */
static void add_capability(struct rewrite *r, const uint32_t *scalar)
{
    uint32_t bits = scalar[2];
    uint32_t capability = opcode(scalar) == OP_TYPE_FLOAT ? CAN_FLOAT16
                          : bits == 16                    ? CAN_INT16
                                                          : CAN_INT8;
    if (bits < 32) emit(r, OP_CAPABILITY, &capability, 1);
}

/* 3x + 91 differs from x for every integer of every width. x/2 + 0.371 keeps
 * finite numbers finite and positive ones positive, so programs keep running. */
static void add_constants(struct rewrite *r, const uint32_t *scalar)
{
    uint32_t type = scalar[1], bits = scalar[2], words = bits == 64 ? 2 : 1;
    uint64_t factor = 3, offset = 91;
    if (opcode(scalar) == OP_TYPE_FLOAT) {
        factor = bits == 64 ? 0x3fe0000000000000 : bits == 32 ? 0x3f000000 : 0x3800;
        offset = bits == 64 ? 0x3fd7be76c8b43958 : bits == 32 ? 0x3ebdf3b6 : 0x35f0;
    }
    r->ids[type].factor =
        compute(r, OP_CONSTANT, type, words, (uint32_t)factor, (uint32_t)(factor >> 32), 0);
    r->ids[type].offset =
        compute(r, OP_CONSTANT, type, words, (uint32_t)offset, (uint32_t)(offset >> 32), 0);
}

/* Emits code that damages a value (of an array or matrix, the first element). */
static uint32_t damage(struct rewrite *r, uint32_t type, uint32_t value)
{
    const uint32_t *decl = r->ids[type].declaration;
    uint32_t op = decl ? opcode(decl) : 0, parts = 0;
    if (decl && is_scalar(decl)) {
        value = compute(r, op == OP_TYPE_INT ? OP_IMUL : OP_FMUL, type, 2, value,
                        r->ids[type].factor, 0);
        return compute(r, op == OP_TYPE_INT ? OP_IADD : OP_FADD, type, 2, value,
                       r->ids[type].offset, 0);
    }
    if (op == OP_TYPE_COOP_MATRIX && r->ids[decl[2]].factor) /* its length is not known here */
        value = compute(r, OP_SCALE, type, 2, value, r->ids[decl[2]].factor, 0);
    if (op == OP_TYPE_VECTOR) parts = decl[3];
    if (op == OP_TYPE_STRUCT) parts = length(decl) - 2;
    if (op == OP_TYPE_ARRAY || op == OP_TYPE_MATRIX || op == OP_TYPE_COOP_MATRIX) parts = 1;
    for (uint32_t i = 0; i < parts; i++) {
        uint32_t part_type = decl[op == OP_TYPE_STRUCT ? 2 + i : 2];
        uint32_t part = damage(r, part_type, compute(r, OP_EXTRACT, part_type, 2, value, i, 0));
        value = compute(r, OP_INSERT, type, 3, part, value, i);
    }
    return value;
}

/* The type a pointer points to if that is outside the shader, else 0. */
static uint32_t external_type(const struct rewrite *r, uint32_t pointer)
{
    const uint32_t *decl = r->ids[r->ids[pointer].type].declaration;
    if (!decl || opcode(decl) != OP_TYPE_POINTER) return 0;
    return decl[2] == CLASS_UNIFORM || decl[2] == CLASS_IMAGE || decl[2] == CLASS_STORAGE_BUFFER ||
                   decl[2] == CLASS_PHYSICAL_BUFFER
               ? decl[3]
               : 0;
}

/* The position of the operand that this instruction writes outside the shader, else 0. */
static uint32_t written_operand(const struct rewrite *r, const uint32_t *inst)
{
    uint32_t op = opcode(inst);
    if (op == OP_IMAGE_WRITE) return 3;
    if (op == OP_STORE || op == OP_COOP_MATRIX_STORE) return external_type(r, inst[1]) ? 2 : 0;
    if (op == OP_ATOMIC_STORE) return external_type(r, inst[1]) ? 4 : 0;
    if (op == OP_ATOMIC_EXCHANGE || op == OP_ATOMIC_FADD ||
        (op >= OP_ATOMIC_IADD && op <= OP_ATOMIC_XOR))
        return external_type(r, inst[3]) ? 6 : 0;
    return 0;
}

static void rewrite_instruction(struct rewrite *r, const uint32_t *inst)
{
    uint32_t op = opcode(inst), type = op == OP_COPY_MEMORY ? external_type(r, inst[1]) : 0;
    if (type) {
        uint32_t value = damage(r, type, compute(r, OP_LOAD, type, 1, inst[2], 0, 0));
        emit(r, OP_STORE, (uint32_t[]){inst[1], value}, 2);
        return;
    }
    uint32_t at = written_operand(r, inst);
    uint32_t value = at ? damage(r, r->ids[inst[at]].type, inst[at]) : 0;
    emit(r, op, inst + 1, length(inst) - 1);
    if (at) r->out[r->words - length(inst) + at] = value;
    if (is_scalar(inst)) add_constants(r, inst);
}

/* Takes valid SPIR-V, as Vulkan requires. The caller frees the result. */
static uint32_t *corrupt_spirv(const uint32_t *code, size_t *bytes)
{
    const uint32_t *end = code + *bytes / sizeof *code, bound = code[SPIRV_BOUND];
    struct rewrite r = {.next_id = bound, .words = SPIRV_HEADER, .room = SPIRV_HEADER};
    r.ids = allocated(calloc(bound, sizeof *r.ids));
    r.out =
        memcpy(allocated(calloc(SPIRV_HEADER, sizeof *code)), code, SPIRV_HEADER * sizeof *code);
    for (const uint32_t *inst = code + SPIRV_HEADER; inst < end && length(inst);
         inst += length(inst))
        if (is_scalar(inst)) add_capability(&r, inst);
    for (const uint32_t *inst = code + SPIRV_HEADER; inst < end && length(inst);
         inst += length(inst)) {
        uint32_t op = opcode(inst);
        if ((op >= OP_TYPE_VOID && op < OP_TYPE_FORWARD_POINTER) || op == OP_TYPE_COOP_MATRIX)
            r.ids[inst[1]].declaration = inst;
        else if (length(inst) > 2 && inst[1] < bound && inst[2] < bound &&
                 r.ids[inst[1]].declaration)
            r.ids[inst[2]].type = inst[1]; /* only a result type can come first */
        rewrite_instruction(&r, inst);
    }
    r.out[SPIRV_BOUND] = r.next_id;
    *bytes = r.words * sizeof *code;
    free(r.ids);
    return r.out;
}

#endif
