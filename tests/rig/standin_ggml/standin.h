/* A ggml backend plugin for tests. It presents pretend GPUs to an unmodified
 * llama.cpp, computes on that build's own CPU backend, and fails on request.
 * Linux only; written for ggml 0.12 (backend API 2).
 *
 * Build:  standin_ggml() in parts.py compiles the files of this folder into one library.
 * Use:    copy it beside the llama.cpp executable under one of the names below.
 *         It loads the libggml-cpu that lies beside libggml-base, never libggml.
 *         A llama.cpp with linked backends (no GGML_BACKEND_DL) may not look for
 *         plugins unless an option makes it: --list-devices, --device, or the
 *         harmless LLAMA_ARG_OVERRIDE_TENSOR='^$=CPU'. Use log= to be sure it ran.
 *
 *   file                registry  devices    masks
 *   libggml-hip.so      ROCm      ROCm0..    ROCR_VISIBLE_DEVICES, then
 *                                            HIP_ (if unset, CUDA_)VISIBLE_DEVICES
 *   libggml-cuda.so     CUDA      CUDA0..    CUDA_DEVICE_ORDER, CUDA_VISIBLE_DEVICES
 *   libggml-opencl.so   OpenCL    GPUOpenCL  calls the real clGetPlatformIDs; with
 *                                            no platform there is no device
 *   libggml-hexagon.so  HTP       HTP0..     none
 *
 * A mask lists indices or unique prefixes of GPU-<uuid>; a bad entry ends the list,
 * and the survivors are renumbered in list order.
 *
 * A copy named NAME.so reads NAME.so.conf beside it: one line for
 * the backend, then one per device, each of comma-separated settings. Blank lines
 * and lines starting with # are skipped. For example, libggml-hip.so.conf:
 *
 *   backend=hip,log=used.log
 *   name=Bad iGPU,type=igpu,pci=0000:0e:00.0,fault=mulmat:abort,fault=poison
 *   name=Good dGPU,pci=0000:03:00.0,mem=16304
 *
 * Backend:
 *   backend=hip|cuda|opencl|hexagon   must agree with the file name
 *   log=FILE   append "PID EXE BACKEND PCI-OR-NAME" when a device first computes in
 *              a process, even if it then fails. The name may contain spaces.
 *   fault=load:ACTION, fault=exit:ACTION   with the actions of fault_vk_icd.c
 * Device:
 *   name=TEXT  type=gpu|igpu  mem=MIB (default 8192; 0 is unreported, unlimited)
 *   pci=0000:03:00.0   required for hip and cuda, refused for the others
 *   uuid=HEX           up to 32 digits, zero-filled; hip uses the first 16
 *   async=MS           graphs run on a worker thread, each after this delay, unless
 *                      HIP_LAUNCH_BLOCKING (cuda: CUDA_LAUNCH_BLOCKING) is non-zero
 *   fault=KIND         may be repeated
 *     mulmat:abort     abort at any MUL_MAT
 *     blas:abort       abort at an F32, F16 or BF16 MUL_MAT of more than 16 columns
 *     poison           while this device is visible, those abort on all its siblings too
 *     STAGE:ACTION     STAGE is enumerate (during registration, if this device is
 *                      visible), context or compute
 *     wrong            MUL_MAT results are wrong
 *     wrong:quant      the same, for quantised weights only
 *     wrong:f16        the same, for F16 weights only
 *     wrong:vector     the same, at one column only
 *     noop             MUL_MAT does nothing and reports success
 *     nan              the last value of a MUL_MAT is NaN
 *     stubborn         it stays asynchronous under *_LAUNCH_BLOCKING
 *     hostrace         (hip, cuda) asynchronous, by default async=20, and claims it can
 *                      compute from pinned host buffers. Nothing is corrupted here: the
 *                      caller may overwrite inputs that a queued graph has yet to read.
 *
 * GGML_CUDA_NO_PINNED makes host allocations plain CPU buffers; as in the real backend,
 * the host buffer type is still offered. Bad or missing settings, or a ggml whose
 * tables differ from those in tables.h, end the process with status 78.
 */
#ifndef RIG_STANDIN_GGML_H
#define RIG_STANDIN_GGML_H

#define _GNU_SOURCE
#include "../fault.h"
#include "tables.h"

#include <stdatomic.h>

#define UNUSED __attribute__((unused))
#define GPU(device) ((struct gpu *)(device)->user)
#define CUDA_LIKE (flavour == HIP || flavour == CUDA)
#define STORE(array, ...) ((size_t)snprintf(array, sizeof array, __VA_ARGS__) < sizeof array)

enum { MOST_GPUS = 16 };
enum { HIP, CUDA, OPENCL, HEXAGON };
enum { ENUMERATE, CONTEXT, COMPUTE };
enum {
    MULMAT,
    BLAS,
    POISON,
    WRONG,
    WRONG_QUANT,
    WRONG_F16,
    WRONG_VECTOR,
    NOOP,
    NAN_,
    HOSTRACE,
    STUBBORN,
    FAULTS
};

struct gpu {
    struct ggml_backend_device table;
    struct ggml_backend_buffer_type buffers;
    char label[32], name[128], pci[24], uuid[48];
    uint32_t mem, delay_ms;
    struct {
        bool has[FAULTS];
        enum action at[3];
    } faults;
    bool integrated, async;
    atomic_size_t used;
    atomic_int logged_pid;
};

/* settings.c reads these as the library is loaded. */
extern struct gpu gpus[MOST_GPUS];
extern size_t gpu_count;
extern int flavour;
extern const char *const registry_names[];
void log_first_use(struct gpu *g);

/* masks.c */
extern struct gpu *visible[MOST_GPUS];
extern size_t visible_count;
void choose_visible(void);

/* streams.c */
ggml_backend_t stream_open(ggml_backend_dev_t device, const char *params);
/* Waits for one stream, or for all of them if backend is NULL. */
void stream_wait(ggml_backend_t backend);

/* devices.c */
extern bool poisoned;
extern ggml_backend_dev_t cpu_device;
extern void (*cpu_set_threads)(ggml_backend_t, int);

#endif
