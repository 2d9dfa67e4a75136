/* A ggml backend for tests, for Linux and Windows and any version of ggml. It presents pretend
 * devices to an unmodified program, computes on that build's own CPU backend, and fails on request.
 *
 * Build:  standin_ggml() in parts.py compiles the files of this folder into one library. It loads
 *         the libggml-cpu that lies beside libggml-base, unless it is linked to one (-DLINKS_CPU).
 *         -DENTRY=ggml_backend_odd_reg gives it the entry point of a linked backend. With
 *         -DLINKS_OPENCL it imports the OpenCL loader, and has a device for each platform.
 *         -DOLLAMA builds it for the patched ggml of Ollama 0.24.
 * Use:    copy it beside the program. A llama.cpp with linked backends may not look for plugins
 *         unless an option makes it: --list-devices, --device, or the harmless
 *         LLAMA_ARG_OVERRIDE_TENSOR='^$=CPU'. Use log= to be sure that it ran.
 *
 *   backend=  registry  devices    masks
 *   hip       ROCm      ROCm0..    ROCR_VISIBLE_DEVICES, then HIP_ (if unset, CUDA_)VISIBLE_DEVICES
 *   cuda      CUDA      CUDA0..    CUDA_DEVICE_ORDER, CUDA_VISIBLE_DEVICES
 *   opencl    OpenCL    GPUOpenCL  calls the real clGetPlatformIDs; no platform, no device
 *   hexagon   HTP       HTP0..     none
 *   odd       Odd       Odd0..     none. gpuvet has never heard of it. Its buffers are the CPU's
 *
 * A mask lists indices or unique prefixes of GPU-<uuid>; a bad entry ends the list, and the
 * survivors are renumbered in list order. On Windows they keep their order, and ROCR's is not read.
 *
 * fault.h has the form of the settings, and actions.h the ACTIONs. For example:
 *
 *   backend=hip,log=used.log
 *   name=Bad iGPU,type=igpu,pci=0000:0e:00.0,fault=mulmat:abort,fault=poison
 *   name=Good dGPU,pci=0000:03:00.0,mem=16304,trap=wrong/op:MUL_MAT/type:q6_K
 *
 * Backend line
 *   backend=NAME   as above, and first
 *   log=FILE       append "PID EXE BACKEND PCI-OR-NAME" when a device first computes in a process,
 *                  even if it then fails
 *   fault=load:ACTION, fault=start:ACTION (at its entry point), fault=exit:ACTION
 *   api=N  count=N  score=N   the backend API, number of devices and score that it claims
 * Device line
 *   name=TEXT  label=TEXT  type=gpu|igpu|accel
 *   pci=0000:03:00.0   required for hip and cuda, refused for the others
 *   id=TEXT            what ggml gives in its place, as it stands
 *   uuid=HEX           up to 32 digits, zero-filled; hip uses the first 16
 *   mem=MIB            default 8192, for odd 4096; 0 is unreported and unlimited
 *   taken=MIB          what other programs hold. If none is left, a new stream aborts with "out of
 *                      memory", as in the CUDA backend
 *   slow=FACTOR        every operation takes this many times as long
 *   async=MS           graphs run on a worker thread, each after this delay, unless
 *                      HIP_LAUNCH_BLOCKING (cuda: CUDA_LAUNCH_BLOCKING) is non-zero
 *   host=ok|lossy      (odd) offers pinned buffers; if lossy, queued reads deliver nothing
 *   copy=lost          a copy from another device reports success and does nothing
 *   refuse=TEXT        logs this and aborts when it is asked for its properties
 *   unless=VARIABLE    the device has no faults while this variable is set, or all of A+B are
 *   trap=EFFECT[/CONDITION...]   may be repeated; traps.c has these, and their short forms
 *   fault=KIND         may be repeated
 *     STAGE:ACTION     STAGE is enumerate (during registration, if this device is visible), context
 *                      or compute
 *     mulmat:abort     abort at any MUL_MAT
 *     blas:abort       abort at an F32, F16 or BF16 MUL_MAT of more than 16 columns
 *     poison           while this device is visible, those abort on all its siblings too
 *     wrong, wrong:quant, wrong:f16, wrong:vector, noop, nan   traps at MUL_MAT
 *     greedy           it takes large batches from the host, whatever GGML_OP_OFFLOAD_MIN_BATCH is
 *     stubborn         it stays asynchronous under *_LAUNCH_BLOCKING
 *     hostrace         (hip, cuda) asynchronous, by default async=20, and claims it can compute
 *                      from pinned host buffers. Nothing is corrupted here: the caller may
 *                      overwrite inputs that a queued graph has yet to read.
 *
 * GGML_CUDA_NO_PINNED makes host allocations plain CPU buffers; as in the real backend, the host
 * buffer type is still offered.
 */
