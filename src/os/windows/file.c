/* Reading, writing and locking files. */
#include "os/host.h"
#include "os/windows/files.h"
#include "os/windows/security.h"

#include <string.h>

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };
enum { CHUNK_BYTES = 1 << 20, PIPE_LIMIT_MS = 10 * 1000, PIPE_POLL_MS = 10 };
enum { INPUT_LIMIT_MS = 30 * 60 * 1000 };

struct open_file {
    HANDLE handle;
    bool locked;
};

static uint64_t joined(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

static DWORD chunk_of(size_t size)
{
    return size < CHUNK_BYTES ? (DWORD)size : CHUNK_BYTES;
}

HANDLE gv_open_existing(struct arena *arena, const char *path, DWORD access, DWORD flags)
{
    return CreateFileW(gv_file_path(arena, path), access, SHARE_ALL, NULL, OPEN_EXISTING, flags,
                       NULL);
}

bool gv_is_batch_name(const char *path)
{
    return gv_matches(path, "*.bat") || gv_matches(path, "*.cmd");
}

bool gv_is_program_name(const char *path)
{
    return gv_matches(path, "*.exe") || gv_matches(path, "*.com") || gv_is_batch_name(path);
}

static HANDLE open_for_facts(struct arena *arena, const char *path)
{
    const DWORD flags = FILE_FLAG_BACKUP_SEMANTICS;
    HANDLE file = gv_open_existing(arena, path, READ_CONTROL | FILE_READ_ATTRIBUTES, flags);
    if (file != INVALID_HANDLE_VALUE) return file;
    if (GetLastError() == ERROR_ACCESS_DENIED) return gv_open_existing(arena, path, 0, flags);
    /* A Store app's alias, such as python.exe, can be started but not followed. */
    if (GetLastError() == ERROR_CANT_ACCESS_FILE)
        return gv_open_existing(arena, path, 0, flags | FILE_FLAG_OPEN_REPARSE_POINT);
    return file;
}

static struct file_facts facts_of(HANDLE file)
{
    const uint64_t ticks_to_1970 = 116444736000000000U, ns_per_tick = 100;
    struct file_facts facts = {.exists = true};
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &about))
        return facts;
    uint64_t ticks =
        joined(about.ftLastWriteTime.dwHighDateTime, about.ftLastWriteTime.dwLowDateTime);
    facts.is_folder = (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    facts.is_regular = !facts.is_folder;
    facts.size = joined(about.nFileSizeHigh, about.nFileSizeLow);
    facts.modified_ns = ticks > ticks_to_1970 ? (ticks - ticks_to_1970) * ns_per_tick : 0;
    return facts;
}

static struct file_facts find_facts(const char *path, bool with_rights)
{
    struct arena scratch = {0};
    struct file_facts facts = {0};
    /* Opening a pipe would use up the connection that its reader needs. */
    if (gv_matches(path, "\\\\.\\pipe\\*") || gv_matches(path, "//./pipe/*"))
        return (struct file_facts){.exists = true};
    HANDLE file = open_for_facts(&scratch, path);
    if (file != INVALID_HANDLE_VALUE) facts = facts_of(file);
    if (with_rights && (facts.is_regular || facts.is_folder)) {
        facts.is_executable = facts.is_regular && gv_is_program_name(path);
        facts.is_private = gv_is_private(&scratch, file);
    }
    gv_close_handle(file);
    gv_arena_free(&scratch);
    return facts;
}

struct file_facts gv_file_facts(const char *path)
{
    return find_facts(path, true);
}

struct file_facts gv_quick_file_facts(const char *path)
{
    return find_facts(path, false);
}

