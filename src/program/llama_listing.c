#include "program/llama_listing.h"

#include "program/llama_files.h"

#include <stdlib.h>
#include <string.h>

static bool is_called(const char *path, const char *name)
{
    const char *own = gv_base_name(path);
    size_t size = strcspn(own, ".");
    return size == strlen(name) && gv_starts(own, name) &&
           (!own[size] || gv_same_any_case(own + size, ".exe"));
}

bool gv_is_llama_server(const char *path)
{
    return is_called(path, "llama-server");
}

text_list gv_llama_lister(struct arena *arena, const struct program *program,
                          variable_list environment)
{
    text_list command = {0};
    if (!gv_has_harmless_configuration(arena, environment)) return command;
    APPEND(arena, command, program->path);
    if (is_called(program->path, "llama")) APPEND(arena, command, "server");
    APPEND(arena, command, "--list-devices");
    return command;
}

static uint64_t bytes_of(const char *mebibytes, char **end)
{
    uint64_t count = strtoull(mebibytes, end, 10);
    return count >> 40 ? 0 : count << 20;
}

/* "  CUDA0: NVIDIA H100 (81079 MiB, 80550 MiB free)". A name may have brackets of its own. */
static bool read_device(struct arena *arena, const char *line, struct own_device *device)
{
    const char *text = gv_trim(arena, line), *sizes = strrchr(text, '(');
    size_t size = strcspn(text, ": ");
    if (!gv_starts(line, "  ") || !size || text[size] != ':' || !sizes || sizes <= text + size ||
        !gv_matches(sizes, "(* MiB, * MiB free)"))
        return false;
    char *end;
    const char *name = text + size + 1;
    device->label = gv_copy_bytes(arena, text, size);
    device->name = gv_trim(arena, gv_copy_bytes(arena, name, (size_t)(sizes - name)));
    device->memory_bytes = bytes_of(sizes + 1, &end);
    if (gv_starts(end, " MiB, ")) device->free_bytes = bytes_of(end + strlen(" MiB, "), &end);
    return true;
}

bool gv_read_llama_devices(struct arena *arena, text_list lines, own_device_list *devices)
{
    bool has_begun = false;
    EACH (const char *, line, lines) {
        struct own_device device = {0};
        if (has_begun && read_device(arena, *line, &device)) APPEND(arena, *devices, device);
        has_begun |= strstr(*line, "Available devices:") != NULL;
    }
    return has_begun;
}
