/* The sections of an explanation: plain, or with --markdown as a heading and a code block. */
#ifndef GPUVET_CLI_MARKDOWN_H
#define GPUVET_CLI_MARKDOWN_H

#include "cli/invocation.h"

/* Printable text as code within a line. */
const char *gv_code_span(struct arena *arena, const char *text);
/* `title` is printable. Gives what gv_close_section needs. */
size_t gv_open_section(struct invocation *invocation, const char *title);
/* Ends the section, whose body is all that has been printed since it was opened. */
void gv_close_section(struct invocation *invocation, size_t start);

#endif
