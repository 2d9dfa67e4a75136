/* Stands in for a static llama-server.exe. It lists devices and answers the requests of a model
 * check, but computes nothing: a device's name says how it behaves.
 *
 * STANDIN_DEVICES holds the names, with commas between them. "Wrong" gives other probabilities,
 * "Flaky" aborts unless flash attention is off, and "Stuck" never answers. Started without --host,
 * it prints what it was told, and ends. */
#include <winsock2.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 8, ROOM = 1 << 16, TOKENS = 1024 };

static char *names[MOST_DEVICES];
static int name_count;

static const char *variable(const char *name, const char *otherwise)
{
    return getenv(name) ? getenv(name) : otherwise;
}

static bool uses(const char *name)
{
    for (int i = 0; i < name_count; i++) {
        const char label[] = {'O', 'd', 'd', (char)('0' + i), 0};
        if (!strcmp(names[i], name) && strstr(variable("LLAMA_ARG_DEVICE", label), label))
            return true;
    }
    return false;
}

static void put(SOCKET peer, const char *text)
{
    send(peer, text, (int)strlen(text), 0);
}

static void answer(SOCKET peer, const char *request)
{
    const char *key = strstr(request, "Bearer "), *own = variable("LLAMA_API_KEY", "");
    if (!*own || !key || strncmp(key + strlen("Bearer "), own, strlen(own)) != 0) {
        put(peer, "HTTP/1.1 401 Unauthorized\r\n\r\n");
        return;
    }
    bool computes = strstr(request, "/completion") != NULL;
    if (computes && uses("Flaky") && strcmp(variable("LLAMA_ARG_FLASH_ATTN", ""), "off") != 0) {
        (void)fputs("error: no kernel for this head size\n", stderr);
        (void)fflush(stderr);
        abort();
    }
    if (computes && uses("Stuck")) Sleep(INFINITE);
    put(peer, "HTTP/1.1 200 OK\r\n\r\n");
    if (computes) {
        put(peer, "{\"completion_probabilities\":[{\"top_logprobs\":[");
        put(peer, "{\"logprob\":-9,\"id\":4},{\"logprob\":-0.5,\"id\":");
        put(peer, uses("Wrong") ? "3}]}]}" : "2}]}]}");
    } else if (strstr(request, "/tokenize")) {
        char list[2 * TOKENS + 1] = "";
        for (int i = 0; i < 2 * TOKENS; i++) list[i] = i % 2 ? ',' : '1';
        put(peer, "{\"tokens\":[");
        put(peer, list);
        put(peer, "1]}");
    } else {
        put(peer, "{\"default_generation_settings\":{\"n_ctx\":4096}}");
    }
}

static bool is_whole(const char *request)
{
    const char *body = strstr(request, "\r\n\r\n"), *length = strstr(request, "Content-Length: ");
    return body && length && strlen(body + 4) >= strtoul(strchr(length, ' '), NULL, 10);
}

static int serve(const char *host)
{
    WSADATA facts;
    WSAStartup(MAKEWORD(2, 2), &facts);
    u_short port = (u_short)strtoul(variable("LLAMA_ARG_PORT", "0"), NULL, 10);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    SOCKET door = socket(AF_INET, SOCK_STREAM, 0);
    if (strcmp(host, "127.0.0.1") != 0 || bind(door, (struct sockaddr *)&address, sizeof address) ||
        listen(door, 4))
        return 1;
    for (SOCKET peer; (peer = accept(door, NULL, NULL)) != INVALID_SOCKET; closesocket(peer)) {
        static char request[ROOM];
        int size = 0, more;
        do {
            more = recv(peer, request + size, ROOM - 1 - size, 0);
            size += more > 0 ? more : 0;
            request[size] = '\0';
        } while (more > 0 && !is_whole(request));
        answer(peer, request);
    }
    return 1;
}

int main(int count, char **words)
{
    static char list[256];
    (void)snprintf(list, sizeof list, "%s", variable("STANDIN_DEVICES", ""));
    for (char *name = strtok(list, ","); name && name_count < MOST_DEVICES;
         name = strtok(NULL, ","))
        names[name_count++] = name;
    for (int i = 1; i < count; i++) {
        if (!strcmp(words[i], "--host") && i + 1 < count) return serve(words[i + 1]);
        if (strcmp(words[i], "--list-devices") != 0) continue;
        puts("Available devices:");
        for (int at = 0; at < name_count; at++)
            printf("  Odd%d: %s (4096 MiB, 4000 MiB free)\n", at, names[at]);
        return 0;
    }
    printf("%s %s\n", variable("LLAMA_ARG_DEVICE", "-"), variable("LLAMA_ARG_FLASH_ATTN", "-"));
    return 0;
}
