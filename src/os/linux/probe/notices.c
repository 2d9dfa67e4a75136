#include "os/posix/probe/notices.h"

#include "os/host.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define VARIABLE "NOTIFY_SOCKET"

enum { NOTICE_BYTES = 4096, MOST_DESCRIPTORS = 253, MOST_AT_ONCE = 64 };

/* Gives its size, or 0. */
static socklen_t managers_address(struct sockaddr_un *address)
{
    const char *name = getenv(VARIABLE);
    size_t size = name ? strlen(name) : 0;
    if (!size || size >= sizeof address->sun_path || !strchr("/@", *name)) return 0;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, name, size + 1);
    if (*name == '@') *address->sun_path = '\0';
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
}

int gv_open_notices(void)
{
    struct sockaddr_un address;
    if (!managers_address(&address)) return -1;
    int own = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Given no name, the kernel chooses an abstract one. */
    if (own < 0 || (setsockopt(own, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
                    bind(own, (struct sockaddr *)&address, sizeof address.sun_family) == 0))
        return own;
    close(own);
    return -1;
}

void gv_redirect_notices(int socket)
{
    struct sockaddr_un address = {0};
    socklen_t size = sizeof address;
    if (socket < 0 || getsockname(socket, (struct sockaddr *)&address, &size) != 0) return;
    *address.sun_path = '@';
    gv_host_set_variable(VARIABLE, address.sun_path);
}

/* False if there was none. */
static bool pass_one(int socket, pid_t program)
{
    char text[NOTICE_BYTES];
    _Alignas(struct cmsghdr) char
        extras[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
    struct iovec piece = {text, sizeof text};
    struct msghdr notice = {
        .msg_iov = &piece, .msg_iovlen = 1, .msg_control = extras, .msg_controllen = sizeof extras};
    ssize_t size = recvmsg(socket, &notice, MSG_CMSG_CLOEXEC);
    if (size < 0) return false;

    struct ucred sender = {-1, (uid_t)-1, 0};
    struct cmsghdr *descriptors = NULL;
    for (struct cmsghdr *it = CMSG_FIRSTHDR(&notice); it; it = CMSG_NXTHDR(&notice, it)) {
        if (it->cmsg_type == SCM_CREDENTIALS) memcpy(&sender, CMSG_DATA(it), sizeof sender);
        if (it->cmsg_type == SCM_RIGHTS) descriptors = it;
    }
    struct sockaddr_un manager;
    piece.iov_len = (size_t)size;
    notice.msg_name = &manager;
    notice.msg_namelen = managers_address(&manager);
    notice.msg_control = descriptors;
    notice.msg_controllen = descriptors ? descriptors->cmsg_len : 0;
    if ((program && sender.pid == program) || sender.uid == getuid())
        sendmsg(socket, &notice, MSG_NOSIGNAL);
    for (size_t at = CMSG_LEN(0); descriptors && at < descriptors->cmsg_len; at += sizeof(int)) {
        int descriptor;
        memcpy(&descriptor, (char *)descriptors + at, sizeof descriptor);
        close(descriptor);
    }
    return true;
}

void gv_pass_notices(int socket, pid_t program)
{
    for (int i = 0; i < MOST_AT_ONCE && pass_one(socket, program); i++) continue;
}
