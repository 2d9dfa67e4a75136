/* Single characters in UTF-8. */
#ifndef GPUVET_BASE_UTF8_H
#define GPUVET_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

enum { UTF8_MOST_BYTES = 4 };

/* The length of the valid character that starts `text`, or 0. */
size_t gv_utf8_length(const char *text);
/* The code point of a character of that length. */
uint32_t gv_utf8_code(const char *text, size_t length);
/* Writes a code point, which may be a surrogate, and gives the end of what it wrote. */
char *gv_put_utf8(char *end, uint32_t code);

#endif
