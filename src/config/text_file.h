/* The one reader of files that people write or pass around: settings, rules and records. */
#ifndef GPUVET_CONFIG_TEXT_FILE_H
#define GPUVET_CONFIG_TEXT_FILE_H

#include "base/text.h"

enum { TEXT_FILE_LIMIT = 16 * 1024 * 1024 };

/* Reads UTF-8 or UTF-16 as UTF-8 that has no byte order mark, no NUL, and only "\n" between lines.
 * Gives NULL, or a message that starts with the path: "PATH: cause" or "PATH:LINE: cause". */
const char *gv_read_text_file(struct arena *arena, const char *path, const char **text);

#define STANDARD_INPUT "standard input"
/* The same for standard input, which messages call by that name. */
const char *gv_read_text_input(struct arena *arena, const char **text);

/* The same for bytes in memory; `name` stands for them in a message. */
const char *gv_decode_text(struct arena *arena, const char *name, const char *bytes, size_t size,
                           const char **text);

#endif
