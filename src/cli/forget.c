#include "base/spelling.h"
#include "cli/commands.h"

int gv_forget_command(struct invocation *invocation)
{
    text_list operands = invocation->arguments.operands;
    const char *part = operands.count ? gv_trim(invocation->arena, operands.at[0]) : NULL;
    /* As from a script whose variable is not set. */
    if (part && !*part)
        return gv_misused(invocation, "the name is empty; leave it out to forget everything");
    gpuvet_request *request = invocation->request = gpuvet_request_new();
    if (!request) return gv_request_status(invocation, GPUVET_NO_MEMORY);
    gpuvet_request_on_log(request, gv_show_log, invocation);
    size_t count = 0;
    int status = gv_request_status(invocation, gpuvet_forget(request, part, &count));
    if (status || count) return status;
    if (part)
        return gv_gave_up(invocation, "nothing is remembered about %s",
                          gv_brief_quote(invocation->arena, part));
    gv_say(invocation, GPUVET_INFO, "nothing is remembered");
    return 0;
}
