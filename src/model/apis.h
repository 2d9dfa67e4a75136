/* All that gpuvet knows of each API, as one row of model/apis.def. */
#ifndef GPUVET_MODEL_APIS_H
#define GPUVET_MODEL_APIS_H

#include "base/text.h"

enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de, VENDOR_INTEL = 0x8086 };
enum { COMPUTE_GPU = 1, COMPUTE_NPU = 2, COMPUTE_CPU = 4 };

/* Best first. */
enum api_rank { RANK_OWN, RANK_OWN_LOW_LEVEL, RANK_PORTABLE, RANK_LEAST_SERVED };

/* Behind a loader stand ICDs, which can be hidden one by one. */
enum loader_kind { LOADER_NONE, LOADER_VULKAN, LOADER_OPENCL };

/* How well an API knows whether a GPU is integrated. */
enum kind_knowledge { KNOWS_KIND, KNOWS_UNIFIED_MEMORY, MAY_SAY_DISCRETE };

/* The variable that hides devices from a whole API. */
struct mask {
    const char *name;
    const char *none;     /* its value for no device: never empty, which Windows takes for unset */
    const char *prefix;   /* what stands before the list of indices */
    const char *fallback; /* another API's, which is read while this one is unset */
    const char *early;    /* outside Windows, one that acts before the runtime starts */
    bool reorders;        /* devices are listed in its order; with `early`, only where that acts */
    bool takes_tokens;    /* which, unlike its indices, do not depend on the driver's guesses */
    bool empty_is_unset;
    bool is_shared;    /* the vendor's other compute APIs obey it too */
    bool shares_cards; /* schedulers give out the vendor's cards by it */
};

struct api {
    const char *name;
    const char *const *aliases; /* what else people type */
    enum api_rank rank;
    unsigned serves; /* COMPUTE_ bits */
    uint32_t vendor; /* if it drives one vendor's devices only */
    enum loader_kind loader;
    enum kind_knowledge kinds;
    struct mask mask;
    bool has_slow_blas; /* loading that takes longer than the rest of a plain scan */

    /* The files of its loader or runtime, newest first. */
    const char *const *linux_files, *const *windows_files, *const *macos_files;
    const char *const *npu_files;   /* on Linux, the drivers that its loader opens for NPUs */
    const char *const *entry_stems; /* patterns for the same, under any version or wheel's name */
    const char *const *user_stems;  /* and for libraries on top of them */
    const char *const *variables;   /* patterns for those that its drivers read */

    const char *label;      /* what ggml puts before a device's position */
    const char *sole_label; /* or what it calls them all */
    const char *ggml_stem;  /* the X in ggml_backend_X_reg, if that is not `name` */
};
typedef LIST(const struct api) api_list;

api_list gv_apis(void);
/* A ggml backend that gpuvet has never heard of gets a row with no name and no mask. */
const struct api *gv_api(const char *name);
/* The files of the API's loader or runtime on a system such as "linux". */
const char *const *gv_api_files(const struct api *api, const char *os);
/* Whether a ggml backend of this name drives no local accelerator: cpu, blas, rpc and the like. */
bool gv_is_host_api(const char *name);
/* Whether a vendor's other driver for the same API is usually the better one. */
bool gv_is_second_choice(const char *driver_name);

#endif
