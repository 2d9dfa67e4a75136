#include "probe/native/kernels.h"

#define BODY                                                                                       \
    "    float sum = 0;\n"                                                                         \
    "    for (unsigned k = 0; k < 64; k++)\n"                                                      \
    "        sum += a[id % 64 * 64 + k] * b[id / 64 * 64 + k];\n"                                  \
    "    product[id] = sum;\n"                                                                     \
    "}\n"

const char gv_opencl_kernel[] =
    "__kernel void multiply(__global const float *a, __global const float *b,\n"
    "                       __global float *product)\n"
    "{\n"
    "    unsigned id = get_global_id(0);\n" BODY;

/* The compiler's own builtins need no header and no device library. */
const char gv_hip_kernel[] = "extern \"C\" __attribute__((global))\n"
                             "void multiply(const float *a, const float *b, float *product)\n"
                             "{\n"
                             "    unsigned id = __builtin_amdgcn_workgroup_id_x() * 64 +\n"
                             "                  __builtin_amdgcn_workitem_id_x();\n" BODY;

/* The oldest dialect that still serves, so that every driver can compile it for every card. */
const char gv_ptx_kernel[] =
    ".version 3.2\n"
    ".target sm_30\n"
    ".address_size 64\n"
    ".visible .entry multiply(.param .u64 a, .param .u64 b, .param .u64 product)\n"
    "{\n"
    "    .reg .pred more;\n"
    "    .reg .u32 row, column, id, k;\n"
    "    .reg .u64 at_a, at_b, at_product;\n"
    "    .reg .f32 x, y, sum;\n"
    "    mov.u32 row, %tid.x;\n"
    "    mov.u32 column, %ctaid.x;\n"
    "    mad.lo.u32 id, column, 64, row;\n"
    "    ld.param.u64 at_a, [a];\n"
    "    ld.param.u64 at_b, [b];\n"
    "    ld.param.u64 at_product, [product];\n"
    "    mad.wide.u32 at_a, row, 256, at_a;\n"
    "    mad.wide.u32 at_b, column, 256, at_b;\n"
    "    mad.wide.u32 at_product, id, 4, at_product;\n"
    "    mov.f32 sum, 0f00000000;\n"
    "    mov.u32 k, 0;\n"
    "next:\n"
    "    ld.f32 x, [at_a];\n"
    "    ld.f32 y, [at_b];\n"
    "    fma.rn.f32 sum, x, y, sum;\n"
    "    add.u64 at_a, at_a, 4;\n"
    "    add.u64 at_b, at_b, 4;\n"
    "    add.u32 k, k, 1;\n"
    "    setp.lt.u32 more, k, 64;\n"
    "    @more bra next;\n"
    "    st.f32 [at_product], sum;\n"
    "    ret;\n"
    "}\n";

/* glslang cannot write OpenCL's dialect of SPIR-V, and what can is too large to ask for at build
 * time, so this one is assembled here. */
/* clang-format off */
enum opcode {
    MEMORY_MODEL = 14, ENTRY_POINT = 15, CAPABILITY = 17, TYPE_VOID = 19, TYPE_BOOL = 20,
    TYPE_INT = 21, TYPE_FLOAT = 22, TYPE_VECTOR = 23, TYPE_POINTER = 32, TYPE_FUNCTION = 33,
    CONSTANT = 43, FUNCTION = 54, PARAMETER = 55, FUNCTION_END = 56, VARIABLE = 59, LOAD = 61,
    STORE = 62, ELEMENT = 70, DECORATE = 71, EXTRACT = 81, ADD = 128, FLOAT_ADD = 129,
    SUBTRACT = 130, TIMES = 132, FLOAT_TIMES = 133, MODULO = 137, LESS = 176, PHI = 245,
    LABEL = 248, BRANCH = 249, BRANCH_IF = 250, RETURN = 253,
};
enum operand {
    CAN_ADDRESSES = 4, CAN_KERNEL = 6, CAN_INT64 = 11, PHYSICAL64 = 2, OPENCL = 2, KERNEL = 6,
    BUILT_IN = 11, READ_ONLY = 22, GLOBAL_INVOCATION_ID = 28, INPUT = 1, CROSS_WORKGROUP = 5,
};
enum id {
    void_type = 1, bool_type, size_type, float_type, size3_type, input_type, floats_type,
    kernel_type, zero, one, side, float_zero, global_id, kernel, a, b, product, start, loop, end,
    ids, id, row, row_start, column_start, k, next_k, sum, next_sum, a_index, b_index, at_a, at_b,
    at_product, x, y, term, more, id_bound,
};

