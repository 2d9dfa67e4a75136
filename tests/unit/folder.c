#include "folder.h"

#include "os/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *folder;

int enter_folder(void **state)
{
    if (make_arena(state) != 0) return -1;
    /* Not $TMPDIR: a test that runs as root may read the folder as another user. */
    folder = (char *)gv_copy(*state, "/tmp/gpuvet-test-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int leave_folder(void **state)
{
    struct arena scratch = {0};
    bool removed = chdir("/") == 0 && !gv_remove(&scratch, folder);
    gv_arena_free(&scratch);
    free_arena(state);
    return removed ? 0 : -1;
}

void put_file(struct arena *arena, const char *path, const char *text, unsigned mode)
{
    assert_null(gv_make_folder(arena, gv_folder_of(arena, path)));
    assert_null(gv_write_file(arena, path, text, strlen(text)));
    assert_int_equal(chmod(path, (mode_t)mode), 0);
}

const char *file_text(struct arena *arena, const char *path)
{
    const char *text = NULL;
    size_t size = 0;
    return gv_read_file(arena, path, 1 << 20, &text, &size) ? NULL : text;
}
