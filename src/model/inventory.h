/* What files say about a machine and a program, before any driver code has run. */
#ifndef GPUVET_MODEL_INVENTORY_H
#define GPUVET_MODEL_INVENTORY_H

#include "model/model.h"
#include "model/request.h"
#include "model/setup.h"
#include "model/status.h"

enum driver_form {
    FORM_NATIVE,    /* an ICD or a vendor's runtime */
    FORM_LINKED,    /* a ggml backend that libggml imports: always loaded */
    FORM_PLUGIN,    /* a ggml backend in a folder that ggml searches */
    FORM_EXTRA,     /* the ggml backend that GGML_BACKEND_PATH names */
    FORM_ADAPTERS,  /* the OS's own list of adapters, where reading it loads drivers (DXGI) */
    FORM_PROGRAM,   /* a program with ggml built into it, which lists its devices itself */
    FORM_FRAMEWORK, /* an engine other than ggml, which only the program's interpreter can load */
};

struct driver {
    const char *id;       /* unique: the manifest if there is one, else the library */
    const char *api;      /* for a ggml backend its own name: "hip", "sycl", "cpu" */
    const char *library;  /* a full path where it was found, else as the manifest spells it */
    const char *manifest; /* Vulkan's .json or OpenCL's .icd */
    enum driver_form form;
    text_list architectures; /* if there are any, its program takes no other */
    bool listed_again; /* its loader is told of it several times, and lists its devices as often */
    /* Why it is not to be probed: masked (detail: the variable's name), unsupported (another
     * architecture, no loader) or error (a broken manifest, a missing library). Else untested. */
    struct outcome problem;
    const char *built_on; /* the vendor's library that a backend imports: "libcudart.so.13" */
    text_list lacks;      /* the libraries that it needs, and that no search finds */
    text_list found_in;   /* folders that would mend that, and change nothing else if searched */
    const char *library_path; /* under which a spare takes its place; absent if none is safe */
};
typedef LIST(struct driver) driver_list;

/* An implicit Vulkan layer that is switched on; or, with no manifest, whatever layers the variable
 * of this name switches on. */
struct layer {
    const char *name, *manifest, *library;
    const char *off_variable, *off_value; /* the manifest's disable_environment */
};
typedef LIST(struct layer) layer_list;

/* An accelerator as the OS sees it. Sizes are 0 where unknown. */
struct adapter {
    const char *pci, *luid, *name;
    uint32_t vendor, product; /* PCI ids */
    enum kind kind;           /* only where the OS really tells */
    const char *kernel_driver, *kernel_driver_version;
    const char *architecture; /* the gfx name, from KFD's topology */
    const char *kfd_node;     /* the n in HSA_OVERRIDE_GFX_VERSION_n */
    uint64_t vram_bytes, gtt_bytes;
    uint64_t used_vram_bytes; /* at this moment */
    const char *load_file;    /* tells how busy it is, in percent */
    text_list denied_nodes;   /* device nodes that this user may not open */
    text_list missing_nodes;  /* and those that are not there */
};

/* An option that bears on devices, in a file that the program reads. */
struct stored_option {
    const char *flag, *value;
    bool is_preset;   /* in the file of presets; else in one that is read before all else */
    uint32_t section; /* counts the presets; 0 for what holds for all */
    size_t at, size;  /* where its value stands in the file; a record does not keep that */
};
typedef LIST(struct stored_option) stored_list;

/* An engine that is installed for an interpreter: a framework, or one with a ggml. */
struct package {
    const char *name, *version; /* as its installer knows them */
    const char *folder;
    const char
        *api; /* that a framework is built for; "cpu" also for a ggml with no other backend */
    bool is_framework, from_conda;
    bool is_its_ggml; /* the one that stands for the program's */
};

/* A setting of the program's own under which it uses no GPU. */
struct cpu_only {
    const char *by; /* "-ng"; absent if there is none */
    bool is_default;
};

