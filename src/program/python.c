/* A Python program. Its engines are packages of its environment: those with a shared ggml, and
 * PyTorch, which python_check.py checks. Only hiding steers it. */
#include "program/family.h"

#include "os/file.h"
#include "os/host.h"
#include "program/places.h"
#include "program/python_cpu.h"
#include "program/python_imports.h"
#include "program/shell_walk.h"

#include <string.h>

enum { MOST_TEXT_BYTES = 16 << 10 };

enum sort { SORT_GGML, SORT_TORCH, SORT_VENDORS_API, SORT_ANY_API };

struct known {
    enum sort sort;
    const char *module, *distribution;
    const char *variable; /* that names another folder for its libraries */
};

/* Any other package with a shared ggml is found by its files. */
static const struct known known_packages[] = {
    {SORT_GGML, "llama_cpp", "llama-cpp-python", "LLAMA_CPP_LIB_PATH"},
    {SORT_GGML, .module = "pywhispercpp"},
    {SORT_GGML, "stable_diffusion_cpp", .distribution = "stable-diffusion-cpp-python"},
    {SORT_TORCH, .module = "torch"},
};

/* gpuvet cannot see into these. The first kind go through the GPU vendor's API, as PyTorch does. */
static const char *const *const on_vendors_api =
    WORDS("ctranslate2", "cupy", "deepspeed", "jax", "mlx", "numba", "onnxruntime", "paddle",
          "pycuda", "sglang", "tensorflow", "tensorrt", "vllm", "warp");
static const char *const *const on_any_api =
    WORDS("dpctl", "gpt4all", "kp", "ncnn", "openvino", "pyopencl", "slangpy", "taichi", "tinygrad",
          "torch_directml", "torch_musa", "torch_npu", "torch_xla", "tvm", "vulkan", "wgpu");

static const char *const *const named_for_an_api =
    WORDS("*ncnn*", "*opencl*", "*vulk*", "*wgpu*", "mlc_llm");

/* These import PyTorch, whatever their files say. */
static const char *const *const on_torch = WORDS("deepspeed", "sglang", "torch_*", "vllm");

/* A package that is installed, and may use an accelerator. */
struct found {
    enum sort sort;
    const char *module;
    const struct module_folder *home;
    struct package package;
};
typedef LIST(struct found) found_list;

/* ---- What is installed ---- */

static bool holds_ggml(struct arena *arena, const char *folder)
{
    return gv_list_matching(arena, folder, "*ggml-base*").count > 0;
}

/* auditwheel and delvewheel move libraries to NAME.libs, and delocate to .dylibs. */
static const char *ggml_folder_of(struct arena *arena, const struct found *found)
{
    const char *home = found->home->path;
    const char *spelt = gv_replace(arena, found->package.name, '-', "_");
    EACH_WORD (inner, WORDS("/lib", "/libs", "/.dylibs", "")) {
        const char *folder = gv_format(arena, "%s/%s%s", home, found->module, *inner);
        if (holds_ggml(arena, folder)) return folder;
    }
    const char *libs = gv_format(arena, "%s/%s.libs", home, spelt);
    return holds_ggml(arena, libs) ? libs : NULL;
}

static struct found found_in(const struct module_folder *home, struct known known)
{
    return (struct found){
        known.sort, known.module, home, {.name = gv_text_or(known.distribution, known.module)}};
}

static void add_known(struct arena *arena, found_list *all, module_path path, struct known known,
                      variable_list environment)
{
    const struct module_folder *home = gv_folder_of_module(arena, path, known.module);
    if (!home) return;
    /* A file or a folder of the user's may go by any name. */
    const char *start = gv_format(arena, "%s/%s/__init__.py", home->path, known.module);
    if (!home->is_site && !gv_quick_file_facts(start).exists) return;
    struct found found = found_in(home, known);
    if (known.sort == SORT_GGML) {
        found.package.folder =
            known.variable ? gv_text_or(gv_value(environment, known.variable), NULL) : NULL;
        if (!found.package.folder) found.package.folder = ggml_folder_of(arena, &found);
        /* conda's builds use those of their prefix, and others have them beside the package. */
        EACH_WORD (other, WORDS("../..", "../../Library/bin", ".")) {
            const char *folder = gv_format(arena, "%s/%s", home->path, *other);
            if (!found.package.folder && holds_ggml(arena, folder))
                found.package.folder = gv_real_path(arena, folder);
        }
    }
    APPEND(arena, *all, found);
}