#ifndef RIG_STANDIN_GGML_H
#define RIG_STANDIN_GGML_H

#define _GNU_SOURCE
#include "../fault.h"
#include "tables.h"

#include <stdatomic.h>

#define UNUSED __attribute__((unused))
#define GPU(device) ((struct gpu *)(device))
#define CUDA_LIKE (backend.flavour == HIP || backend.flavour == CUDA)
#define STORE(array, ...) ((size_t)snprintf(array, sizeof array, __VA_ARGS__) < sizeof array)
#define SLOT(table, index) ((void **)(table))[index]

enum { MOST_GPUS = 16, MOST_TRAPS = 8, TEXT_ROOM = 128 };
enum { ODD, HIP, CUDA, OPENCL, HEXAGON };
enum { LOAD, START, EXIT };
enum { AT_ENUMERATE, AT_CONTEXT, AT_COMPUTE };
enum { MULMAT, BLAS, POISON, HOSTRACE, STUBBORN, GREEDY, KINDS };
enum effect { ABORTS, FLIPS, SHRINKS, SPREADS_NAN, ENDS_IN_NAN, IDLES, FAILS, LACKS, ACTS };

struct trap {
    enum effect effect;
    action *act;
    uint32_t width, tokens, most, graphs;
    char op[32], type[16], weights[16], file[64], says[TEXT_ROOM];
};

struct faults {
    bool has[KINDS], loses_copies, loses_reads;
    action *at[3];
    char refusal[TEXT_ROOM];
    struct trap traps[MOST_TRAPS];
    size_t trap_count;
};

struct gpu {
    struct ggml_backend_device table;
    struct ggml_backend_buffer_type buffers;
    char label[32], name[TEXT_ROOM], pci[24], id[32], uuid[48];
    enum ggml_backend_dev_type type;
    uint32_t mem, taken, slow, delay_ms;
    struct faults faults;
    bool async, pins, cured;
    atomic_size_t used, graphs;
    atomic_int logged_pid;
};

/* settings.c reads these as the library is loaded. */
extern struct backend {
    int flavour;
    const char *name;
    struct path folder, log;
    action *faults[3];
    uint32_t api, claimed_count, score;
    struct gpu gpus[MOST_GPUS];
    size_t gpu_count;
} backend;
void *add_gpu(const char *library);
void log_first_use(struct gpu *g);

/* cpu.c: the CPU backend, and the places in ggml's tables that it shows. */
extern struct cpu {
    ggml_backend_reg_t registry;
    ggml_backend_dev_t device;
    void (*set_threads)(ggml_backend_t, int);
    void (*release_buffer)(ggml_backend_buffer_t);
    size_t devices_registry, streams_device, streams_compute, buffers_type;
} cpu;
void load_cpu(void);

/* masks.c */
extern struct gpu *visible[MOST_GPUS];
extern size_t visible_count;
void choose_visible(void);

/* traps.c */
bool parse_trap(struct faults *faults, const char *key, const char *value);
bool is_op(const struct ggml_tensor *node, const char *name);
bool meets_trap(const struct gpu *g, const struct ggml_tensor *node, enum effect effect);
/* The faults that end or stall the process at a node, and those that change its result. */
void spring_before(const struct gpu *g, const struct ggml_tensor *node);
void spring_after(const struct gpu *g, struct ggml_tensor *node);
/* As the CUDA backend ends at any error. */
_Noreturn void abort_with(const char *words);

/* streams.c */
ggml_backend_t stream_open(ggml_backend_dev_t device, const char *params);
/* Waits for one stream, or for all of them if `stream` is NULL. */
void stream_wait(ggml_backend_t stream);

#endif
