#include "cli/layout.h"

#include "base/utf8.h"
#include "cli/invocation.h"

#include <stdlib.h>
#include <string.h>

enum { WIDEST_PAGE = 80, NARROWEST_PAGE = 20, NARROWEST_CELL = 16, GAP = 2, LABEL_WIDTH = 13 };

size_t gv_page_width(enum console_stream stream)
{
    size_t width = gv_console_terminal(stream).width;
    return width >= NARROWEST_PAGE && width < WIDEST_PAGE ? width : WIDEST_PAGE;
}

static size_t character_bytes(const char *text)
{
    size_t length = gv_utf8_length(text);
    return length ? length : 1;
}

/* From U+3000 up, most characters are East Asian or pictures, and take two columns. */
static size_t character_columns(const char *text)
{
    return (unsigned char)*text >= 0xe3 ? 2 : 1;
}

size_t gv_columns(const char *text)
{
    size_t columns = 0;
    for (; text && *text; text += character_bytes(text)) columns += character_columns(text);
    return columns;
}

size_t gv_bytes_that_fit(const char *text, size_t columns)
{
    size_t size = 0;
    for (; text[size] && character_columns(text + size) <= columns;
         size += character_bytes(text + size))
        columns -= character_columns(text + size);
    return size;
}

/* Takes one line off `*rest`. A word that is longer than the line is cut, unless it may overflow:
 * a path or link at the end of a line is more use whole. */
static const char *take_line(struct arena *arena, const char **rest, size_t columns, bool overflow)
{
    const char *text = *rest;
    size_t fitting = gv_bytes_that_fit(text, columns), size = fitting;
    while (size && text[size] && text[size] != ' ') size--;
    if (!size) size = overflow ? strcspn(text, " ") : fitting;
    if (!size && *text) size = character_bytes(text);
    *rest = text + size + strspn(text + size, " ");
    return gv_copy_bytes(arena, text, size);
}

static bool wants_colour(const struct invocation *invocation)
{
    return gv_empty(getenv("NO_COLOR")) && !gv_flag_on(&invocation->arguments, "markdown") &&
           gv_console_terminal(CONSOLE_OUTPUT).has_escapes;
}

static size_t spare_width(const struct cell *cells, size_t count)
{
    size_t taken = 0, page = gv_page_width(CONSOLE_OUTPUT);
    for (size_t i = 0; i < count; i++) taken += cells[i].width;
    return taken + NARROWEST_CELL < page ? page - taken : NARROWEST_CELL;
}

/* Prints the next line of each cell. Gives whether any has more. */
static bool print_line(struct invocation *invocation, const struct cell *cells, const char **rests,
                       size_t count)
{
    size_t spare = spare_width(cells, count), start = 0, printed = 0;
    bool more = false, is_table = invocation->arguments.command->bit & (SCAN | BENCH);
    for (size_t i = 0; i < count; i++) {
        size_t width = cells[i].width ? cells[i].width : spare;
        bool last = i + 1 == count;
        size_t room = last ? width : width > GAP ? width - GAP : 1;
        /* A name that is broken across lines would escape redaction. */
        if (last && gv_flag_on(&invocation->arguments, "markdown")) room = SIZE_MAX;
        const char *line = take_line(invocation->arena, &rests[i], room, last && !is_table);
        if (*line) {
            int padding = (int)(start > printed ? start - printed : 0);
            if (cells[i].style != PLAIN && wants_colour(invocation))
                gv_print(invocation, "%*s\033[%dm%s\033[0m", padding, "", (int)cells[i].style,
                         line);
            else
                gv_print(invocation, "%*s%s", padding, "", line);
            printed = start + gv_columns(line);
        }
        start += width;
        more |= *rests[i] != '\0';
    }
    gv_print(invocation, "\n");
    return more;
}

void gv_print_cells(struct invocation *invocation, const struct cell *cells, size_t count)
{
    const char **rests = gv_alloc(invocation->arena, count, sizeof *rests);
    if (!rests) return;
    for (size_t i = 0; i < count; i++) rests[i] = gv_text_or(cells[i].text, "");
    bool more = true;
    while (more) more = print_line(invocation, cells, rests, count);
}

void gv_print_wrapped(struct invocation *invocation, size_t indent, const char *text,
                      enum style style)
{
    const struct cell cells[] = {{NULL, indent, PLAIN}, {text, 0, style}};
    if (!gv_empty(text)) gv_print_cells(invocation, indent ? cells : cells + 1, indent ? 2 : 1);
}

void gv_print_field(struct invocation *invocation, size_t indent, const char *label,
                    const char *text)
{
    const struct cell cells[] = {
        {NULL, indent, PLAIN}, {label, LABEL_WIDTH, FAINT}, {text, 0, PLAIN}};
    if (!gv_empty(text)) gv_print_cells(invocation, indent ? cells : cells + 1, indent ? 3 : 2);
}

const char *gv_counted(struct arena *arena, size_t count, const char *noun)
{
    return gv_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
