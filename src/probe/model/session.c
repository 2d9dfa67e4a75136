#include "probe/model/session.h"

#include "launch/launch.h"
#include "launch/mirror.h"
#include "os/file.h"
#include "os/host.h"
#include "program/family.h"
#include "program/text_api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 16 * 1024,
    LONGEST_REPLY = 256 << 20,
    HTTP_OK = 200,
    HTTP_LOADING = 503,
    DEATH_WAIT_MS = 3000,
    PULSE_MS = 1000,
    MOST_LISTED_LINES = 1 << 14,
    SLOWEST_DISK_BYTES_PER_MS = 10 * 1024,
};

/* ---- The log ---- */

static bool mentions_any(const char *line, const char *const *words)
{
    EACH_WORD (word, words)
        if (gv_contains_any_case(line, *word)) return true;
    return false;
}

static bool tells_of_no_memory(const char *line)
{
    return !gv_contains_any_case(line, "pinned") &&
           mentions_any(line, WORDS("out of memory", "OutOfDeviceMemory", "OutOfHostMemory",
                                    "OUT_OF_DEVICE_MEMORY", "failed to allocate",
                                    "unable to allocate", "ALLOC_FAILED", "allocation failed",
                                    "bad_alloc", "insufficient memory", "busy or unavailable"));
}

static void take_line(struct session *session)
{
    const char *line = session->line;
    session->line[session->line_size] = '\0';
    session->line_size = 0;
    session->serving->read_log(line, &session->facts);
    struct arena *arena = session->probe->arena;
    if (session->transcript && session->transcript->count < MOST_LISTED_LINES)
        APPEND(arena, *session->transcript, gv_copy(arena, line));
    /* Requests and the model's metadata are logged too, and may hold any word. */
    if (mentions_any(line, WORDS("{\"", "- kv ", "token", "failed to fit", "try to reproduce")))
        return;
    if (tells_of_no_memory(line) ||
        mentions_any(line, WORDS("error", "failed", "abort", "assert", "exception", "what()",
                                 "lost", "invalid")))
        memcpy(session->complaints[session->complaint_count++ % KEPT_COMPLAINTS], line,
               strlen(line) + 1);
}

static void read_log(struct session *session)
{
    char bytes[CHUNK_BYTES];
    for (size_t size; (size = gv_server_log(session->server, bytes, sizeof bytes)) != 0;) {
        for (size_t i = 0; i < size; i++) {
            if (bytes[i] == '\n')
                take_line(session);
            else if (session->line_size < LONGEST_LOG_LINE)
                session->line[session->line_size++] = bytes[i];
        }
    }
}

/* Records keep a failure's last words, and must hold no path of the user's. */
static const char *without_paths(const struct session *session, const char *line)
{
    struct arena *arena = session->probe->arena;
    const struct model *model = &session->probe->inventory->program.model;
    text_list words = gv_split(arena, line, ' ');
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 0; i < words.count; i++) {
        bool names_file = gv_contains_any_case(words.at[i], ".gguf") ||
                          (strpbrk(words.at[i], "/\\") && !strstr(words.at[i], "ggml"));
        EACH (const char *, file, model->files)
            names_file |= strstr(words.at[i], gv_base_name(*file)) != NULL;
        if (names_file && first == SIZE_MAX) first = i;
        if (names_file) last = i;
    }
    text_list kept = {0};
    for (size_t i = 0; i < words.count; i++)
        if (i <= first || i > last) APPEND(arena, kept, i == first ? "(a file)" : words.at[i]);
    return gv_join(arena, kept, " ");
}

/* The server has ended, or has refused a request. */
static void fail(struct session *session, enum status status, const char *how)
{
    read_log(session);
    take_line(session);
    if (session->facts.runners_end) status = STATUS_CRASHED, how = session->facts.runners_end;
    /* That is how the kernel ends a process when the host's memory runs out. */
    bool lacks_memory = gv_same(how, "SIGKILL");
    size_t count = session->complaint_count;
    for (size_t i = count > KEPT_COMPLAINTS ? count - KEPT_COMPLAINTS : 0; i < count; i++) {
        const char *line = session->complaints[i % KEPT_COMPLAINTS];
        lacks_memory |= tells_of_no_memory(line);
        (void)fprintf(stderr, "%s\n", without_paths(session, line));
    }
    gv_fail(session->probe, lacks_memory ? STATUS_BUSY : status, "%s",
            lacks_memory ? "out of memory" : how);
}

static bool has_died(struct session *session)
{
    bool exited = false;
    const char *how = gv_server_end(session->probe->arena, session->server, &exited);
    if (how) fail(session, exited ? STATUS_ERROR : STATUS_CRASHED, how);
    return how != NULL;
}

