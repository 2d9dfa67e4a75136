/* Loading libraries as the program would. Windows looks first in the executable's folder, which in
 * a probe child is gpuvet's, so the program's is put in its place. */
#include "filter/opencl/marker.h"
#include "os/filter.h"
#include "os/probe.h"
#include "os/windows/files.h"
#include "os/windows/probe/given.h"
#include "os/windows/probe/inheritance.h"

#include <psapi.h>
#include <string.h>

enum { MAX_MODULES = 1024 };

static struct {
    const char *program_folder;
    bool mirrored; /* the program will start from the DLL folder that this child was given */
    HMODULE filter;
} search;

static void search_in(struct arena *arena, const char *folder)
{
    SetDllDirectoryW(folder ? gv_module_path(arena, folder) : NULL);
}

void gv_library_search(struct arena *arena, const struct program *program,
                       const struct setup *setup)
{
    search.program_folder = program->path ? gv_folder_of(arena, program->path) : program->folder;
    search.mirrored =
        program->path && (setup->opencl_filter == FILTER_MIRROR || setup->withheld.count);
    if (search.program_folder) search_in(arena, search.program_folder);
}

static const char *file_in(struct arena *arena, const char *folder, const char *name)
{
    const char *path = folder ? gv_format(arena, "%s/%s", folder, name) : NULL;
    return path && gv_file_facts(path).is_regular ? path : NULL;
}

static HMODULE load_path(struct arena *arena, const char *path)
{
    /* The program's own libraries find their imports beside them, and never beside gpuvet. Others
     * get their folder searched only as a last resort, as from the Vulkan loader. */
    const wchar_t *wide = gv_module_path(arena, path);
    bool programs_own = gv_same_any_case(gv_folder_of(arena, path), search.program_folder);
    HMODULE module = LoadLibraryExW(wide, NULL, programs_own ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
    if (module || programs_own || GetLastError() != ERROR_MOD_NOT_FOUND) return module;
    return LoadLibraryExW(wide, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

/* Loads the OpenCL.dll that Windows would give the program, unless that is the system's. */
static HMODULE load_opencl(struct arena *arena)
{
    const char *own_folder = search.mirrored ? gv_given_dll_folder() : search.program_folder;
    const char *beside = file_in(arena, own_folder, OPENCL_FILTER_FILE);
    if (beside) return load_path(arena, beside);
    /* Any filter that a search still found would be one beside gpuvet, which the program lacks. */
    const char *given = gv_given_dll_folder();
    if (!given || !gv_children_inherit(arena, given)) return NULL;
    search_in(arena, given);
    HMODULE module = LoadLibraryW(L"" OPENCL_FILTER_FILE);
    search_in(arena, search.program_folder);
    return module;
}

const char *gv_filter_in_force(struct arena *arena)
{
    /* Once loaded, it also answers every import of that name. */
    HMODULE module = load_opencl(arena);
    if (!module) return "the program would not find gpuvet's " OPENCL_FILTER_FILE;
    if (!GetProcAddress(module, FILTER_MARKER_NAME))
        return gv_format(arena, "the program would load %s instead of gpuvet's " OPENCL_FILTER_FILE,
                         gv_text_or(gv_module_file(arena, module), "another library"));
    search.filter = module;
    return NULL;
}

void *gv_library_open(struct arena *arena, const char *path, const char **problem)
{
    if (search.filter && gv_same_any_case(gv_base_name(path), OPENCL_FILTER_FILE))
        return search.filter;
    const char *file =
        gv_base_name(path) == path ? file_in(arena, search.program_folder, path) : path;
    HMODULE module = file ? load_path(arena, file) : LoadLibraryW(gv_wide(arena, path));
    if (module) return module;
    DWORD error = GetLastError();
    /* Windows' own words would blame the file that is there. */
    if (error == ERROR_MOD_NOT_FOUND && file && gv_file_facts(file).exists)
        *problem = "a DLL that it needs is missing (0xC0000135)";
    else if (error == ERROR_BAD_EXE_FORMAT)
        *problem = gv_exit_words(arena, 0xC000007B);
    else
        *problem = error > 0xffff ? gv_exit_words(arena, error) : gv_error_words(arena, error);
    return NULL;
}

/* Adds the loaded libraries that a module imports, unless they are there already. */
static size_t add_imports(HMODULE module, HMODULE *modules, size_t count)
{
    const char *base = (const char *)module;
    const IMAGE_NT_HEADERS *headers = (const void *)(base + ((IMAGE_DOS_HEADER *)module)->e_lfanew);
    DWORD table =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    if (!table) return count;
    for (const IMAGE_IMPORT_DESCRIPTOR *entry = (const void *)(base + table); entry->Name;
         entry++) {
        HMODULE imported = GetModuleHandleA(base + entry->Name);
        size_t at = 0;
        while (at < count && modules[at] != imported) at++;
        if (imported && at == count && count < MAX_MODULES) modules[count++] = imported;
    }
    return count;
}

any_function gv_library_function(void *library, const char *name)
{
    HMODULE modules[MAX_MODULES] = {library};
    for (size_t at = 0, count = library != NULL; at < count; at++) {
        FARPROC function = GetProcAddress(modules[at], name);
        if (function) return (any_function)function;
        count = add_imports(modules[at], modules, count);
    }
    return NULL;
}

text_list gv_loaded_libraries(struct arena *arena)
{
    text_list paths = {0};
    HMODULE modules[MAX_MODULES];
    DWORD size = 0;
    if (!K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size)) return paths;
    /* The first is the executable. */
    for (size_t i = 1; i < size / sizeof(HMODULE) && i < MAX_MODULES; i++) {
        const char *path = gv_module_file(arena, modules[i]);
        if (path) APPEND(arena, paths, path);
    }
    return paths;
}
