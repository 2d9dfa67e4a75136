/* Files and folders. Paths are UTF-8 on Windows, and `/` separates them on every OS. */
#ifndef GPUVET_OS_FILE_H
#define GPUVET_OS_FILE_H

#include "base/text.h"

/* Functions that give `const char *problem` give NULL on success, else the OS's words. */

struct file_facts {
    bool exists, is_folder, is_regular, is_executable;
    bool is_private; /* owned by this user, and writable by nobody else */
    uint64_t size, modified_ns;
    uint64_t identity; /* opaque: the same for hard links; 0 where unknown */
    uint64_t
        rights; /* opaque: changes with the owner, the group and the mode, where there are such */
};

/* Follows links. */
struct file_facts gv_file_facts(const char *path);
/* Without `is_executable` and `is_private`, which each cost a further question to the OS. */
struct file_facts gv_quick_file_facts(const char *path);

/* Reads a regular file or pipe of at most `limit` bytes, in bounded time, and adds a NUL. */
const char *gv_read_file(struct arena *arena, const char *path, size_t limit, const char **bytes,
                         size_t *size);
/* The same for the rest of standard input, whose writer may take minutes. */
const char *gv_read_standard_input(struct arena *arena, size_t limit, const char **bytes,
                                   size_t *size);
/* Replaces UTF-16 with UTF-8, and adds a NUL. False if it is damaged, or memory ran out. */
bool gv_convert_utf16(struct arena *arena, bool big_endian, const char **bytes, size_t *size);

/* A regular file that is read in parts, because libraries are large. NULL if it will not open. */
struct open_file *gv_open_file(struct arena *arena, const char *path, uint64_t *size);
bool gv_read_part(struct open_file *file, uint64_t offset, void *bytes, size_t size);
void gv_close_file(struct open_file *file);

/* Replaces a file atomically, with one that only this user can read. */
const char *gv_write_file(struct arena *arena, const char *path, const void *bytes, size_t size);
/* Has a file or a folder written to its disk now, where the OS allows. */
void gv_flush(struct arena *arena, const char *path);
/* Makes a folder and its parents, for this user only. It may exist already. */
const char *gv_make_folder(struct arena *arena, const char *path);
/* Fails if `to` is a folder with something in it. */
const char *gv_rename(struct arena *arena, const char *from, const char *to);
/* Removes a file, or a folder with all in it. It never follows links. */
const char *gv_remove(struct arena *arena, const char *path);
/* Makes `to` stand for the file or folder `from`, as cheaply as the OS allows. With `as_file`, a
 * program started from `to` must take that for its own path, so a symbolic link will not do. */
const char *gv_link(struct arena *arena, const char *from, const char *to, bool as_file);

/* The names in a folder that gv_matches accepts, sorted; none if it cannot be read. */
text_list gv_list_matching(struct arena *arena, const char *path, const char *pattern);
static inline text_list gv_list_folder(struct arena *arena, const char *path)
{
    return gv_list_matching(arena, path, "*");
}

/* Absolute, with links resolved; NULL if there is no such file. */
const char *gv_real_path(struct arena *arena, const char *path);
bool gv_is_absolute(const char *path);

/* A lock between processes and between threads, which ends with its holder. */
enum lock_result { LOCK_TAKEN, LOCK_HELD, LOCK_UNAVAILABLE };
enum lock_result gv_try_lock(struct arena *arena, const char *path, struct open_file **lock);

#endif
