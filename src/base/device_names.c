#include "base/device_names.h"

#include <stdlib.h>
#include <string.h>

enum { SHORTEST_UUID_PREFIX = 8 };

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

const char *gv_uuid_digits(struct arena *arena, const char *text)
{
    text = gv_lower(arena, text);
    if (gv_starts(text, "gpu-") || gv_starts(text, "mig-") || gv_starts(text, "uuid-"))
        text = strchr(text, '-') + 1;
    return gv_join(arena, gv_split(arena, text, '-'), "");
}

bool gv_is_position(const char *text)
{
    uint64_t number;
    return gv_parse_number(text, &number) && strlen(text) <= 2;
}

enum naming gv_naming(struct arena *arena, const char *text, struct device_names names)
{
    if (gv_alike(names.id, text)) return NAMED_BY_ID;
    const char *pci = gv_pci_address(arena, gv_starts(text, "pci-") ? text + 4 : text);
    const char *uuid = gv_uuid_digits(arena, text);
    if (gv_alike(names.name, text) || gv_alike(names.token, text) ||
        (pci && gv_same(names.pci, pci)) ||
        (strlen(uuid) >= SHORTEST_UUID_PREFIX && gv_starts(names.uuid, uuid)))
        return NAMED;
    return gv_mentions(names.name, text) && !gv_is_position(text) ? NAMED_IN_PART : NOT_NAMED;
}
