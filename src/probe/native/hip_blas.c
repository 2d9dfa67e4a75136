/* A multiply through rocBLAS, which has kernels for fewer GPUs than the runtime lists. */
#include "probe/native/hip.h"

#include "os/file.h"
#include "os/host.h"

struct rocblas {
    ROCBLAS_FUNCTIONS(DECLARE_FUNCTION)
};
#define IMPORT(name, ...) {#name, offsetof(struct rocblas, name)},
static const struct import imports[] = {ROCBLAS_FUNCTIONS(IMPORT)};

static bool judge(struct probe *probe, const struct hip_device *self, const char *function,
                  int result)
{
    static const struct error_code codes[] = {
        {GV_rocblas_status_memory_error, STATUS_BUSY, "out of memory"},
        {GV_rocblas_status_internal_error, STATUS_ERROR, "rocblas_status_internal_error"},
    };
    if (result == GV_rocblas_status_arch_mismatch || result == GV_rocblas_status_not_implemented ||
        result == GV_rocblas_status_excluded_from_build)
        return gv_hip_no_kernels(probe, self, "rocBLAS");
    return gv_judge(probe, codes, COUNT(codes), function, result);
}

/* A rocBLAS of another release works through a second runtime, which does not know the first one's
 * memory. On Windows all releases have one name, and only its imports tell. */
static const char *library_names(struct probe *probe, int major)
{
    const char *names = major > 5 ? gv_format(probe->arena, "librocblas.so.%d", major - 2)
                                  : "librocblas.so.3:librocblas.so.0";
    return gv_names_here(probe, "rocblas.dll", names);
}

/* Where rocBLAS will look for its kernels, or NULL. */
static const char *kernel_folder(struct arena *arena, const char *library)
{
    static const char *const places[] = {"../rocblas/library", "library", "rocblas/library"};
    const char *chosen = gv_value(gv_host_environment(arena), "ROCBLAS_TENSILE_LIBPATH");
    if (!gv_empty(chosen)) return chosen;
    for (size_t i = 0; gv_is_absolute(library) && i < COUNT(places); i++) {
        const char *folder = gv_format(arena, "%s/%s", gv_folder_of(arena, library), places[i]);
        if (gv_file_facts(folder).is_folder) return folder;
    }
    return NULL;
}

/* rocBLAS aborts where it has no kernels, and gives "Illegal seek" for a reason. That end is
 * certain only if the folder serves other targets, and has nothing for this one or for a whole
 * family. */
static bool lacks_kernels(const char *folder, const char *gfx)
{
    struct arena scratch = {0};
    text_list names = gv_list_folder(&scratch, folder);
    bool serves_any = false, serves_this = false;
    EACH (const char *, name, names) {
        serves_any |= gv_contains_any_case(*name, "gfx");
        serves_this |= gv_contains_any_case(*name, gfx) || gv_contains_any_case(*name, "generic");
    }
    bool lacks = serves_any && !serves_this && !scratch.failed;
    gv_arena_free(&scratch);
    return lacks;
}

bool gv_rocblas_open(struct probe *probe, void *device)
{
    struct hip_device *self = device;
    gv_enter(probe, STAGE_COMPILE, CHECK_BLAS);
    const char *path = NULL, *names = library_names(probe, self->hip->major);
    void *library =
        gv_open_companion_of(probe, self->hip->library, "hipMalloc", self->hip->path, names, &path);
    self->blas = gv_import(probe, library, imports, COUNT(imports), sizeof *self->blas);
    if (!self->blas) return false;
    const char *folder = kernel_folder(probe->arena, path);
    if (folder && self->gfx && lacks_kernels(folder, self->gfx))
        return gv_hip_no_kernels(probe, self, "rocBLAS");
    return CALL(judge, self, self->blas, rocblas_create_handle, &self->blas_handle);
}

bool gv_rocblas_multiply(struct probe *probe, const struct hip_device *device)
{
    const float one = 1, zero = 0;
    const int n = MATRIX_SIDE;
    return CALL(judge, device, device->blas, rocblas_sgemm, device->blas_handle,
                GV_rocblas_operation_transpose, GV_rocblas_operation_none, n, n, n, &one,
                device->slots[SLOT_A], n, device->slots[SLOT_B], n, &zero,
                device->slots[SLOT_PRODUCT], n);
}
