#include "launch/original.h"

#include "launch/launch.h"

#include <string.h>

static const char hex_digits[] = "0123456789ABCDEF";

static bool is_plain(char c)
{
    return gv_name_length((char[]){c, '\0'}) || strchr("./-", c);
}

static const char *encode(struct arena *arena, const char *value)
{
    if (!value) return "-";
    char *text = gv_alloc(arena, strlen(value) + 1, 3), *end = text;
    if (!text) return "";
    *end++ = '+';
    for (; *value; value++) {
        unsigned char byte = (unsigned char)*value;
        if (is_plain(*value)) {
            *end++ = *value;
            continue;
        }
        *end++ = '@';
        *end++ = hex_digits[byte >> 4];
        *end++ = hex_digits[byte & 15];
    }
    return text;
}

static bool decode(struct arena *arena, const char *text, const char **value)
{
    *value = NULL;
    if (*text != '+') return gv_same(text, "-");
    char *bytes = gv_alloc(arena, strlen(text), 1), *end = bytes;
    if (!bytes) return false;
    for (text++; *text; text++) {
        if (is_plain(*text)) {
            *end++ = *text;
            continue;
        }
        const char *high = *text == '@' && text[1] ? strchr(hex_digits, text[1]) : NULL;
        const char *low = high && text[2] ? strchr(hex_digits, text[2]) : NULL;
        if (!low || (*high == '0' && *low == '0')) return false;
        *end++ = (char)((high - hex_digits) * 16 + (low - hex_digits));
        text += 2;
    }
    *value = bytes;
    return true;
}

const char *gv_encode_original(struct arena *arena, variable_list original, variable_list edits,
                               renaming_list renamings)
{
    text_list entries = {0};
    EACH (const struct variable, edit, edits) {
        const char *before = encode(arena, gv_value(original, edit->name));
        APPEND(arena, entries,
               gv_format(arena, "%s:%s:%s", edit->name, before, encode(arena, edit->value)));
    }
    EACH (const struct renaming, renaming, renamings)
        APPEND(arena, entries,
               gv_format(arena, "%s:%s:%s", renaming->flag, encode(arena, renaming->before),
                         encode(arena, renaming->after)));
    return entries.count ? gv_join(arena, entries, ",") : NULL;
}

/* Names go unquoted into the output of `gpuvet env`. */
static bool is_name(const char *text)
{
    return gv_is_variable_name(text) && !gv_same_any_case(text, ORIGINAL_VARIABLE);
}

/* The well-formed ones. A variable's has its name for a flag. */
static renaming_list read_entries(struct arena *arena, variable_list environment)
{
    renaming_list read = {0};
    text_list entries = gv_split(arena, gv_value(environment, ORIGINAL_VARIABLE), ',');
    EACH (const char *, entry, entries) {
        text_list parts = gv_split(arena, *entry, ':');
        const char *before = NULL, *after = NULL;
        if (parts.count == 3 && decode(arena, parts.at[1], &before) &&
            decode(arena, parts.at[2], &after))
            APPEND(arena, read, (struct renaming){parts.at[0], before, after});
    }
    return read;
}

variable_list gv_undoing_edits(struct arena *arena, variable_list environment)
{
    variable_list edits = {0};
    if (gv_value(environment, ORIGINAL_VARIABLE)) gv_set(arena, &edits, ORIGINAL_VARIABLE, NULL);
    renaming_list entries = read_entries(arena, environment);
    EACH (const struct renaming, entry, entries)
        if (is_name(entry->flag) && gv_same(gv_value(environment, entry->flag), entry->after))
            gv_set(arena, &edits, entry->flag, entry->before);
    return edits;
}

const char *gv_original_argument(struct arena *arena, variable_list environment, const char *flag,
                                 const char *value)
{
    renaming_list entries = read_entries(arena, environment);
    EACH (const struct renaming, entry, entries)
        if (entry->before && gv_same(entry->flag, flag) && gv_same(entry->after, value))
            return entry->before;
    return value;
}

variable_list gv_original_environment(struct arena *arena, variable_list environment)
{
    variable_list edits = gv_undoing_edits(arena, environment);
    variable_list all = edits.count ? gv_edited(arena, environment, edits) : environment;
    variable_list original = gv_room_for_variables(arena, all.count);
    EACH (const struct variable, variable, all)
        if (variable->value) APPEND(arena, original, *variable);
    return original;
}
