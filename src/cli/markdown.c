#include "cli/markdown.h"

#include "cli/layout.h"

#include <string.h>

/* More backticks than the text has in a row: nothing in it can end the code that they enclose, so
 * nothing in it can become a link, a picture, HTML or a mention. */
static const char *fence_for(struct arena *arena, const char *text, size_t length)
{
    while ((text = strchr(text, '`')) != NULL) {
        size_t run = strspn(text, "`");
        if (run >= length) length = run + 1;
        text += run;
    }
    char *fence = gv_alloc(arena, length + 1, 1);
    return fence ? memset(fence, '`', length) : "";
}

const char *gv_code_span(struct arena *arena, const char *text)
{
    const char *fence = fence_for(arena, text, 1), *pad = strchr(text, '`') ? " " : "";
    return gv_format(arena, "%s%s%s%s%s", fence, pad, text, pad, fence);
}

size_t gv_open_section(struct invocation *invocation, const char *title)
{
    if (invocation->output.count) gv_print(invocation, "\n");
    if (gv_flag_on(&invocation->arguments, "markdown")) {
        gv_print(invocation, "#### %s\n\n", gv_code_span(invocation->arena, title));
    } else {
        gv_print_wrapped(invocation, 0, title, BOLD);
    }
    return invocation->output.count;
}

void gv_close_section(struct invocation *invocation, size_t start)
{
    struct arena *arena = invocation->arena;
    if (!gv_flag_on(&invocation->arguments, "markdown") || arena->failed) return;
    text_list parts = {invocation->output.at + start, invocation->output.count - start, 0};
    const char *body = gv_join(arena, parts, "");
    const char *fence = fence_for(arena, body, 3);
    invocation->output.count = start;
    gv_print(invocation, "%stext\n%s%s\n", fence, body, fence);
}
