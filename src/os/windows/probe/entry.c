/* Gives main its arguments in UTF-8. The build renames that main, in src/main.c, to gv_main. */
#include "os/windows/probe/inheritance.h"
#include "os/windows/win32.h"

int gv_main(int argc, char **argv);

int wmain(int argc, wchar_t **wide)
{
    enum { OWN_FAILURE = 125 };
    static struct arena arena;
    char **argv = (char **)gv_alloc(&arena, (size_t)argc + 1, sizeof *argv);
    for (int i = 0; argv && i < argc; i++) argv[i] = (char *)gv_narrow(&arena, wide[i]);
    if (arena.failed || !argv) return OWN_FAILURE;
    if (argc == 3 && gv_same(argv[1], HEIR_ARGUMENT)) return !gv_has_inherited(&arena, argv[2]);
    return gv_main(argc, argv);
}
