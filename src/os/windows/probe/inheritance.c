#include "os/windows/probe/inheritance.h"

#include "os/windows/spawn.h"

/* The parent's watchdog bounds the wait, and its job ends the heir. */
bool gv_children_inherit(struct arena *arena, const char *folder)
{
    const char *words[] = {gv_module_file(arena, NULL), HEIR_ARGUMENT, folder};
    if (!words[0]) return false;
    text_list arguments = {words, COUNT(words), COUNT(words)};
    struct spawn spawn = {.executable = words[0],
                          .command_line = gv_command_line(arena, arguments),
                          .dll_folder = folder};
    DWORD code = 0;
    return !gv_spawn_and_wait(arena, spawn, &code) && code == 0;
}

bool gv_has_inherited(struct arena *arena, const char *folder)
{
    wchar_t *own = gv_alloc(arena, WIDE_LIMIT, sizeof *own);
    return own && GetDllDirectoryW(WIDE_LIMIT, own) &&
           gv_same_any_case(gv_portable_path(arena, own),
                            gv_portable_path(arena, gv_module_path(arena, folder)));
}
