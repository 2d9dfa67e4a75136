#include "os/file.h"

#include "os/host.h"
#include "os/posix/posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PIPE_WAIT_MS = 10000, INPUT_WAIT_MS = 30 * 60 * 1000 };
enum { FIRST_READ = 4096, COPY_BYTES = 64 * 1024, DEEPEST_FOLDER = 64 };

/* Opening never waits for a FIFO's other end, nor takes a terminal. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

struct open_file {
    int descriptor;
    bool locked;
};

static const char *outcome(struct arena *arena, int error)
{
    return error ? gv_error_text(arena, error) : NULL;
}

static struct file_facts quick_facts(const char *path, struct stat *status)
{
    if (!path || stat(path, status) != 0) return (struct file_facts){0};
    return (struct file_facts){
        .exists = true,
        .is_folder = S_ISDIR(status->st_mode),
        .is_regular = S_ISREG(status->st_mode),
        .size = (uint64_t)status->st_size,
        .modified_ns = gv_modified_ns(status),
        .identity = gv_hash_number((uint64_t)status->st_dev, status->st_ino),
        .rights = gv_hash_number(gv_hash_number(status->st_mode, status->st_uid), status->st_gid),
    };
}

struct file_facts gv_quick_file_facts(const char *path)
{
    struct stat status;
    return quick_facts(path, &status);
}

struct file_facts gv_file_facts(const char *path)
{
    struct stat status;
    struct file_facts facts = quick_facts(path, &status);
    if (!facts.exists) return facts;
    facts.is_executable = facts.is_regular && (status.st_mode & 0111) && access(path, X_OK) == 0;
    facts.is_private = status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    return facts;
}

/* ---- Reading ---- */

static bool await_input(int descriptor, uint64_t deadline)
{
    struct pollfd input = {.fd = descriptor, .events = POLLIN};
    for (uint64_t now; (now = gv_now_ms()) < deadline;)
        if (poll(&input, 1, (int)(deadline - now)) > 0) return true;
    return false;
}

/* Reads up to the end or just past `limit`, since sizes under /proc and /sys mean nothing. */
static int read_all(struct arena *arena, int descriptor, const struct stat *status, size_t limit,
                    uint64_t wait_ms, char **bytes, size_t *size)
{
    uint64_t deadline = gv_now_ms() + wait_ms;
    size_t room = 0;
    while (*size <= limit) {
        if (*size == room) {
            room = room ? 2 * room : status->st_size ? (size_t)status->st_size + 1 : FIRST_READ;
            char *larger = gv_alloc(arena, room + 1, 1);
            if (!larger) return ENOMEM;
            *bytes = *size ? memcpy(larger, *bytes, *size) : larger;
        }
        if (!S_ISREG(status->st_mode) && !await_input(descriptor, deadline)) return ETIMEDOUT;
        ssize_t count = read(descriptor, *bytes + *size, room - *size);
        if (count == 0) return 0;
        if (count < 0 && errno != EINTR && (errno != EAGAIN || S_ISREG(status->st_mode)))
            return errno;
        if (count > 0) *size += (size_t)count;
        /* There was room for a byte more than the file claims. */
        if (count > 0 && S_ISREG(status->st_mode) && *size == (size_t)status->st_size) return 0;
    }
    return EFBIG;
}

static const char *read_opened(struct arena *arena, int descriptor, size_t limit, uint64_t wait_ms,
                               const char **bytes, size_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) return gv_error_text(arena, errno);
    if (S_ISDIR(status.st_mode)) return gv_error_text(arena, EISDIR);
    if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode))
        return "Not a regular file";
    /* A file under /sys claims a whole page, however little it holds. */
    if (!status.st_blocks && status.st_size <= sysconf(_SC_PAGESIZE)) status.st_size = 0;
    if ((uint64_t)status.st_size > limit) return gv_error_text(arena, EFBIG);
    char *content = NULL;
    size_t count = 0;
    int error = read_all(arena, descriptor, &status, limit, wait_ms, &content, &count);
    if (error) return gv_error_text(arena, error);
    *bytes = content;
    *size = count;
    return NULL;
}

