/* The plugin tables of ggml 0.12, which its installed headers leave opaque. "skip" stands for
 * slots that the stand-in does not use. */
#ifndef RIG_STANDIN_GGML_TABLES_H
#define RIG_STANDIN_GGML_TABLES_H

#include <ggml-backend.h>

struct ggml_backend_buffer_type {
    const char *(*name)(ggml_backend_buffer_type_t);
    ggml_backend_buffer_t (*alloc)(ggml_backend_buffer_type_t, size_t);
    size_t (*alignment)(ggml_backend_buffer_type_t);
    void *skip[2];
    bool (*is_host)(ggml_backend_buffer_type_t);
    ggml_backend_dev_t device;
    void *user;
};

struct ggml_backend_buffer { /* leading part only: ggml allocates these */
    void (*release)(ggml_backend_buffer_t);
    void *skip[10];
    ggml_backend_buffer_type_t type;
};

struct ggml_backend {
    ggml_guid_t guid;
    const char *(*name)(ggml_backend_t);
    void (*release)(ggml_backend_t);
    void *skip1;
    void (*read_async)(ggml_backend_t, const struct ggml_tensor *, void *, size_t, size_t);
    void *skip2[3];
    void (*wait)(ggml_backend_t);
    void *skip3[4];
    enum ggml_status (*compute)(ggml_backend_t, struct ggml_cgraph *);
    void *skip4[3];
    ggml_backend_dev_t device;
    void *user;
};

struct ggml_backend_device {
    const char *(*name)(ggml_backend_dev_t);
    const char *(*description)(ggml_backend_dev_t);
    void (*memory)(ggml_backend_dev_t, size_t *, size_t *);
    enum ggml_backend_dev_type (*type)(ggml_backend_dev_t);
    void (*props)(ggml_backend_dev_t, struct ggml_backend_dev_props *);
    ggml_backend_t (*open)(ggml_backend_dev_t, const char *);
    ggml_backend_buffer_type_t (*buffers)(ggml_backend_dev_t);
    ggml_backend_buffer_type_t (*host_buffers)(ggml_backend_dev_t);
    void *skip1;
    bool (*can_run)(ggml_backend_dev_t, const struct ggml_tensor *);
    bool (*can_use)(ggml_backend_dev_t, ggml_backend_buffer_type_t);
    bool (*wants)(ggml_backend_dev_t, const struct ggml_tensor *);
    void *skip2[3];
    ggml_backend_reg_t registry;
    void *user;
};

struct ggml_backend_reg {
    int version;
    const char *(*name)(ggml_backend_reg_t);
    size_t (*count)(ggml_backend_reg_t);
    ggml_backend_dev_t (*device)(ggml_backend_reg_t, size_t);
    void *skip[2];
};

#endif
