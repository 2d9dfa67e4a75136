/* A stand-in for ggml, which no package offers for mingw-w64. It has ggml's names, its split into
 * DLLs and its way of finding plugins, and can multiply matrices of floats. */
#ifndef TESTS_WINDOWS_GGML_H
#define TESTS_WINDOWS_GGML_H

#include "fault.h"

#include <stdint.h>

struct device {
    char label[32], name[SETTING_ROOM], pci[SETTING_ROOM];
    int type;
    void (*before_multiply)(const struct device *device);
};

struct backend {
    int api_version;
    const char *name;
    size_t count;
    struct device devices[4];
};

struct backend *ggml_backend_opencl_reg(void);
void ggml_backend_load_all(void);
size_t ggml_backend_reg_count(void);
struct backend *ggml_backend_reg_get(size_t index);
size_t ggml_backend_reg_dev_count(struct backend *backend);
const char *ggml_version(void);

#endif
