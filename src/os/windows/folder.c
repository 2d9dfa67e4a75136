/* Folders and the names in them: making, listing, renaming, linking and removing. */
#include "os/windows/files.h"
#include "os/windows/security.h"

#include <string.h>
#include <winioctl.h>

enum { MAX_DEPTH = 64, RENAME_TRIES = 20, RENAME_PAUSE_MS = 25 };
enum { AS_ITSELF = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT };

static const char *inside(struct arena *arena, const char *folder, const char *name)
{
    return gv_format(arena, "%s/%s", folder, name);
}

text_list gv_list_matching(struct arena *arena, const char *path, const char *pattern)
{
    text_list names = {0};
    if (gv_empty(path)) return names;
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(gv_file_path(arena, inside(arena, path, "*")), &found);
    if (search == INVALID_HANDLE_VALUE) return names;
    do {
        const char *name = gv_narrow(arena, found.cFileName);
        if (*name && gv_matches(name, pattern) && !gv_same(name, ".") && !gv_same(name, ".."))
            APPEND(arena, names, name);
    } while (FindNextFileW(search, &found));
    FindClose(search);
    gv_sort(names);
    return names;
}

const char *gv_make_folder(struct arena *arena, const char *path)
{
    if (gv_file_facts(path).is_folder) return NULL;
    SECURITY_ATTRIBUTES *security = gv_private_security(arena);
    wchar_t *wide = (wchar_t *)gv_file_path(arena, path);
    if (!security) return gv_last_error(arena);
    /* Drives, shares and folders that exist refuse in many ways, so only the last step counts. */
    for (wchar_t *c = wide; *c; c++) {
        if (*c != L'\\' || !c[1]) continue;
        *c = L'\0';
        CreateDirectoryW(wide, security);
        *c = L'\\';
    }
    if (CreateDirectoryW(wide, security)) return NULL;
    const char *words = gv_last_error(arena);
    return gv_file_facts(path).is_folder ? NULL : words;
}

const char *gv_rename(struct arena *arena, const char *from, const char *to)
{
    const wchar_t *source = gv_file_path(arena, from), *target = gv_file_path(arena, to);
    if (gv_file_facts(to).is_folder) {
        if (!gv_file_facts(from).is_folder) return "it is a folder";
        if (!RemoveDirectoryW(target)) return gv_last_error(arena);
    }
    for (int tries = 1; !MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING); tries++) {
        /* Readers and virus scanners hold a file for a moment. */
        DWORD error = GetLastError();
        bool passing = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
        if (!passing || tries == RENAME_TRIES) return gv_error_words(arena, error);
        Sleep(RENAME_PAUSE_MS);
    }
    return NULL;
}

/* Hard links share their attributes, so clearing this one would change the program's own file. */
static bool remove_read_only(struct arena *arena, const char *path)
{
    enum { DISPOSITION_EX = 21, FLAG_DELETE = 1, FLAG_IGNORE_READ_ONLY = 0x10 };
    DWORD flags = FLAG_DELETE | FLAG_IGNORE_READ_ONLY;
    HANDLE file = gv_open_existing(arena, path, DELETE, AS_ITSELF);
    if (file == INVALID_HANDLE_VALUE) return false;
    BOOL removed = SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)DISPOSITION_EX,
                                              &flags, sizeof flags);
    CloseHandle(file);
    return removed;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static const char *remove_tree(struct arena *arena, const char *path, int depth)
{
    const wchar_t *wide = gv_file_path(arena, path);
    DWORD attributes = GetFileAttributesW(wide);
    if (attributes == INVALID_FILE_ATTRIBUTES) {
        DWORD error = GetLastError();
        bool gone = error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND;
        return gone ? NULL : gv_error_words(arena, error);
    }
    bool is_folder = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    const char *problem = NULL;
    if (is_folder && !(attributes & FILE_ATTRIBUTE_REPARSE_POINT) && depth < MAX_DEPTH) {
        text_list names = gv_list_folder(arena, path);
        EACH (const char *, name, names)
            problem =
                gv_text_or(remove_tree(arena, inside(arena, path, *name), depth + 1), problem);
    }
    if (is_folder ? RemoveDirectoryW(wide) : DeleteFileW(wide)) return NULL;
    problem = gv_text_or(problem, gv_last_error(arena));
    return attributes & FILE_ATTRIBUTE_READONLY && remove_read_only(arena, path) ? NULL : problem;
}

