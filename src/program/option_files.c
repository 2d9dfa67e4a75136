#include "program/option_files.h"

#include "os/file.h"

#include <string.h>

enum { MOST_BYTES = 1 << 20, MOST_OPTIONS = 1024, MOST_SECTIONS = 4096 };

#define FOR_ALL "*"
#define UNNAMED "default"

struct entry {
    struct stored_option option;
    size_t heading;
};

struct sheet {
    const char *text;
    text_list headings;
    LIST(struct entry) entries;
};

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

static const char *up_to(struct arena *arena, const char *at, const char *ends)
{
    size_t size = strcspn(at, ends);
    while (size && strchr(" \t", at[size - 1])) size--;
    return gv_copy_bytes(arena, at, size);
}

/* Without a family, every key is kept as it stands. */
static void read_line(struct arena *arena, const struct family *family, const char *line,
                      struct sheet *sheet)
{
    if (*line == '[') {
        APPEND(arena, sheet->headings, up_to(arena, skip_blanks(line + 1), "]\r\n"));
        return;
    }
    const char *sign = line + strcspn(line, "=\r\n");
    if (*sign != '=') return;
    const char *key = up_to(arena, line, "=");
    const struct option_row *row = family ? gv_option_in_key(family, key) : NULL;
    if (family && (!row || row->meaning > MEANS_REMOTE)) return;
    const char *start = skip_blanks(sign + 1), *value = up_to(arena, start, ";#\r\n");
    struct stored_option option = {.flag = row ? row->flag : key,
                                   .value = row ? gv_public_value(arena, row, value) : value,
                                   .at = (size_t)(start - sheet->text),
                                   .size = strlen(value)};
    if (option.size)
        APPEND(arena, sheet->entries, (struct entry){option, sheet->headings.count - 1});
}

static struct sheet read_sheet(struct arena *arena, const struct family *family, const char *path)
{
    struct sheet sheet = {0};
    size_t size = 0;
    /* What gpuvet read from a pipe would be lost to the program. */
    if (!path || !gv_quick_file_facts(path).is_regular ||
        gv_read_file(arena, path, MOST_BYTES, &sheet.text, &size) || strlen(sheet.text) != size ||
        !APPEND(arena, sheet.headings, UNNAMED))
        return (struct sheet){0};
    for (const char *line = sheet.text; *line; line += strspn(line, "\r\n")) {
        read_line(arena, family, line, &sheet);
        if (sheet.entries.count > MOST_OPTIONS || sheet.headings.count > MOST_SECTIONS)
            return (struct sheet){0};
        line += strcspn(line, "\r\n");
    }
    return sheet;
}

/* A heading that comes again starts its section afresh. */
static bool is_last_of_its_name(const struct sheet *sheet, size_t heading)
{
    for (size_t later = heading + 1; later < sheet->headings.count; later++)
        if (gv_same(sheet->headings.at[later], sheet->headings.at[heading])) return false;
    return true;
}

static void add_section(struct arena *arena, const struct sheet *sheet, const char *name,
                        stored_list *options)
{
    EACH (const struct entry, entry, sheet->entries)
        if (gv_same(sheet->headings.at[entry->heading], name) &&
            is_last_of_its_name(sheet, entry->heading))
            APPEND(arena, *options, entry->option);
}

static stored_list read_config(struct arena *arena, const struct family *family,
                               variable_list environment, bool all_keys)
{
    stored_list options = {0};
    if (!family->config_files) return options;
    text_list paths = family->config_files(arena, environment);
    EACH (const char *, path, paths) {
        struct sheet sheet = read_sheet(arena, all_keys ? NULL : family, *path);
        add_section(arena, &sheet, FOR_ALL, &options);
        add_section(arena, &sheet, UNNAMED, &options);
    }
    return options;
}

stored_list gv_read_config_files(struct arena *arena, const struct family *family,
                                 variable_list environment)
{
    return read_config(arena, family, environment, false);
}

stored_list gv_read_config_keys(struct arena *arena, const struct family *family,
                                variable_list environment)
{
    return read_config(arena, family, environment, true);
}

struct option_file gv_read_presets(struct arena *arena, const struct family *family,
                                   const char *path)
{
    struct sheet sheet = read_sheet(arena, family, path);
    struct option_file file = {.text = sheet.text};
    add_section(arena, &sheet, FOR_ALL, &file.options);
    EACH (struct entry, entry, sheet.entries) {
        entry->option.section = (uint32_t)entry->heading + 1;
        if (!gv_same(sheet.headings.at[entry->heading], FOR_ALL) &&
            is_last_of_its_name(&sheet, entry->heading))
            APPEND(arena, file.options, entry->option);
    }
    EACH (struct stored_option, option, file.options) option->is_preset = true;
    return file;
}
