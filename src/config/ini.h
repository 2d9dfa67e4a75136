/* The syntax that settings and rules share: `[section]`, `key = value`, and comments. */
#ifndef GPUVET_CONFIG_INI_H
#define GPUVET_CONFIG_INI_H

#include "base/text.h"

/* Set `arena`, `file` and `rest`, then call gv_ini_next until it gives false. */
struct ini {
    struct arena *arena;
    const char *file; /* for messages */
    const char *rest; /* as gv_read_text_file gives it */
    int line;
    size_t pieces;       /* lines and list items so far */
    const char *problem; /* the first one, as "FILE:LINE: cause" */

    /* The current line has either a section or a key. */
    const char *section;
    const char *key;   /* as gv_plain_word spells it */
    const char *value; /* without a comment after it; absent if the key stands alone */
    const char *prose; /* the same, for text in which `#` and `;` are ordinary characters */
};

/* Moves to the next section or key. False at the end, and after a problem. */
bool gv_ini_next(struct ini *ini);
/* Notes a problem in the current line. A NULL cause is none. */
void gv_ini_fail(struct ini *ini, const char *cause);

/* For a key that takes a list: if it goes on over the next lines, within square brackets or as
 * YAML's "- item", makes all of it the value. */
void gv_ini_gather_list(struct ini *ini);
/* Whether the whole text is in square brackets, as lists are in TOML, JSON and YAML. The `]` may be
 * missing. */
bool gv_is_bracketed(const char *text);

/* The trimmed, unquoted parts of a list, which may be bracketed, without empty ones. Separators do
 * not count inside quotation marks or round brackets: device names have commas there. The last part
 * may point into `text`. */
text_list gv_ini_list(struct arena *arena, const char *text, const char *separators);
/* The text without the quotation marks that enclose all of it. */
const char *gv_unquoted(struct arena *arena, const char *text);

#endif