/* Reads what comes next, which is nothing at the end. Gives 0 or the error. */
static DWORD read_some(HANDLE file, char *bytes, size_t room, uint64_t deadline, DWORD *got)
{
    DWORD waiting = 0;
    while (GetFileType(file) == FILE_TYPE_PIPE &&
           PeekNamedPipe(file, NULL, 0, NULL, &waiting, NULL) && !waiting) {
        if (gv_now_ms() > deadline) return ERROR_TIMEOUT;
        Sleep(PIPE_POLL_MS);
    }
    if (ReadFile(file, bytes, chunk_of(room), got, NULL)) return 0;
    DWORD error = GetLastError();
    return error == ERROR_BROKEN_PIPE || error == ERROR_PIPE_NOT_CONNECTED ? 0 : error;
}

static const char *read_all(struct arena *arena, HANDLE file, size_t limit, uint64_t wait_ms,
                            const char **bytes, size_t *size)
{
    DWORD type = GetFileType(file);
    if (type != FILE_TYPE_DISK && type != FILE_TYPE_PIPE) return "it is not a regular file";
    uint64_t deadline = gv_now_ms() + wait_ms;
    char *buffer = NULL;
    size_t used = 0, room = 0;
    for (DWORD got = 1; got; used += got) {
        if (used > limit) return gv_format(arena, "it is larger than %zu bytes", limit);
        if (used == room) {
            room = room ? 2 * room : 4096;
            char *larger = gv_alloc(arena, room + 1, 1);
            if (!larger) return "out of memory";
            buffer = used ? memcpy(larger, buffer, used) : larger;
        }
        got = 0;
        DWORD error = read_some(file, buffer + used, room - used, deadline, &got);
        if (error) return gv_error_words(arena, error);
    }
    *bytes = buffer;
    *size = used;
    return NULL;
}

const char *gv_read_file(struct arena *arena, const char *path, size_t limit, const char **bytes,
                         size_t *size)
{
    HANDLE file = gv_open_existing(arena, path, GENERIC_READ, 0);
    if (file == INVALID_HANDLE_VALUE) {
        const char *words = gv_last_error(arena);
        return gv_file_facts(path).is_folder ? "it is a folder" : words;
    }
    const char *problem = read_all(arena, file, limit, PIPE_LIMIT_MS, bytes, size);
    CloseHandle(file);
    return problem;
}

const char *gv_read_standard_input(struct arena *arena, size_t limit, const char **bytes,
                                   size_t *size)
{
    return read_all(arena, GetStdHandle(STD_INPUT_HANDLE), limit, INPUT_LIMIT_MS, bytes, size);
}

bool gv_convert_utf16(struct arena *arena, bool big_endian, const char **bytes, size_t *size)
{
    size_t count = *size / 2;
    wchar_t *units = gv_alloc(arena, count, sizeof *units);
    char *text = gv_alloc(arena, count + 1, 3);
    if (!units || !text || *size % 2) return false;
    for (size_t i = 0; i < *size; i++) ((char *)units)[i ^ big_endian] = (*bytes)[i];
    *bytes = text;
    *size = (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, units, (int)count, text,
                                        (int)count * 3, NULL, NULL);
    return *size > 0;
}

static struct open_file *adopt(struct arena *arena, HANDLE handle)
{
    bool regular = handle != INVALID_HANDLE_VALUE && GetFileType(handle) == FILE_TYPE_DISK;
    struct open_file *file = regular ? NEW(arena, struct open_file) : NULL;
    if (file)
        file->handle = handle;
    else
        gv_close_handle(handle);
    return file;
}

struct open_file *gv_open_file(struct arena *arena, const char *path, uint64_t *size)
{
    struct file_facts facts = gv_quick_file_facts(path);
    *size = facts.size;
    return facts.is_regular ? adopt(arena, gv_open_existing(arena, path, GENERIC_READ, 0)) : NULL;
}