static found_list find_known(struct arena *arena, module_path path, variable_list environment)
{
    found_list all = {0};
    for (size_t i = 0; i < COUNT(known_packages); i++)
        add_known(arena, &all, path, known_packages[i], environment);
    EACH_WORD (module, on_vendors_api)
        add_known(arena, &all, path, (struct known){SORT_VENDORS_API, .module = *module},
                  environment);
    EACH_WORD (module, on_any_api)
        add_known(arena, &all, path, (struct known){SORT_ANY_API, .module = *module}, environment);
    return all;
}

static void add_if_with_ggml(struct arena *arena, found_list *all, const struct module_folder *home,
                             const char *module)
{
    struct found found = found_in(home, (struct known){SORT_GGML, .module = module});
    EACH (const struct found, other, *all)
        if (gv_same(other->module, module) ||
            gv_same(gv_replace(arena, other->package.name, '-', "_"), module))
            return;
    found.package.folder = home ? ggml_folder_of(arena, &found) : NULL;
    if (found.package.folder) APPEND(arena, *all, found);
}

static void add_unknown(struct arena *arena, found_list *all, module_path path, text_list modules)
{
    EACH (const char *, module, modules) {
        add_if_with_ggml(arena, all, gv_folder_of_module(arena, path, *module), *module);
        if (gv_matches_any(*module, named_for_an_api) && !gv_is_among(*module, on_any_api))
            add_known(arena, all, path, (struct known){SORT_ANY_API, .module = *module},
                      (variable_list){0});
    }
    EACH (const struct module_folder, folder, path)
        EACH (const char *, name, folder->names)
            if (gv_ends(*name, ".libs") &&
                holds_ggml(arena, gv_format(arena, "%s/%s", folder->path, *name)))
                add_if_with_ggml(arena, all, folder,
                                 gv_copy_bytes(arena, *name, strlen(*name) - strlen(".libs")));
}

static struct package with_version(struct arena *arena, const struct found *found)
{
    struct package package = found->package;
    const char *info = gv_dist_info(arena, found->home, package.name);
    if (!info) return package;
    const char *version = strchr(info, '-') + 1;
    package.version = gv_copy_bytes(arena, version, strlen(version) - strlen(".dist-info"));
    const char *file = gv_format(arena, "%s/%s/INSTALLER", found->home->path, info);
    package.from_conda = gv_starts(gv_leading_text(arena, file, MOST_TEXT_BYTES), "conda");
    return package;
}

/* ---- PyTorch ---- */

/* The text that torch/version.py assigns to a name, as in `hip: Optional[str] = '6.3'`; or NULL. */
static const char *assigned(struct arena *arena, text_list lines, const char *name)
{
    EACH (const char *, line, lines) {
        const char *sign = strchr(*line, '='), *quote = sign ? strpbrk(sign, "'\"") : NULL;
        if (quote && gv_starts(*line, name) && gv_name_length(*line) == strlen(name))
            return gv_text_or(gv_copy_bytes(arena, quote + 1, strcspn(quote + 1, "'\"")), NULL);
    }
    return NULL;
}

/* A ROCm wheel has its HIP inside, or in a package beside it. */
static const char *own_runtime(struct arena *arena, const struct found *torch)
{
    EACH_WORD (inner, WORDS("torch/lib", "_rocm_sdk_core/lib", "_rocm_sdk_core/bin")) {
        const char *folder = gv_format(arena, "%s/%s", torch->home->path, *inner);
        text_list names = gv_list_matching(arena, folder, "*amdhip64*");
        if (names.count) return gv_format(arena, "%s/%s", folder, names.at[0]);
    }
    return NULL;
}

