/* What only the gpuvet command needs: its output streams, Ctrl-C, and files for others to read.
 * These functions are in the executable, not in the library. Text is UTF-8. */
#ifndef GPUVET_OS_CONSOLE_H
#define GPUVET_OS_CONSOLE_H

#include "base/text.h"

enum console_stream { CONSOLE_OUTPUT, CONSOLE_ERRORS };

struct terminal {
    bool present;     /* the stream is a terminal, not a file or a pipe */
    bool has_escapes; /* what gv_console_write sends it may hold ANSI colours */
    size_t width;     /* in columns; 0 if unknown */
};
struct terminal gv_console_terminal(enum console_stream stream);

/* Writes all of `text` at once, unbuffered. A file or pipe gets exactly these bytes, and a terminal
 * is left in the modes that it had. Gives NULL, or the OS's words. */
const char *gv_console_write(struct arena *arena, enum console_stream stream, const char *text);

/* While watched, Ctrl-C does not end the process, but makes gv_console_interrupted true. Ending the
 * watch restores what was there before, and then lets a Ctrl-C that came meanwhile take its usual
 * effect, so the call may not return. */
void gv_console_watch_interrupt(bool watch);
bool gv_console_interrupted(void);
/* Where gpuvet waits for the program: from now on, Ctrl-C is the program's to answer. */
void gv_console_leave_interrupt_to_program(void);

/* Replaces a file atomically, with one that everybody can read. The temporary file lies beside it
 * and ends in ".tmp". A device or pipe is written in place. Gives NULL, or the OS's words. */
const char *gv_publish_file(struct arena *arena, const char *path, const char *text);

#endif
