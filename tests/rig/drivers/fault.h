/* What the fault drivers share. A copy named NAME takes its settings from NAME.conf beside it. The
 * first line describes the driver and may be empty; each further line is one device. Lines that
 * start with # do not count. Settings are KEY=VALUE and separated by commas, so no value can
 * contain one. A missing file or a bad setting ends the process with a message and status 78. */
#ifndef RIG_FAULT_H
#define RIG_FAULT_H

#include "actions.h"

#define COUNT(a) (sizeof(a) / sizeof((a)[0]))
#define SAME(a, b) (strcmp(a, b) == 0)

static inline void *allocated(void *memory)
{
    if (!memory) give_up("cannot continue", "out of memory");
    return memory;
}

/* ---- settings ---- */

/* The position of word in a list that ends with NULL, or -1. */
static inline int find_word(const char *word, const char *const *list)
{
    for (int i = 0; word && list[i]; i++)
        if (SAME(word, list[i])) return i;
    return -1;
}

static inline bool parse_text(const char *text, char *out, size_t room)
{
    return (size_t)snprintf(out, room, "%s", text) < room;
}

static inline bool parse_number(const char *text, uint32_t *out)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 0);
    *out = (uint32_t)value;
    return end != text && !*end && value <= UINT32_MAX;
}

/* Not strtod: the host program's locale may use a decimal comma. */
static inline bool parse_seconds(const char *text, double *out)
{
    double scale = 1;
    for (*out = 0; *text >= '0' && *text <= '9'; text++) *out = *out * 10 + (*text - '0');
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++) *out += (*text - '0') * (scale /= 10);
    return !*text && *out <= 1e6;
}

static inline bool parse_uuid(const char *text, uint8_t uuid[16])
{
    size_t digits = strlen(text);
    if (digits % 2 || digits > 32 || strspn(text, "0123456789abcdefABCDEF") != digits) return false;
    memset(uuid, 0, 16);
    for (size_t i = 0; i < digits; i += 2)
        uuid[i / 2] = (uint8_t)strtoul((char[]){text[i], text[i + 1], 0}, NULL, 16);
    return true;
}

/* Domain, bus, device, function. */
static inline bool parse_pci(const char *text, uint32_t pci[4])
{
    for (size_t i = 0; i < 4; i++) {
        char *end;
        pci[i] = (uint32_t)strtoul(text, &end, 16);
        if (end == text || *end != "::."[i]) return false;
        text = end + 1;
    }
    return true;
}

/* Reads LIBRARY.conf. `add_device` is called for each line after the first, and `set` for each
 * KEY=VALUE, with that line's device or, on the first line, NULL. */
static inline void read_settings(const char *library, void *(*add_device)(const char *library),
                                 bool (*set)(void *device, const char *key, char *value))
{
    char line[PATH_ROOM + 1024], shown[128];
    struct path path = joined(library, ".conf");
    FILE *file = open_file(path.text, false);
    if (!file) give_up("cannot read", path.text);
    for (bool first = true; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\r\n")] = 0;
        if (*line == '#' || (!*line && !first)) continue;
        void *device = first ? NULL : add_device(library);
        for (char *rest = line, *value; (value = next_field(&rest, ','));) {
            if (!*value) continue;
            snprintf(shown, sizeof shown, "%.127s", value);
            const char *key = next_field(&value, '=');
            if (!value || !*value || !set(device, key, value)) give_up("bad setting", shown);
        }
        first = false;
    }
    fclose(file);
}

/* Parses STAGE:ACTION into the element of `faults` at the stage's position. */
static inline bool parse_fault(const char *text, const char *const *stages, action **faults)
{
    char copy[64], *rest = copy;
    if (SAME(text, "none")) return true;
    if (!parse_text(text, copy, sizeof copy)) return false;
    int stage = find_word(next_field(&rest, ':'), stages);
    return stage >= 0 && (faults[stage] = find_action(rest)) != NULL;
}

#endif
