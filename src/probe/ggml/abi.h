/* The part of ggml's ABI that gpuvet uses. It is declared here because the ggml that matters is the
 * program's, of any age. Only exported functions are called, on opaque pointers: ggml's tables and
 * operation numbers change without notice. A test compares this file with ggml's headers. */
#ifndef GPUVET_PROBE_GGML_ABI_H
#define GPUVET_PROBE_GGML_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The backend API's version is the first int of a ggml_backend_reg. */
enum { OLDEST_BACKEND_API = 1, NEWEST_BACKEND_API = 3 };

/* The test defines this, and supplies ggml's own types under these names. */
#ifndef GGML_TYPES_SUPPLIED
typedef int ggml_enum, ggml_result, ggml_device_type, ggml_level, ggml_precision, ggml_sorting;
typedef struct init_params ggml_params;
typedef struct device_props ggml_props;
#endif

typedef struct ggml_backend_reg ggml_reg;
typedef struct ggml_backend_device ggml_device;
typedef struct ggml_backend ggml_stream;
typedef struct ggml_backend_buffer_type ggml_buffer_type;
typedef struct ggml_backend_buffer ggml_buffer;
typedef struct ggml_backend_sched ggml_scheduler;
typedef struct ggml_context ggml_context;
typedef struct ggml_tensor ggml_tensor;
typedef struct ggml_cgraph ggml_graph;

enum {
    TYPE_F32 = 0,
    TYPE_F16 = 1,
    TYPE_Q4_0 = 2,
    TYPE_Q5_0 = 6,
    TYPE_Q8_0 = 8,
    TYPE_Q4_K = 12,
    TYPE_Q5_K = 13,
    TYPE_Q6_K = 14,
    TYPE_I32 = 26,
    TYPE_I64 = 27,
    TYPE_BF16 = 30,
    TYPE_MXFP4 = 39,
};

/* From backend API 2 on. In API 1, 2 is an accelerator and there is no integrated type. */
enum { DEVICE_CPU, DEVICE_GPU, DEVICE_IGPU, DEVICE_ACCEL, DEVICE_META };
enum { RESULT_ALLOC_FAILED = -2, RESULT_SUCCESS = 0 };
enum { ROPE_ADJACENT = 0, PRECISION_F32 = 10, LARGEST_FIRST = 1 };

struct init_params {
    size_t size;
    void *memory;
    bool no_alloc;
};

struct device_props {
    const char *name, *description;
    size_t free_bytes, total_bytes;
    int type;
    const char *id; /* from backend API 2 on */
    char rest[512]; /* ggml clears the whole of its own struct, which keeps growing */
};

/* The same in a patched ggml of backend API 2, which has members of its own. */
struct patched_props {
    const char *name, *description;
    size_t free_bytes;
    const char *token; /* for the vendor's mask: a UUID, or else the device's position */
    size_t total_bytes;
    int type;
    const char *id;
    bool abilities[4];
    int driver_version[2], architecture[2], is_integrated;
};

