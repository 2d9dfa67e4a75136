/* A probe child's side of the channel. */
#include "os/windows/channel.h"

#include "os/probe.h"
#include "os/windows/files.h"
#include "os/windows/probe/given.h"
#include "os/windows/spawn.h"

#include <string.h>
#include <winternl.h>

struct channel {
    HANDLE reports;
    struct shared_memory *shared;
    size_t loaded_size;
};

static const char *given_dll_folder;

const char *gv_given_dll_folder(void)
{
    return given_dll_folder;
}

/* The start of the loader's LDR_DLL_NOTIFICATION_DATA. */
struct load_notice {
    ULONG flags;
    const UNICODE_STRING *path;
};

/* Runs under the loader's lock, before the library's own code. */
static void CALLBACK note_load(ULONG reason, const struct load_notice *notice, void *context)
{
    enum { LOADED = 1 };
    struct channel *channel = context;
    if (reason != LOADED) return;
    struct arena scratch = {0};
    wchar_t *wide = gv_alloc(&scratch, notice->path->Length + sizeof *wide, 1);
    if (wide) memcpy(wide, notice->path->Buffer, notice->path->Length);
    const char *line = wide ? gv_format(&scratch, "%s\n", gv_portable_path(&scratch, wide)) : "";
    size_t size = strlen(line);
    if (size < LOADED_ROOM - channel->loaded_size) {
        memcpy(channel->shared->loaded + channel->loaded_size, line, size + 1);
        channel->loaded_size += size;
    }
    gv_arena_free(&scratch);
}

/* A fail-fast runs no handler, so the parent must learn of each library before it can kill. */
static void watch_loads(struct channel *channel)
{
    typedef void(CALLBACK * callback)(ULONG, const struct load_notice *, void *);
    typedef LONG(NTAPI * register_function)(ULONG, callback, void *, void **);
    register_function watch = (register_function)(any_function)GetProcAddress(
        GetModuleHandleW(L"ntdll.dll"), "LdrRegisterDllNotification");
    void *cookie = NULL;
    if (watch) watch(0, note_load, channel, &cookie);
}

/* What a driver starts must not inherit the channel. */
static HANDLE take_handle(const char *text)
{
    uint64_t number = 0;
    if (!gv_parse_number(text, &number)) return NULL;
    HANDLE handle = (HANDLE)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
    return SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) ? handle : NULL;
}

struct channel *gv_channel_open(struct arena *arena, text_list arguments)
{
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    struct channel *channel = NEW(arena, struct channel);
    if (!channel || arguments.count < 2) return NULL;
    HANDLE memory = take_handle(arguments.at[1]);
    channel->reports = take_handle(arguments.at[0]);
    channel->shared = memory ? MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (!channel->shared || GetFileType(channel->reports) != FILE_TYPE_PIPE) return NULL;
    if (arguments.count > 2) given_dll_folder = arguments.at[2];
    watch_loads(channel);
    return channel;
}

const char *gv_channel_receive(struct arena *arena, struct channel *channel)
{
    const char *line = (char *)channel->shared + offsetof(struct shared_memory, briefing);
    return gv_copy_bytes(arena, line, strcspn(line, "\n"));
}

bool gv_channel_send(struct channel *channel, const char *line)
{
    return !gv_write_all(channel->reports, line, strlen(line)) &&
           !gv_write_all(channel->reports, "\n", 1);
}

const char *gv_run_shell(struct arena *arena, const char *command)
{
    /* The command is to inherit what this process did, not the program's folder. */
    SetDllDirectoryW(NULL);
    struct spawn spawn = gv_shell_spawn(arena, command);
    spawn.dll_folder = given_dll_folder;
    DWORD code = 0, error = gv_spawn_and_wait(arena, spawn, &code);
    if (error) return gv_error_words(arena, error);
    return code ? gv_exit_words(arena, code) : NULL;
}
