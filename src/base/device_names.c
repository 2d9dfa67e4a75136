#include "base/device_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define UUID_MARK "uuid-"

enum { SHORTEST_UUID_PREFIX = 8, LONGEST_UUID = 48 };

const char *gv_pci_address(struct arena *arena, const char *text)
{
    if (!text) return NULL;
    /* Domain, bus, device and function. lspci leaves out a domain of 0. */
    static const unsigned long largest[] = {0xffffffff, 0xff, 0x1f, 7};
    unsigned long parts[4] = {0};
    for (size_t i = strchr(text, ':') == strrchr(text, ':'); i < COUNT(parts); i++) {
        size_t digits = strspn(text, "0123456789abcdefABCDEF");
        if (!digits || digits > 8 || text[digits] != "::."[i]) return NULL;
        parts[i] = strtoul(text, NULL, 16);
        if (parts[i] > largest[i]) return NULL;
        text += digits + 1;
    }
    return gv_format(arena, "%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2], parts[3]);
}

/* "pci:BUS:DEVICE:FUNCTION" or "pci:BUS@DOMAIN:DEVICE:FUNCTION", in decimal. */
static const char *from_xorg(struct arena *arena, const char *numbers)
{
    if (!strchr(numbers, '@'))
        numbers = gv_format(arena, "%.*s@0%s", (int)strcspn(numbers, ":"), numbers,
                            numbers + strcspn(numbers, ":"));
    text_list parts = gv_split_any(arena, numbers, "@:");
    uint64_t values[4];
    for (size_t i = 0; i < COUNT(values); i++)
        if (parts.count != COUNT(values) || !gv_parse_number(parts.at[i], &values[i])) return NULL;
    return gv_pci_address(arena, gv_format(arena, "%" PRIx64 ":%" PRIx64 ":%" PRIx64 ".%" PRIx64,
                                           values[1], values[0], values[2], values[3]));
}

const char *gv_typed_pci_address(struct arena *arena, const char *text)
{
    if (!text || !strpbrk(text, ":_")) return NULL;
    text = gv_lower(arena, gv_starts(text, "/sys/") ? gv_base_name(text) : text);
    const char *address = gv_starts(text, "pci:") ? from_xorg(arena, text + 4) : NULL;
    if (address) return address;
    if (gv_starts(text, "pci") && text[3] && strchr("-_@: ", text[3])) text += 4;
    text_list parts = gv_split(arena, text, '_');
    if (parts.count == 4)
        text = gv_format(arena, "%s:%s:%s.%s", parts.at[0], parts.at[1], parts.at[2], parts.at[3]);
    /* "0:1" is rather an OpenCL platform and device. */
    if (!strchr(text, '.') && strlen(text) >= strlen("03:00"))
        text = gv_format(arena, "%s.0", text);
    return gv_pci_address(arena, text);
}

const char *gv_uuid_digits(struct arena *arena, const char *text)
{
    text = gv_lower(arena, text);
    if (gv_starts(text, "gpu-") || gv_starts(text, "mig-") || gv_starts(text, "uuid-"))
        text = strchr(text, '-') + 1;
    return gv_replace(arena, text, '-', "");
}

const char *gv_one_spelling(struct arena *arena, const char *text)
{
    const char *pci = gv_typed_pci_address(arena, text);
    if (pci || strlen(text) > LONGEST_UUID) return gv_text_or(pci, text);
    const char *uuid = gv_uuid_digits(arena, text);
    size_t digits = strspn(uuid, "0123456789abcdef");
    if (digits < SHORTEST_UUID_PREFIX || uuid[digits]) return text;
    return gv_format(arena, UUID_MARK "%s", uuid);
}

bool gv_spells_uuid(const char *spelling, const char *digits)
{
    return gv_starts(spelling, UUID_MARK) && gv_starts(digits, spelling + strlen(UUID_MARK));
}

bool gv_is_position(const char *text)
{
    uint64_t number;
    return gv_parse_number(text, &number) && strlen(text) <= 2;
}

enum naming gv_naming(struct arena *arena, const char *text, struct device_names names)
{
    if (gv_same_any_case(names.id, text)) return NAMED_BY_ID;
    const char *pci = gv_typed_pci_address(arena, text);
    const char *uuid = gv_uuid_digits(arena, text);
    if (gv_same_any_case(names.name, text) || gv_same_any_case(names.token, text) ||
        (pci && gv_same(names.pci, pci)) ||
        (strlen(uuid) >= SHORTEST_UUID_PREFIX && gv_starts(names.uuid, uuid)))
        return NAMED;
    return gv_contains_any_case(names.name, text) && !gv_is_position(text) ? NAMED_IN_PART
                                                                           : NOT_NAMED;
}