const char *gv_read_file(struct arena *arena, const char *path, size_t limit, const char **bytes,
                         size_t *size)
{
    *bytes = "";
    *size = 0;
    int descriptor = open(gv_text_or(path, ""), READ_FLAGS);
    if (descriptor < 0) return gv_error_text(arena, errno);
    const char *problem = read_opened(arena, descriptor, limit, PIPE_WAIT_MS, bytes, size);
    close(descriptor);
    return problem;
}

const char *gv_read_standard_input(struct arena *arena, size_t limit, const char **bytes,
                                   size_t *size)
{
    return read_opened(arena, STDIN_FILENO, limit, INPUT_WAIT_MS, bytes, size);
}

bool gv_convert_utf16(struct arena *arena, bool big_endian, const char **bytes, size_t *size)
{
    size_t room = *size / 2 * 3;
    char *in = (char *)*bytes, *text = gv_alloc(arena, room + 1, 1), *end = text;
    if (!text) return false;
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE");
    if (converter == (iconv_t)-1) {
        arena->failed |= errno == ENOMEM;
        return false;
    }
    bool whole = iconv(converter, &in, size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *bytes = text;
    *size = (size_t)(end - text);
    return whole;
}

struct open_file *gv_open_file(struct arena *arena, const char *path, uint64_t *size)
{
    /* Merely opening a device can have effects. */
    struct file_facts facts = gv_quick_file_facts(path);
    *size = facts.size;
    if (!facts.is_regular) return NULL;
    struct open_file *file = NEW(arena, struct open_file);
    if (!file) return NULL;
    file->descriptor = open(path, READ_FLAGS);
    return file->descriptor < 0 ? NULL : file;
}

bool gv_read_part(struct open_file *file, uint64_t offset, void *bytes, size_t size)
{
    if (!file || size > INT64_MAX || offset > INT64_MAX - size) return false;
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

void gv_close_file(struct open_file *file)
{
    if (!file || file->descriptor < 0) return;
    /* Closing alone would leave the lock with a process that the host has forked meanwhile. */
    if (file->locked) flock(file->descriptor, LOCK_UN);
    close(file->descriptor);
    file->descriptor = -1;
}

/* ---- Writing ---- */

/* Writing past this limit raises SIGXFSZ, which would end the host. */
static bool fits_size_limit(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static int write_all(int descriptor, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return count ? errno : EIO;
    }
    return 0;
}

static int create(const char *path, mode_t mode)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

const char *gv_write_file(struct arena *arena, const char *path, const void *bytes, size_t size)
{
    struct file_facts old = gv_file_facts(path);
    if (old.is_folder) return gv_error_text(arena, EISDIR);
    /* Renaming would put a file in the place of a device or pipe. */
    if (old.exists && !old.is_regular) return "Not a regular file";
    if (!fits_size_limit(size)) return gv_error_text(arena, EFBIG);
    const char *draft = gv_format(arena, "%s.%016" PRIx64 ".tmp", path, gv_random_seed());
    if (arena->failed) return gv_error_text(arena, ENOMEM);

    int descriptor = create(draft, 0600);
    if (descriptor < 0) return gv_error_text(arena, errno);
    int error = write_all(descriptor, bytes, size);
    if (close(descriptor) != 0 && !error) error = errno;
    if (!error && rename(draft, path) != 0) error = errno;
    if (error) unlink(draft);
    return outcome(arena, error);
}

void gv_flush(struct arena *arena, const char *path)
{
    (void)arena;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

static int make_one_folder(const char *path)
{
    if (mkdir(path, 0700) == 0) return 0;
    int error = errno;
    return gv_file_facts(path).is_folder ? 0 : error == EEXIST ? ENOTDIR : error;
}

const char *gv_make_folder(struct arena *arena, const char *path)
{
    if (gv_empty(path)) return gv_error_text(arena, ENOENT);
    int error = make_one_folder(path);
    if (error != ENOENT) return outcome(arena, error);
    for (const char *slash = path; (slash = strchr(slash + 1, '/')) != NULL;) {
        error = make_one_folder(gv_copy_bytes(arena, path, (size_t)(slash - path)));
        if (error) return gv_error_text(arena, error);
    }
    return outcome(arena, make_one_folder(path));
}

const char *gv_rename(struct arena *arena, const char *from, const char *to)
{
    return rename(from, to) == 0 ? NULL : gv_error_text(arena, errno);
}

/* It works from open folders, so a link that is swapped in meanwhile is not followed either. */
static int remove_at(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return 0;
    int error = errno;
    if (depth == DEEPEST_FOLDER) return ELOOP;
    int descriptor = openat(parent, name, READ_FLAGS | O_DIRECTORY | O_NOFOLLOW);
    if (descriptor < 0) return error;
    DIR *folder = fdopendir(descriptor);
    if (!folder) {
        error = errno;
        close(descriptor);
        return error;
    }
    error = 0;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if (gv_same(entry->d_name, ".") || gv_same(entry->d_name, "..")) continue;
        int inner = remove_at(descriptor, entry->d_name, depth + 1);
        if (!error) error = inner;
    }
    closedir(folder);
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT) return 0;
    return error ? error : errno;
}

const char *gv_remove(struct arena *arena, const char *path)
{
    /* The path may be cut short. */
    if (arena->failed) return gv_error_text(arena, ENOMEM);
    return outcome(arena, remove_at(AT_FDCWD, path, 0));
}

static int copy_content(struct arena *arena, struct open_file *from, int to, uint64_t size)
{
    char *bytes = gv_alloc(arena, COPY_BYTES, 1);
    int error = bytes ? 0 : ENOMEM;
    for (uint64_t done = 0; done < size && !error; done += COPY_BYTES) {
        size_t count = size - done < COPY_BYTES ? (size_t)(size - done) : COPY_BYTES;
        error = gv_read_part(from, done, bytes, count) ? write_all(to, bytes, count) : EIO;
    }
    return error;
}

static int copy_file(struct arena *arena, const char *from, const char *to)
{
    struct file_facts facts = gv_file_facts(from);
    if (!fits_size_limit(facts.size)) return EFBIG;
    struct open_file *source = gv_open_file(arena, from, &facts.size);
    if (!source) return facts.exists ? EACCES : ENOENT;
    int descriptor = create(to, facts.is_executable ? 0700 : 0600);
    int error = descriptor < 0 ? errno : copy_content(arena, source, descriptor, facts.size);
    if (descriptor >= 0 && close(descriptor) != 0 && !error) error = errno;
    if (descriptor >= 0 && error) unlink(to);
    gv_close_file(source);
    return error;
}

const char *gv_link(struct arena *arena, const char *from, const char *to, bool as_file)
{
    if (!as_file) return symlink(from, to) == 0 ? NULL : gv_error_text(arena, errno);
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0) return NULL;
    return outcome(arena, copy_file(arena, from, to));
}

