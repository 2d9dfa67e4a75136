#include "survey/inventory/paths.h"

#include "os/file.h"
#include "os/host.h"

#include <string.h>

const char *gv_path_in(struct arena *arena, const char *folder, const char *name)
{
    const char *parts[] = {folder, name};
    return gv_join(arena, (text_list){parts, 2, 2}, gv_ends(folder, "/") ? "" : "/");
}

static bool is_separator(char c)
{
    return c == '/' || (c == '\\' && gv_same(gv_os_names.os, "windows"));
}

/* Drops "." and repeated or final separators. Two at the start name a server on Windows. */
static const char *tidy(struct arena *arena, const char *path)
{
    char *copy = gv_alloc(arena, strlen(path) + 1, 1), *end = copy;
    if (!copy) return "";
    if (is_separator('\\') && is_separator(path[0]) && is_separator(path[1])) *end++ = *path++;
    if (end > copy) copy[0] = '/';
    const char *start = end;
    for (; *path; path++) {
        bool after_separator = end > start && end[-1] == '/';
        bool is_dot = *path == '.' && (!path[1] || is_separator(path[1]));
        if (after_separator && (is_dot || is_separator(*path))) continue;
        *end++ = (char)(is_separator(*path) ? '/' : *path);
    }
    if (end > start + 1 && end[-1] == '/' && end[-2] != ':') end[-1] = '\0';
    return copy;
}

/* The length of the path up to and including its last "..", or 0. */
static size_t through_last_parent(const char *path)
{
    size_t size = 0;
    for (const char *at = path; (at = strstr(at, "/..")) != NULL; at += 3)
        if (!at[3] || at[3] == '/') size = (size_t)(at - path) + 3;
    return size;
}

const char *gv_full_path(struct arena *arena, const char *path)
{
    const char *current = gv_is_absolute(path) ? NULL : gv_host_current_folder(arena);
    path = tidy(arena, current ? gv_path_in(arena, current, path) : path);
    size_t size = through_last_parent(path);
    const char *head = size ? gv_real_path(arena, gv_copy_bytes(arena, path, size)) : NULL;
    if (!head) return path;
    return path[size] ? gv_path_in(arena, head, path + size + 1) : head;
}

bool gv_has_folder(const char *path)
{
    for (; *path; path++)
        if (is_separator(*path)) return true;
    return false;
}

bool gv_same_file(struct arena *arena, const char *a, const char *b)
{
    if (gv_same(a, b)) return true;
    /* Resolving links is dear, and seldom needed to tell two files apart. */
    struct file_facts x = gv_quick_file_facts(a), y = gv_quick_file_facts(b);
    if (!x.exists || !y.exists || x.size != y.size || x.modified_ns != y.modified_ns) return false;
    const char *real = gv_real_path(arena, a);
    return real && gv_same(real, gv_real_path(arena, b));
}