static void add_torch(struct arena *arena, const struct python_command *python,
                      const struct found *torch, struct installed *installed)
{
    struct package package = with_version(arena, torch);
    package.is_framework = true;
    package.folder = gv_format(arena, "%s/torch", torch->home->path);
    const char *file = gv_format(arena, "%s/version.py", package.folder);
    text_list lines = gv_split(arena, gv_leading_text(arena, file, MOST_TEXT_BYTES), '\n');
    package.version = assigned(arena, lines, "__version__");
    if (!package.version) {
        installed->problem = gv_format(arena,
                                       "%s has no version.py that names a version (install "
                                       "PyTorch again)",
                                       package.folder);
        APPEND(arena, installed->others, package.name);
        return;
    }
    package.api = assigned(arena, lines, "hip")                                       ? "hip"
                  : assigned(arena, lines, "cuda")                                    ? "cuda"
                  : assigned(arena, lines, "xpu") || gv_ends(package.version, "+xpu") ? "level-zero"
                  : gv_same(gv_os_names.os, "macos")                                  ? "metal"
                                                                                      : "cpu";
    APPEND(arena, installed->packages, package);
    if (gv_same(package.api, "hip")) installed->runtime = own_runtime(arena, torch);

    installed->core =
        gv_format(arena, "%s/lib/%s", package.folder,
                  gv_same(gv_os_names.os, "windows") ? "torch_python.dll" : "libtorch_python.so");
    APPEND(arena, installed->checker, python->interpreter);
    if (python->flags) APPEND(arena, installed->checker, gv_format(arena, "-%s", python->flags));
    APPEND(arena, installed->checker, "-c");
    installed->first_folder = torch->home->is_entry ? torch->home->path : NULL;
    APPEND(arena, installed->files, file);
    APPEND(arena, installed->files, gv_format(arena, "%s/__init__.py", package.folder));
    APPEND(arena, installed->files, python->interpreter);
}

/* ---- What the program uses of that ---- */

static bool is_named(const struct imports *imports, const struct found *found)
{
    EACH (const char *, module, imports->modules)
        if (found->sort == SORT_TORCH && gv_matches_any(*module, on_torch)) return true;
    return gv_list_has(imports->modules, found->module) ||
           gv_list_has(imports->required, found->package.name);
}

/* A check of PyTorch would hold these up, and they are how a broken package is replaced. */
static bool uses_no_package(const struct python_command *python)
{
    EACH_WORD (tool, WORDS("pip", "pip3", "pip3.*", "ensurepip", "venv", "virtualenv"))
        if (python->module ? gv_same(python->module, *tool)
                           : python->script && !gv_ends(python->script, ".py") &&
                                 gv_matches(gv_base_name(python->script), *tool))
            return true;
    return python->only_prints;
}