/* ---- Names ---- */

text_list gv_list_matching(struct arena *arena, const char *path, const char *pattern)
{
    text_list names = {0};
    if (!path) return names;
    DIR *folder = opendir(path);
    if (!folder) {
        if (errno == ENOMEM) arena->failed = true;
        return names;
    }
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (gv_matches(entry->d_name, pattern) && !gv_same(entry->d_name, ".") &&
            !gv_same(entry->d_name, ".."))
            APPEND(arena, names, gv_copy(arena, entry->d_name));
    closedir(folder);
    gv_sort(names);
    return names;
}

const char *gv_real_path(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (!path) return NULL;
    if (realpath(path, real)) return gv_copy(arena, real);
    if (errno == ENOMEM) arena->failed = true;
    return NULL;
}

bool gv_is_absolute(const char *path)
{
    return path && path[0] == '/';
}

enum lock_result gv_try_lock(struct arena *arena, const char *path, struct open_file **lock)
{
    *lock = NULL;
    struct open_file *file = NEW(arena, struct open_file);
    if (!file) return LOCK_UNAVAILABLE;
    file->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (file->descriptor < 0) return LOCK_UNAVAILABLE;
    file->locked = flock(file->descriptor, LOCK_EX | LOCK_NB) == 0;
    if (file->locked) {
        *lock = file;
        return LOCK_TAKEN;
    }
    bool held = errno == EWOULDBLOCK;
    gv_close_file(file);
    return held ? LOCK_HELD : LOCK_UNAVAILABLE;
}