/* ---- Requests ---- */

struct reply {
    int status; /* 0 if there was none */
    char *bytes;
    size_t size, room;
};

static bool make_room(struct reply *reply)
{
    if (reply->size + CHUNK_BYTES < reply->room) return true;
    reply->room = 2 * (reply->room + CHUNK_BYTES);
    char *larger = reply->room < LONGEST_REPLY ? realloc(reply->bytes, reply->room) : NULL;
    if (larger) reply->bytes = larger;
    return larger != NULL;
}

void gv_await_loading(struct session *session)
{
    gv_enter(session->probe, STAGE_COMPILE, CHECK_MODEL);
    session->pulsed_ms = gv_now_ms();
    session->loads_until_ms = session->pulsed_ms + session->probe->inventory->program.model.bytes /
                                                       SLOWEST_DISK_BYTES_PER_MS;
}

static void pulse(struct session *session)
{
    uint64_t now = gv_now_ms();
    if (now - session->pulsed_ms < PULSE_MS || now > session->loads_until_ms) return;
    session->pulsed_ms = now;
    gv_enter(session->probe, STAGE_COMPILE, CHECK_MODEL);
}

/* The parent's watchdog bounds the wait. The caller frees the bytes. A server may cut a reply into
 * chunks for HTTP/1.1 only. */
static struct reply exchange(struct session *session, const char *path, const char *body)
{
    struct arena scratch = {0};
    const char *request = gv_format(
        &scratch,
        "%s %s HTTP/1.%d\r\nHost: localhost\r\nConnection: close\r\n%s%s%s"
        "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
        body ? "POST" : "GET", path, !session->serving->text_api,
        session->address.key ? "Authorization: Bearer " : "", gv_text_or(session->address.key, ""),
        session->address.key ? "\r\n" : "", strlen(gv_text_or(body, "")), gv_text_or(body, ""));
    bool sent = gv_server_send(session->server, request, strlen(request));
    session->probe->arena->failed |= scratch.failed;
    gv_arena_free(&scratch);

    struct reply reply = {0};
    while (sent && make_room(&reply)) {
        long size = gv_server_receive(session->server, reply.bytes + reply.size, CHUNK_BYTES);
        read_log(session);
        pulse(session);
        if (size > 0) reply.size += (size_t)size;
        reply.bytes[reply.size] = '\0';
        if (size != SERVER_HUNG_UP) continue;
        if (gv_starts(reply.bytes, "HTTP/1.1 ") || gv_starts(reply.bytes, "HTTP/1.0 "))
            reply.status = (int)strtol(reply.bytes + strlen("HTTP/1.1 "), NULL, 10);
        return reply;
    }
    session->probe->arena->failed |= sent;
    return reply;
}

static void pause_a_little(struct session *session)
{
    char none;
    gv_server_receive(session->server, &none, 1);
    read_log(session);
}

yyjson_val *gv_ask(struct session *session, const char *path, const char *body)
{
    struct reply reply = exchange(session, path, body);
    const char *json = reply.status == HTTP_OK ? strstr(reply.bytes, "\r\n\r\n") : NULL;
    yyjson_alc allocator = gv_json_allocator(session->probe->arena);
    yyjson_val *root =
        json ? yyjson_doc_get_root(yyjson_read_opts(
                   (char *)json, strlen(json), YYJSON_READ_ALLOW_INVALID_UNICODE, &allocator, NULL))
             : NULL;
    free(reply.bytes);
    if (root) return root;
    /* A dying process closes its sockets some time before it can be waited for. */
    for (uint64_t began = gv_now_ms(); !reply.status && gv_now_ms() - began < DEATH_WAIT_MS;
         pause_a_little(session))
        if (has_died(session)) return NULL;
    fail(session, STATUS_ERROR,
         reply.status ? gv_format(session->probe->arena, "the server answered %d", reply.status)
                      : "the server hung up");
    return NULL;
}

/* ---- Starting ---- */

static variable_list without_own_variables(struct arena *arena, const struct serving *serving)
{
    variable_list all = gv_host_environment(arena), kept = {0};
    EACH (const struct variable, variable, all)
        if (!gv_matches_any(variable->name, serving->own_variables)) APPEND(arena, kept, *variable);
    return kept;
}

/* NVIDIA's Vulkan driver keeps compiled shaders by the executable's name. A server that stands in
 * for another tool takes that tool's name, or the tool would compile them all again. */
static bool needs_programs_name(const struct probe *probe)
{
    const struct program *program = &probe->inventory->program;
    const char *server = program->model.server.at[0];
    if (gv_loads_dlls() || gv_same(server, program->path) ||
        !gv_same(gv_folder_of(probe->arena, gv_real_path(probe->arena, server)), program->folder))
        return false;
    EACH (const char *, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        if (driver && gv_same(driver->api, "vulkan") &&
            gv_matches(gv_base_name(driver->library), "lib*_nvidia.so*"))
            return true;
    }
    return false;
}

