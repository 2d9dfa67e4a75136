/* Compiles only if gpuvet's declarations of ggml's ABI agree with the real headers. */
#include <ggml-alloc.h>
#include <ggml-backend.h>

#define GGML_TYPES_SUPPLIED
typedef enum ggml_type ggml_enum;
typedef enum ggml_status ggml_result;
typedef enum ggml_backend_dev_type ggml_device_type;
typedef enum ggml_log_level ggml_level;
typedef enum ggml_prec ggml_precision;
typedef enum ggml_sort_order ggml_sorting;
typedef struct ggml_init_params ggml_params;
typedef struct ggml_backend_dev_props ggml_props;

#include "../../../src/probe/ggml/abi.h"

#define HAS_TYPE(value, ...) _Generic(value, __VA_ARGS__ : 1, default : 0)
#define SAME_FUNCTION(result, name, ...)                                                           \
    _Static_assert(HAS_TYPE(&ggml_##name, result(*)(__VA_ARGS__)), #name);
GGML_NEEDED_FUNCTIONS(SAME_FUNCTION)
GGML_OPTIONAL_FUNCTIONS(SAME_FUNCTION)
GGML_REGISTRY_FUNCTIONS(SAME_FUNCTION)

/* A header has one of these or both. Declaring one again is an error only if it differs. */
#define DECLARE(result, name, ...) result ggml_##name(__VA_ARGS__);
GGML_PRECISION_FUNCTIONS(DECLARE)

#define SAME_OR_OLDER(result, name, ...)                                                           \
    _Static_assert(HAS_TYPE(&ggml_##name, result(*)(__VA_ARGS__)) ||                               \
                       HAS_TYPE(&ggml_##name, older_##name),                                       \
                   #name);
typedef void (*older_backend_tensor_copy_async)(ggml_stream *, ggml_stream *, ggml_tensor *,
                                                ggml_tensor *);
typedef ggml_scheduler *(*older_backend_sched_new)(ggml_stream **, ggml_buffer_type **, int, size_t,
                                                   bool);
GGML_VARYING_FUNCTIONS(SAME_OR_OLDER)
_Static_assert(HAS_TYPE((ggml_dequantiser)0, ggml_to_float_t), "dequantisers");

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
SAME(TYPE_F32, GGML_TYPE_F32);
SAME(TYPE_F16, GGML_TYPE_F16);
SAME(TYPE_Q4_0, GGML_TYPE_Q4_0);
SAME(TYPE_Q5_0, GGML_TYPE_Q5_0);
SAME(TYPE_Q8_0, GGML_TYPE_Q8_0);
SAME(TYPE_Q4_K, GGML_TYPE_Q4_K);
SAME(TYPE_Q5_K, GGML_TYPE_Q5_K);
SAME(TYPE_Q6_K, GGML_TYPE_Q6_K);
SAME(TYPE_I32, GGML_TYPE_I32);
SAME(TYPE_I64, GGML_TYPE_I64);
SAME(TYPE_BF16, GGML_TYPE_BF16);
SAME(TYPE_MXFP4, GGML_TYPE_MXFP4);
SAME(LARGEST_FIRST, GGML_SORT_ORDER_DESC);
SAME(RESULT_SUCCESS, GGML_STATUS_SUCCESS);
SAME(RESULT_ALLOC_FAILED, GGML_STATUS_ALLOC_FAILED);
SAME(PRECISION_F32, GGML_PREC_F32);
SAME(DEVICE_CPU, GGML_BACKEND_DEVICE_TYPE_CPU);
SAME(DEVICE_GPU, GGML_BACKEND_DEVICE_TYPE_GPU);
SAME(sizeof(int), sizeof(ggml_enum));
SAME(sizeof(int), sizeof(ggml_device_type));

#define SAME_PLACE(ours, field, theirs, their_field)                                               \
    SAME(offsetof(struct ours, field), offsetof(theirs, their_field))
SAME(sizeof(struct init_params), sizeof(ggml_params));
SAME_PLACE(init_params, size, ggml_params, mem_size);
SAME_PLACE(init_params, memory, ggml_params, mem_buffer);
SAME_PLACE(init_params, no_alloc, ggml_params, no_alloc);
_Static_assert(sizeof(struct device_props) >= sizeof(ggml_props), "room for the properties");
SAME_PLACE(device_props, free_bytes, ggml_props, memory_free);
SAME_PLACE(device_props, total_bytes, ggml_props, memory_total);
SAME_PLACE(device_props, type, ggml_props, type);

#ifdef BACKEND_API_1
SAME(DEVICE_IGPU, GGML_BACKEND_DEVICE_TYPE_ACCEL);
#else
SAME(DEVICE_IGPU, GGML_BACKEND_DEVICE_TYPE_IGPU);
SAME(DEVICE_ACCEL, GGML_BACKEND_DEVICE_TYPE_ACCEL);
SAME_PLACE(device_props, id, ggml_props, device_id);
#endif