const char *gv_remove(struct arena *arena, const char *path)
{
    return remove_tree(arena, path, 0);
}

/* Turns an empty folder into a junction, which unlike a symbolic link needs no privilege. */
static bool make_junction(struct arena *arena, const char *from, const char *to)
{
    struct junction {
        DWORD tag;
        WORD size, reserved;
        WORD target_at, target_size, shown_at, shown_size;
        wchar_t names[4096];
    } *junction = NEW(arena, struct junction);
    const wchar_t *target = gv_file_path(arena, from);
    size_t size = wcslen(target) * sizeof *target, names_size = size + 2 * sizeof *target;
    /* A junction cannot lead to another machine. */
    if (!junction || wcslen(target) < 6 || target[5] != L':' || names_size > sizeof junction->names)
        return false;
    memcpy(junction->names, target, size);
    junction->names[1] = L'?'; /* the kernel's spelling of \\?\ is \??\ */
    DWORD total = (DWORD)(offsetof(struct junction, names) + names_size);
    junction->tag = IO_REPARSE_TAG_MOUNT_POINT;
    junction->size = (WORD)(total - offsetof(struct junction, target_at));
    junction->target_size = (WORD)size;
    junction->shown_at = (WORD)(size + sizeof *target);

    HANDLE folder = gv_open_existing(arena, to, GENERIC_WRITE, AS_ITSELF);
    bool made =
        folder != INVALID_HANDLE_VALUE &&
        DeviceIoControl(folder, FSCTL_SET_REPARSE_POINT, junction, total, NULL, 0, &total, NULL);
    gv_close_handle(folder);
    return made;
}

/* Works in Developer Mode or with elevation. Wine claims success and makes nothing. */
static bool make_symbolic_link(struct arena *arena, const char *from, const char *to, DWORD flags)
{
    enum { ALLOW_UNPRIVILEGED = 2 };
    return CreateSymbolicLinkW(gv_file_path(arena, to), gv_module_path(arena, from),
                               flags | ALLOW_UNPRIVILEGED) &&
           gv_file_facts(to).exists;
}

static const char *link_file(struct arena *arena, const char *from, const char *to, bool as_file)
{
    const wchar_t *source = gv_file_path(arena, gv_text_or(gv_real_path(arena, from), from));
    const wchar_t *target = gv_file_path(arena, to);
    if (CreateHardLinkW(target, source, NULL)) return NULL;
    if (GetLastError() == ERROR_ALREADY_EXISTS) return gv_last_error(arena);
    if (!as_file && make_symbolic_link(arena, from, to, 0)) return NULL;
    return CopyFileW(source, target, TRUE) ? NULL : gv_last_error(arena);
}

static bool holds(struct arena *arena, const char *folder, const char *path)
{
    const char *real = gv_text_or(gv_real_path(arena, folder), folder);
    return gv_matches(inside(arena, gv_text_or(gv_real_path(arena, path), path), ""),
                      inside(arena, real, "*"));
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH */
static const char *link_folder(struct arena *arena, const char *from, const char *to, int depth)
{
    if (depth == MAX_DEPTH) return "its folders are nested too deeply";
    if (make_symbolic_link(arena, from, to, SYMBOLIC_LINK_FLAG_DIRECTORY)) return NULL;
    if (!CreateDirectoryW(gv_file_path(arena, to), NULL)) return gv_last_error(arena);
    if (make_junction(arena, from, to)) return NULL;
    /* What is left is to link file by file, which must not chase its own tail. */
    if (holds(arena, from, to)) return NULL;
    text_list names = gv_list_folder(arena, from);
    EACH (const char *, name, names) {
        const char *source = inside(arena, from, *name), *target = inside(arena, to, *name);
        struct file_facts facts = gv_file_facts(source);
        const char *problem = NULL;
        if (facts.is_regular) problem = link_file(arena, source, target, false);
        if (facts.is_folder && !holds(arena, source, from))
            problem = link_folder(arena, source, target, depth + 1);
        if (problem) return problem;
    }
    return NULL;
}

const char *gv_link(struct arena *arena, const char *from, const char *to, bool as_file)
{
    return gv_file_facts(from).is_folder ? link_folder(arena, from, to, 0)
                                         : link_file(arena, from, to, as_file);
}
