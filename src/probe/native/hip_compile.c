/* Compiles the kernel for an AMD GPU, with the hiprtc that belongs to the runtime. */
#include "probe/native/hip.h"

#include "probe/native/facts.h"

struct hiprtc {
    HIPRTC_FUNCTIONS(DECLARE_FUNCTION)
};
#define IMPORT(name, ...) {#name, offsetof(struct hiprtc, name)},
static const struct import imports[] = {HIPRTC_FUNCTIONS(IMPORT)};

static const struct hiprtc *open_hiprtc(struct probe *probe, const struct hip *hip)
{
    struct arena *arena = probe->arena;
    const struct hiprtc *rtc = gv_import(probe, hip->library, imports, COUNT(imports), sizeof *rtc);
    if (rtc && rtc->hiprtcCreateProgram) return rtc;
    const char *names = gv_names_here(
        probe,
        gv_format(arena, "hiprtc%02d%02d.dll:hiprtc%02d*.dll", hip->major, hip->minor, hip->major),
        gv_format(arena, "libhiprtc.so.%d", hip->major));
    return gv_import(probe, gv_open_companion(probe, hip->path, names, NULL), imports,
                     COUNT(imports), sizeof *rtc);
}

static bool judge(struct probe *probe, const void *unused, const char *function, int result)
{
    static const struct error_code codes[] = {
        {GV_HIPRTC_ERROR_OUT_OF_MEMORY, STATUS_BUSY, "out of memory"}};
    (void)unused;
    return gv_judge(probe, codes, COUNT(codes), function, result);
}

static bool mentions_any(struct arena *arena, const char *text, const char *parts)
{
    text_list list = gv_split(arena, parts, '|');
    EACH (const char *, part, list) {
        if (gv_contains_any_case(text, *part)) return true;
    }
    return false;
}

static bool build(struct probe *probe, const struct hip_device *device, const struct hiprtc *rtc,
                  void *program)
{
    struct arena *arena = probe->arena;
    const char *option = gv_format(arena, "--offload-arch=%s", device->target);
    if (!rtc->hiprtcCompileProgram) return gv_lacks(probe, "hiprtcCompileProgram");
    int result = rtc->hiprtcCompileProgram(program, 1, &option);
    if (!result) return true;

    size_t size = 0;
    char *log =
        ASK(rtc, hiprtcGetProgramLogSize, program, &size) ? gv_alloc(arena, size + 1, 1) : NULL;
    if (!log || !ASK(rtc, hiprtcGetProgramLog, program, log) || !*log)
        return judge(probe, NULL, "hiprtcCompileProgram", result);
    if (mentions_any(arena, log,
                     "invalid target|unsupported HIP gpu|unknown target|not a recognized"))
        return gv_hip_no_kernels(probe, device, "hiprtc");
    /* A compiler that is only half installed says nothing about programs that bring their code. */
    bool incomplete = mentions_any(arena, log, "cannot find|not found|no such file");
    return gv_fail(probe, incomplete ? STATUS_UNTESTED : STATUS_ERROR, "hiprtc: %s",
                   gv_log_line(arena, log));
}

const char *gv_hip_compile(struct probe *probe, const struct hip_device *device)
{
    struct hip *hip = device->hip;
    EACH (const struct hip_code, code, hip->compiled) {
        if (gv_same(code->target, device->target)) return code->bytes;
    }
    const struct hiprtc *rtc = device->gfx ? open_hiprtc(probe, hip) : NULL;
    if (!rtc) {
        gv_fail(probe, STATUS_UNTESTED, "copies work, but no kernel was run: %s",
                device->gfx ? "neither hiprtc nor rocBLAS is installed"
                            : "the GPU has no gfx name");
        return NULL;
    }
    void *program = NULL;
    size_t size = 0;
    if (!CALL(judge, NULL, rtc, hiprtcCreateProgram, &program, gv_hip_kernel, "multiply.hip", 0,
              NULL, NULL) ||
        !build(probe, device, rtc, program) ||
        !CALL(judge, NULL, rtc, hiprtcGetCodeSize, program, &size))
        return NULL;
    char *bytes = gv_alloc(probe->arena, size + 1, 1);
    if (!bytes || !CALL(judge, NULL, rtc, hiprtcGetCode, program, bytes)) return NULL;
    APPEND(probe->arena, hip->compiled, (struct hip_code){device->target, bytes});
    return bytes;
}
