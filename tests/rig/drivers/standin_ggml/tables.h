/* ggml's plugin tables, which its installed headers leave opaque. Only what has kept its place from
 * backend API 1 to 3 is declared; the rest is found by looking at the CPU backend's objects. */
#ifndef RIG_STANDIN_GGML_TABLES_H
#define RIG_STANDIN_GGML_TABLES_H

#include <ggml-backend.h>

enum { MOST_SLOTS = 32 }; /* a slot is the room for a pointer */

struct ggml_backend_buffer_type {
    const char *(*name)(ggml_backend_buffer_type_t);
    ggml_backend_buffer_t (*alloc)(ggml_backend_buffer_type_t, size_t);
#ifdef BACKEND_API_3 /* this table is the exception. An "odd" backend does without it */
    void *alloc_several;
    size_t (*alignment)(ggml_backend_buffer_type_t);
    void *skip[3];
#else
    size_t (*alignment)(ggml_backend_buffer_type_t);
    void *skip[2];
#endif
    bool (*is_host)(ggml_backend_buffer_type_t);
#ifdef OLLAMA
    void *alloc_nothing;
#endif
    ggml_backend_dev_t device;
    void *user;
    bool only_measures; /* Ollama's ggml writes this */
};

struct ollama_props {
    const char *name, *description;
    size_t memory_free;
    const char *id;
    size_t memory_total;
    enum ggml_backend_dev_type type;
    const char *pci;
    bool async, host_buffer, other_abilities[2];
    int driver_version[2], architecture[2], integrated;
    const char *library;
};

struct ggml_backend_buffer { /* ggml allocates these */
    void (*release)(ggml_backend_buffer_t);
};

struct ggml_backend {
    ggml_guid_t guid;
    const char *(*name)(ggml_backend_t);
    void (*release)(ggml_backend_t);
    void *skip;
    void (*read_async)(ggml_backend_t, const struct ggml_tensor *, void *, size_t, size_t);
    void *rest[MOST_SLOTS];
};
enum { COPY_BEFORE_COMPUTE = 6, WAIT_BEFORE_COMPUTE = 5 };

struct ggml_backend_device {
    const char *(*name)(ggml_backend_dev_t);
    const char *(*description)(ggml_backend_dev_t);
    void (*memory)(ggml_backend_dev_t, size_t *, size_t *);
    enum ggml_backend_dev_type (*type)(ggml_backend_dev_t);
    void (*props)(ggml_backend_dev_t, struct ggml_backend_dev_props *);
    ggml_backend_t (*open)(ggml_backend_dev_t, const char *);
    ggml_backend_buffer_type_t (*buffers)(ggml_backend_dev_t);
    ggml_backend_buffer_type_t (*host_buffers)(ggml_backend_dev_t);
    void *buffer_from_host;
    bool (*can_run)(ggml_backend_dev_t, const struct ggml_tensor *);
    bool (*can_use)(ggml_backend_dev_t, ggml_backend_buffer_type_t);
    bool (*wants)(ggml_backend_dev_t, const struct ggml_tensor *);
    void *rest[MOST_SLOTS];
};

struct ggml_backend_reg {
    int version;
    const char *(*name)(ggml_backend_reg_t);
    size_t (*count)(ggml_backend_reg_t);
    ggml_backend_dev_t (*device)(ggml_backend_reg_t, size_t);
    void *rest[MOST_SLOTS];
};

/* Backend API 1 has neither of these, nor a device's id. */
enum { TYPE_INTEGRATED = 2, FLAG_COMPUTE = 16 };
#define HAS_DEVICE_IDS (GGML_BACKEND_DEVICE_TYPE_ACCEL > 2)

void ggml_log_internal(enum ggml_log_level level, const char *format, ...);

#endif
