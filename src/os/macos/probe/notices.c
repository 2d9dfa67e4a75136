/* launchd has nothing of the kind. */
#include "os/posix/probe/notices.h"

int gv_open_notices(void)
{
    return -1;
}

void gv_redirect_notices(int socket)
{
    (void)socket;
}

void gv_pass_notices(int socket, pid_t program)
{
    (void)socket, (void)program;
}