static const char *start(struct session *session, text_list command, variable_list environment)
{
    struct probe *probe = session->probe;
    struct arena *arena = probe->arena;
    if (arena->failed) return "out of memory";
    struct program server = probe->inventory->program;
    server.path = command.at[0];
    struct launch launch = {.arena = arena,
                            .setup = &probe->order->setup,
                            .program = &server,
                            .environment = environment};
    struct start start = gv_launch_program(&launch, command);
    if (launch.problems.count) return "its start could not be prepared";
    const char *renamed = session->is_renamed
                              ? gv_mirror_as(&launch, gv_base_name(probe->inventory->program.path))
                              : NULL;
    session->is_renamed = renamed != NULL;
    if (renamed) start.executable = renamed;
    const char *problem = NULL;
    if (start.executable)
        session->server = gv_server_start(arena, &start, &session->address, &problem);
    return session->server ? NULL
                           : gv_format(arena, "its server does not start: %s",
                                       gv_text_or(problem, "it is gone"));
}

static const char *prepare_home(struct session *session, text_list places,
                                variable_list *environment)
{
    struct arena *arena = session->probe->arena;
    session->home = gv_make_home(arena, places);
    if (!session->home.folder) return "there is no private folder for its server";
    const char *problem = session->serving->text_api->furnish(
        arena, &session->probe->inventory->program.model, session->home.folder, environment);
    return problem ? problem : gv_new_port(arena, &session->address);
}

static const char *start_server(struct session *session)
{
    struct probe *probe = session->probe;
    struct arena *arena = probe->arena;
    const struct model *model = &probe->inventory->program.model;
    const struct model_run *run = &probe->order->run;
    variable_list environment = without_own_variables(arena, session->serving);
    text_list places = gv_socket_folders(arena, environment);
    const char *problem = session->serving->text_api
                              ? prepare_home(session, places, &environment)
                              : gv_new_address(arena, places, &session->address);
    if (problem) return problem;

    struct address *address = &session->address;
    struct invocation_parts own =
        session->serving->listen(arena, address->name, address->port, address->key);
    const text_list parts[] = {
        model->server, run->is_reference || run->moment ? (text_list){0} : model->companions,
        run->arguments, own.arguments};
    text_list command = {0};
    for (size_t i = 0; i < COUNT(parts); i++)
        EACH (const char *, word, parts[i]) APPEND(arena, command, *word);
    return start(session, command, gv_edited(arena, environment, own.variables));
}

bool gv_open_session(struct session *session, struct probe *probe, bool may_rename)
{
    const struct program *program = &probe->inventory->program;
    *session = (struct session){.probe = probe, .serving = gv_family_of(program)->serving};
    if (!session->serving || !program->model.server.count)
        return gv_fail(probe, STATUS_UNTESTED, "there is no server");
    session->is_renamed = may_rename && needs_programs_name(probe);
    const char *problem = start_server(session);
    if (problem) return gv_fail(probe, STATUS_UNTESTED, "%s", problem);

    gv_await_loading(session);
    for (; !has_died(session); pause_a_little(session)) {
        struct reply reply = exchange(session, "/health", NULL);
        free(reply.bytes);
        pulse(session);
        if (!reply.status || reply.status == HTTP_LOADING) continue;
        session->loads_until_ms = 0;
        return true;
    }
    return false;
}

void gv_close_session(struct session *session)
{
    if (session->server) {
        read_log(session);
        gv_server_stop(session->server);
    }
    gv_remove_home(session->probe->arena, session->home);
}

static void await_end(struct session *session)
{
    const char *how;
    bool exited = false;
    while (!(how = gv_server_end(session->probe->arena, session->server, &exited)))
        pause_a_little(session);
    if (!gv_same(how, "exit status 0")) has_died(session);
    gv_close_session(session);
}

text_list gv_run_lister(struct session *session, struct probe *probe)
{
    const struct program *program = &probe->inventory->program;
    text_list lines = {0};
    *session = (struct session){.probe = probe,
                                .serving = gv_family_of(program)->serving,
                                .address.name = "",
                                .transcript = &lines};
    gv_enter(probe, STAGE_ENUMERATE, NULL);
    const char *problem =
        session->serving && program->lister.count
            ? start(session, program->lister, without_own_variables(probe->arena, session->serving))
            : "it may not be asked";
    if (problem)
        gv_fail(probe, STATUS_UNTESTED, "%s", problem);
    else
        await_end(session);
    session->transcript = NULL;
    return lines;
}