/* Each entry is X(result, name without "ggml_", parameters...). */
/* clang-format off */
#define GGML_NEEDED_FUNCTIONS(X) \
    X(const char *, backend_reg_name, ggml_reg *) \
    X(size_t, backend_reg_dev_count, ggml_reg *) \
    X(ggml_device *, backend_reg_dev_get, ggml_reg *, size_t) \
    X(const char *, backend_dev_name, ggml_device *) \
    X(const char *, backend_dev_description, ggml_device *) \
    X(ggml_device_type, backend_dev_type, ggml_device *) \
    X(void, backend_dev_memory, ggml_device *, size_t *, size_t *) \
    X(void, backend_dev_get_props, ggml_device *, ggml_props *) \
    X(ggml_stream *, backend_dev_init, ggml_device *, const char *) \
    X(ggml_buffer_type *, backend_dev_buffer_type, ggml_device *) \
    X(ggml_buffer_type *, backend_dev_host_buffer_type, ggml_device *) \
    X(bool, backend_dev_supports_op, ggml_device *, const ggml_tensor *) \
    X(bool, backend_dev_supports_buft, ggml_device *, ggml_buffer_type *) \
    X(ggml_buffer *, backend_buft_alloc_buffer, ggml_buffer_type *, size_t) \
    X(ggml_buffer *, backend_alloc_ctx_tensors, ggml_context *, ggml_stream *) \
    X(void *, backend_buffer_get_base, ggml_buffer *) \
    X(void, backend_buffer_clear, ggml_buffer *, uint8_t) \
    X(void, backend_buffer_free, ggml_buffer *) \
    X(void, backend_tensor_set, ggml_tensor *, const void *, size_t, size_t) \
    X(void, backend_tensor_get, const ggml_tensor *, void *, size_t, size_t) \
    X(void, backend_tensor_get_async, ggml_stream *, const ggml_tensor *, void *, size_t, size_t) \
    X(ggml_result, backend_graph_compute, ggml_stream *, ggml_graph *) \
    X(void, backend_synchronize, ggml_stream *) \
    X(ggml_context *, init, ggml_params) \
    X(void, free, ggml_context *) \
    X(ggml_tensor *, new_tensor_3d, ggml_context *, ggml_enum, int64_t, int64_t, int64_t) \
    X(const char *, type_name, ggml_enum) \
    X(size_t, nbytes, const ggml_tensor *) \
    X(int64_t, nelements, const ggml_tensor *) \
    X(void, set_input, ggml_tensor *) \
    X(ggml_graph *, new_graph_custom, ggml_context *, size_t, bool) \
    X(void, build_forward_expand, ggml_graph *, ggml_tensor *) \
    X(ggml_tensor *, mul_mat, ggml_context *, ggml_tensor *, ggml_tensor *) \
    X(ggml_tensor *, mul_mat_id, ggml_context *, ggml_tensor *, ggml_tensor *, ggml_tensor *) \
    X(ggml_tensor *, mul, ggml_context *, ggml_tensor *, ggml_tensor *) \
    X(ggml_tensor *, add, ggml_context *, ggml_tensor *, ggml_tensor *) \
    X(ggml_tensor *, get_rows, ggml_context *, ggml_tensor *, ggml_tensor *) \
    X(ggml_tensor *, argsort, ggml_context *, ggml_tensor *, ggml_sorting) \
    X(bool, backend_dev_offload_op, ggml_device *, const ggml_tensor *) \
    X(size_t, quantize_chunk, ggml_enum, const float *, void *, int64_t, int64_t, int64_t, \
      const float *) \
    X(ggml_tensor *, rms_norm, ggml_context *, ggml_tensor *, float) \
    X(ggml_tensor *, soft_max_ext, ggml_context *, ggml_tensor *, ggml_tensor *, float, float) \
    X(ggml_tensor *, rope, ggml_context *, ggml_tensor *, ggml_tensor *, int, int) \
    X(ggml_tensor *, flash_attn_ext, ggml_context *, ggml_tensor *, ggml_tensor *, ggml_tensor *, \
      ggml_tensor *, float, float, float) \
    X(void, backend_sched_free, ggml_scheduler *) \
    X(void, backend_sched_reset, ggml_scheduler *) \
    X(bool, backend_sched_alloc_graph, ggml_scheduler *, ggml_graph *) \
    X(ggml_result, backend_sched_graph_compute_async, ggml_scheduler *, ggml_graph *) \
    X(void, backend_sched_synchronize, ggml_scheduler *)

/* Needed too, but their declarations vary harmlessly: a source became const, and the scheduler
 * gained its last parameter, which an older one does not read. */
#define GGML_VARYING_FUNCTIONS(X) \
    X(void, backend_tensor_copy_async, ggml_stream *, ggml_stream *, const ggml_tensor *, \
      ggml_tensor *) \
    X(ggml_scheduler *, backend_sched_new, ggml_stream **, ggml_buffer_type **, int, size_t, bool, \
      bool)

/* Older builds lack some of these. */
#define GGML_OPTIONAL_FUNCTIONS(X) \
    X(const char *, version, void) \
    X(ggml_tensor *, set_rows, ggml_context *, ggml_tensor *, ggml_tensor *, ggml_tensor *) \
    X(ggml_tensor *, swiglu_split, ggml_context *, ggml_tensor *, ggml_tensor *) \
    X(void, log_set, ggml_logger, void *) \
    X(ggml_aborter, set_abort_callback, ggml_aborter)

/* A build has the first of these or its successor. */
#define GGML_PRECISION_FUNCTIONS(X) \
    X(void, flash_attn_ext_set_prec, ggml_tensor *, ggml_precision) \
    X(bool, prec_set_acc, ggml_tensor *, ggml_precision)

/* These are libggml's; all those above are libggml-base's. */
#define GGML_REGISTRY_FUNCTIONS(X) \
    X(size_t, backend_reg_count, void) \
    X(ggml_reg *, backend_reg_get, size_t) \
    X(ggml_reg *, backend_load, const char *)
/* clang-format on */

typedef void (*ggml_logger)(ggml_level level, const char *text, void *user);
typedef void (*ggml_aborter)(const char *message);
typedef void (*ggml_dequantiser)(const void *blocks, float *values, int64_t count);

#define GGML_FIELD(result, name, ...) result (*name)(__VA_ARGS__);
struct ggml {
    GGML_NEEDED_FUNCTIONS(GGML_FIELD)
    GGML_VARYING_FUNCTIONS(GGML_FIELD)
    GGML_OPTIONAL_FUNCTIONS(GGML_FIELD)
    GGML_PRECISION_FUNCTIONS(GGML_FIELD)
    GGML_REGISTRY_FUNCTIONS(GGML_FIELD)
    void *base; /* the library */
};

#endif