#define OP(opcode, ...) \
    (uint32_t)(sizeof(uint32_t[]){0, __VA_ARGS__} / sizeof(uint32_t)) << 16 | (opcode), __VA_ARGS__
#define BARE_OP(opcode) 1 << 16 | (opcode)
#define LETTERS(a, b, c, d) (a) | (b) << 8 | (c) << 16 | (d) << 24

const uint32_t gv_spirv_kernel[] = {
    0x07230203, 0x00010000, 0, id_bound, 0,
    OP(CAPABILITY, CAN_ADDRESSES),
    OP(CAPABILITY, CAN_KERNEL),
    OP(CAPABILITY, CAN_INT64),
    OP(MEMORY_MODEL, PHYSICAL64, OPENCL),
    OP(ENTRY_POINT, KERNEL, kernel, LETTERS('m', 'u', 'l', 't'), LETTERS('i', 'p', 'l', 'y'), 0,
       global_id),
    OP(DECORATE, global_id, BUILT_IN, GLOBAL_INVOCATION_ID),
    OP(DECORATE, global_id, READ_ONLY),

    OP(TYPE_VOID, void_type),
    OP(TYPE_BOOL, bool_type),
    OP(TYPE_INT, size_type, 64, 0),
    OP(TYPE_FLOAT, float_type, 32),
    OP(TYPE_VECTOR, size3_type, size_type, 3),
    OP(TYPE_POINTER, input_type, INPUT, size3_type),
    OP(TYPE_POINTER, floats_type, CROSS_WORKGROUP, float_type),
    OP(TYPE_FUNCTION, kernel_type, void_type, floats_type, floats_type, floats_type),
    OP(CONSTANT, size_type, zero, 0, 0),
    OP(CONSTANT, size_type, one, 1, 0),
    OP(CONSTANT, size_type, side, MATRIX_SIDE, 0),
    OP(CONSTANT, float_type, float_zero, 0),
    OP(VARIABLE, input_type, global_id, INPUT),

    OP(FUNCTION, void_type, kernel, 0, kernel_type),
    OP(PARAMETER, floats_type, a),
    OP(PARAMETER, floats_type, b),
    OP(PARAMETER, floats_type, product),
    OP(LABEL, start),
    OP(LOAD, size3_type, ids, global_id),
    OP(EXTRACT, size_type, id, ids, 0),
    OP(MODULO, size_type, row, id, side),
    OP(TIMES, size_type, row_start, row, side),
    OP(SUBTRACT, size_type, column_start, id, row),
    OP(BRANCH, loop),

    OP(LABEL, loop),
    OP(PHI, size_type, k, zero, start, next_k, loop),
    OP(PHI, float_type, sum, float_zero, start, next_sum, loop),
    OP(ADD, size_type, a_index, row_start, k),
    OP(ADD, size_type, b_index, column_start, k),
    OP(ELEMENT, floats_type, at_a, a, a_index),
    OP(ELEMENT, floats_type, at_b, b, b_index),
    OP(LOAD, float_type, x, at_a),
    OP(LOAD, float_type, y, at_b),
    OP(FLOAT_TIMES, float_type, term, x, y),
    OP(FLOAT_ADD, float_type, next_sum, sum, term),
    OP(ADD, size_type, next_k, k, one),
    OP(LESS, bool_type, more, next_k, side),
    OP(BRANCH_IF, more, loop, end),

    OP(LABEL, end),
    OP(ELEMENT, floats_type, at_product, product, id),
    OP(STORE, at_product, next_sum),
    BARE_OP(RETURN),
    BARE_OP(FUNCTION_END),
};
/* clang-format on */
const size_t gv_spirv_kernel_size = sizeof gv_spirv_kernel;
