/* The JSON files that describe Vulkan's drivers and layers, read as leniently as the loader does.
 */
#ifndef GPUVET_SURVEY_INVENTORY_MANIFEST_H
#define GPUVET_SURVEY_INVENTORY_MANIFEST_H

#include "model/setup.h"

/* A driver or a layer. Text is absent where the manifest has none. */
struct manifest_entry {
    const char *library_path, *library_arch;
    const char *name, *type;
    struct variable enable, disable;
};

struct manifest {
    struct manifest_entry driver;
    LIST(struct manifest_entry) layers;
};

/* Fills a zeroed manifest from text that ends with a NUL. Gives NULL, or what is wrong with it. */
const char *gv_parse_manifest(struct arena *arena, const char *text, struct manifest *manifest);

#endif
