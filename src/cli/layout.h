/* Lays printable text out in columns. */
#ifndef GPUVET_CLI_LAYOUT_H
#define GPUVET_CLI_LAYOUT_H

#include "os/console.h"

struct invocation;

/* ANSI's numbers. */
enum style { PLAIN = 0, BOLD = 1, FAINT = 2, RED = 31, GREEN = 32, YELLOW = 33 };

struct cell {
    const char *text; /* printable, or NULL */
    size_t width;     /* with the gap to the next cell; 0 for what the others leave of the page */
    enum style style;
};

/* 80 columns, or fewer on a narrow terminal. */
size_t gv_page_width(enum console_stream stream);
/* How wide text is on a terminal, erring on the wide side. */
size_t gv_columns(const char *text);
size_t gv_bytes_that_fit(const char *text, size_t columns);

/* Prints cells side by side, each wrapped within its width. */
void gv_print_cells(struct invocation *invocation, const struct cell *cells, size_t count);
#define PRINT_ROW(invocation, ...)                                                                 \
    gv_print_cells(invocation, (struct cell[]){__VA_ARGS__},                                       \
                   sizeof((struct cell[]){__VA_ARGS__}) / sizeof(struct cell))

/* A wrapped paragraph, or nothing if the text is empty. */
void gv_print_wrapped(struct invocation *invocation, size_t indent, const char *text,
                      enum style style);
/* The same with a label, in a column that all labels share. */
void gv_print_field(struct invocation *invocation, size_t indent, const char *label,
                    const char *text);

/* "1 device", "2 devices". */
const char *gv_counted(struct arena *arena, size_t count, const char *noun);

#endif