bool gv_read_part(struct open_file *file, uint64_t offset, void *bytes, size_t size)
{
    if (offset > INT64_MAX) return false;
    for (size_t done = 0; done < size;) {
        OVERLAPPED at = {0};
        at.Offset = (DWORD)(offset + done);
        at.OffsetHigh = (DWORD)((offset + done) >> 32);
        DWORD got = 0;
        if (!ReadFile(file->handle, (char *)bytes + done, chunk_of(size - done), &got, &at) || !got)
            return false;
        done += got;
    }
    return true;
}

void gv_close_file(struct open_file *file)
{
    if (!file) return;
    /* Closing alone releases a lock only when Windows gets round to it. */
    if (file->locked) UnlockFile(file->handle, 0, 0, 1, 0);
    gv_close_handle(file->handle);
    *file = (struct open_file){0};
}

enum lock_result gv_try_lock(struct arena *arena, const char *path, struct open_file **lock)
{
    SECURITY_ATTRIBUTES *security = gv_private_security(arena);
    *lock = adopt(arena, CreateFileW(gv_file_path(arena, path), GENERIC_READ | GENERIC_WRITE,
                                     SHARE_ALL, security, OPEN_ALWAYS, 0, NULL));
    if (!*lock) return LOCK_UNAVAILABLE;
    (*lock)->locked = LockFile((*lock)->handle, 0, 0, 1, 0);
    if ((*lock)->locked) return LOCK_TAKEN;
    bool held = GetLastError() == ERROR_LOCK_VIOLATION;
    gv_close_file(*lock);
    *lock = NULL;
    return held ? LOCK_HELD : LOCK_UNAVAILABLE;
}

DWORD gv_write_all(HANDLE file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        DWORD written = 0;
        if (!WriteFile(file, (const char *)bytes + done, chunk_of(size - done), &written, NULL))
            return GetLastError();
        if (!written) return ERROR_WRITE_FAULT;
        done += written;
    }
    return 0;
}

const char *gv_replace_file(struct arena *arena, const char *path, const void *bytes, size_t size,
                            SECURITY_ATTRIBUTES *security)
{
    const char *temporary = gv_format(arena, "%s.%08x.tmp", path, (unsigned)gv_random_seed());
    const wchar_t *wide = gv_file_path(arena, temporary);
    HANDLE file = CreateFileW(wide, GENERIC_WRITE, 0, security, CREATE_NEW, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return gv_last_error(arena);
    DWORD error = gv_write_all(file, bytes, size);
    CloseHandle(file);
    const char *problem = error ? gv_error_words(arena, error) : gv_rename(arena, temporary, path);
    if (problem) DeleteFileW(wide);
    return problem;
}

const char *gv_write_file(struct arena *arena, const char *path, const void *bytes, size_t size)
{
    SECURITY_ATTRIBUTES *security = gv_private_security(arena);
    return security ? gv_replace_file(arena, path, bytes, size, security) : gv_last_error(arena);
}

void gv_flush(struct arena *arena, const char *path)
{
    HANDLE file = gv_open_existing(arena, path, GENERIC_WRITE, FILE_FLAG_BACKUP_SEMANTICS);
    if (file == INVALID_HANDLE_VALUE) return;
    FlushFileBuffers(file);
    CloseHandle(file);
}

const char *gv_real_path(struct arena *arena, const char *path)
{
    HANDLE file = open_for_facts(arena, path);
    if (file == INVALID_HANDLE_VALUE) return NULL;
    DWORD room = GetFinalPathNameByHandleW(file, NULL, 0, 0) + 1;
    wchar_t *real = gv_alloc(arena, room, sizeof *real);
    DWORD length = real ? GetFinalPathNameByHandleW(file, real, room, 0) : 0;
    CloseHandle(file);
    /* Some RAM disks and virtual drives cannot name their files. */
    return gv_portable_path(arena, length && length < room ? real : gv_file_path(arena, path));
}

bool gv_is_absolute(const char *path)
{
    if (gv_empty(path)) return false;
    if (path[1] == ':') path += 2;
    return *path == '/' || *path == '\\';
}