/* What the environment of an interpreter holds. */
struct installed {
    const char *interpreter;       /* links resolved */
    LIST(struct package) packages; /* those that the program seems to use */
    text_list unused;              /* the names of the rest */
    text_list others; /* what else it may reach a device through; gpuvet cannot see into those */
    bool may_use_any_api;     /* through those, so that each is checked with gpuvet's own kernels */
    bool is_guessed;          /* its text names no package, so all count */
    const char *problem;      /* why the environment, or a package, cannot be looked into */
    struct cpu_only cpu_only; /* as far as its text tells */

    /* For the framework. */
    const char *runtime;      /* its own copy of its API's */
    const char *core;         /* the library that imports all that it needs */
    text_list checker;        /* the command that takes the family's check_script */
    const char *first_folder; /* where it is, if the interpreter alone would not look there */
    text_list files;          /* that change with it */
    uint64_t named_place;     /* the last of its devices that the program's text names by number */
};

struct program {
    const char *path;       /* symlinks resolved; absent for --ggml alone and for a plain scan */
    const char *folder;     /* the folder whose plugins a mirror can withhold */
    const char *ggml;       /* libggml, if found */
    const char *ggml_base;  /* libggml-base; absent if the program's ggml was not found */
    const char *bundle;     /* where its ggml is or should be, if that is as in program/bundle.h */
    text_list flaws;        /* warnings about that */
    text_list search_first; /* folders that the program searches before the system's (RPATH) */
    text_list search_last;  /* those that come after the user's library path (RUNPATH) */
    text_list apis;         /* APIs whose libraries it imports, however indirectly */
    const char *family;     /* the name of its row in program/ */
    bool of_first_family;   /* all that a record of 0.1 says of that */
    bool ignores_variables; /* those that its family usually reads */
    bool loads_plugins;     /* its ggml links no backend, or it imports ggml_backend_load_all */
    bool is_script;         /* or anything else that is no binary */
    bool is_from_conda;
    stored_list stored; /* in the order in which it applies them */
    bool has_config;    /* a file sets options for it, before all others */
    bool has_read_presets;
    const char *presets; /* the text of that file, which a record does not keep */
    struct model model;
    struct installed installed;
    text_list lister; /* the command by which it lists its devices, if gpuvet cannot */
};

/* A library through which a program reaches ICDs: the copy that this program would get. Where a
 * model is named, the one that tells a card's free memory stands among them. */
#define MEMORY_GAUGE "nvml"
struct loader {
    const char *api, *library;
};

struct inventory {
    const char *os;        /* "linux", "windows" or "macos" */
    const char *machine;   /* a board's model, where firmware names one (Jetson) */
    const char *container; /* "docker", "podman", "apptainer" or "kubernetes", where it matters */
    bool elevated;         /* the Vulkan loader ignores its variables */
    uint64_t memory_bytes, available_bytes; /* the host's; available counts reclaimable cache */
    struct program program;
    driver_list drivers; /* ggml backends in the order that the program loads them */
    driver_list spares;  /* other copies of those runtimes that have listed no device */
    LIST(struct loader) loaders;
    layer_list layers;
    LIST(struct adapter) adapters;
    const struct ldcache *ldcache; /* for later searches; absent until read, and in a record */
};

const struct driver *gv_find_driver(const struct inventory *inventory, const char *id);
/* The loader's library, or NULL. */
const char *gv_find_loader(const struct inventory *inventory, const char *api);
/* The driver of FORM_PROGRAM, or NULL. */
const struct driver *gv_program_driver(const struct inventory *inventory);
bool gv_is_backend(const struct driver *driver);
/* The variables that switch Vulkan layers on; it ends with NULL. */
extern const char *const gv_layer_switches[];
/* Whether the layer stands for those that a variable switches on. */
bool gv_is_layer_switch(const struct layer *layer);
/* Whether --api and --compute let the driver be used. */
bool gv_is_wanted(const struct request *request, const struct driver *driver);

#endif