static struct installed installed_for(struct arena *arena, const struct python_command python,
                                      text_list command, variable_list environment)
{
    struct installed installed = {.problem = python.problem};
    if (!python.interpreter || uses_no_package(&python)) return installed;
    installed.interpreter = gv_real_path(arena, python.interpreter);
    const module_path path = gv_import_path(arena, &python, environment);
    found_list all = find_known(arena, path, environment);
    text_list ends = {0};
    EACH (const struct found, found, all) APPEND(arena, ends, found->module);
    const struct imports imports = gv_python_imports(arena, &python, path, ends);
    add_unknown(arena, &all, path, imports.modules);

    /* Where its text names none of them, it may use any, or something else again. */
    bool names_any = false;
    EACH (const struct found, found, all) names_any |= is_named(&imports, found);
    EACH_WORD (module, WORDS("ctypes", "subprocess"))
        if (!names_any && gv_list_has(imports.modules, *module))
            gv_add_once(arena, &installed.others, "the program");
    installed.may_use_any_api = installed.others.count > 0;
    installed.is_guessed = !names_any;
    EACH (const struct found, found, all) {
        const char *name = found->package.name;
        if (names_any && !imports.is_cut_short && !is_named(&imports, found)) {
            if (found->sort <= SORT_TORCH) APPEND(arena, installed.unused, name);
        } else if (found->sort == SORT_TORCH) {
            add_torch(arena, &python, found, &installed);
        } else if (found->package.folder) {
            APPEND(arena, installed.packages, with_version(arena, found));
        } else {
            APPEND(arena, installed.others, name);
            installed.may_use_any_api |= found->sort != SORT_VENDORS_API;
            if (found->sort == SORT_GGML)
                installed.problem = gv_format(
                    arena, "%s has no libggml-base (it is old, built statically or half installed)",
                    name);
        }
    }
    if (installed.checker.count)
        installed.named_place = (uint64_t)gv_last_place_in_source(imports.texts);
    if (installed.packages.count == 1 && !installed.others.count && !imports.is_cut_short &&
        gv_same(installed.packages.at->name, "llama-cpp-python"))
        installed.cpu_only = gv_python_layers(arena, &python, command, imports.texts, environment);
    return installed;
}

/* The first Python program in a shell script that names an engine. Whatever else the script starts
 * may need any API. */
static struct installed behind_script(struct arena *arena, text_list command,
                                      variable_list environment)
{
    const struct walk_result walked = gv_walk_command(arena, command, NULL, environment);
    struct installed found = {0};
    bool starts_others = false;
    EACH (const struct started, started, walked.started) {
        struct variable path = {.name = "PATH", .value = started->search_path};
        variable_list own = gv_edited(arena, environment, (variable_list){&path, 1, 1});
        const struct python_command python = gv_python_command(arena, started->words, own);
        if (uses_no_package(&python)) continue;
        struct installed installed = found.packages.count
                                         ? (struct installed){0}
                                         : installed_for(arena, python, started->words, own);
        if (!installed.packages.count || installed.is_guessed) {
            starts_others = true;
            continue;
        }
        found = installed;
        /* A server's default may give way to arguments that only a shell could tell. */
        if (python.module) installed.cpu_only = (struct cpu_only){0};
        found.cpu_only = gv_python_keeps_to_cpu(arena, &(struct program){.installed = installed},
                                                started->words);
    }
    if (found.packages.count && starts_others) {
        found.cpu_only = (struct cpu_only){0};
        gv_add_once(arena, &found.others, "the script");
        found.may_use_any_api = true;
    }
    return found;
}

static struct installed find_installed(struct arena *arena, const struct traits *traits,
                                       text_list command, variable_list environment)
{
    /* Most binaries are spared a second search of PATH. */
    bool may_be_script = !traits->is_binary || gv_is_shell(traits->path);
    bool may_lead_there =
        may_be_script || gv_same_any_case(gv_base_name(traits->folder), "Scripts") ||
        gv_matches_any(gv_base_name(traits->path),
                       WORDS("*python*", "pypy*", "uv", "uvx", "uv*.exe", "conda*", "*mamba*"));
    if (!may_lead_there) return (struct installed){0};

    const struct python_command python = gv_python_command(arena, command, environment);
    if (!python.interpreter && !python.problem && may_be_script)
        return behind_script(arena, command, environment);
    return installed_for(arena, python, command, environment);
}

static bool recognises(const struct traits *traits)
{
    return traits->has_packages;
}

static const unsigned char check_script[] = {
#include "python_check.inc"
    0};

const struct family gv_python_family = {
    .name = "python",
    .recognises = recognises,
    .find_installed = find_installed,
    .keeps_to_cpu = gv_python_keeps_to_cpu,
    .check_script = (const char *)check_script,
    .check_variables =
        WORDS("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTORCH_*",
              "TORCH_*", "CUDNN_*", "MIOPEN_*", "ONEDNN_*", "DNNL_*", "DISABLE_ADDMM_*"),
};
