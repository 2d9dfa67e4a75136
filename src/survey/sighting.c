#include "survey/sighting.h"

#include "base/device_names.h"

#include <string.h>

enum { UUID_DIGITS = 32, LUID_DIGITS = 16, MAX_API_BYTES = 64 };

const char *gv_clip(struct arena *arena, const char *text, size_t limit)
{
    if (!text) return NULL;
    size_t size = strlen(text);
    if (size > limit) {
        size = limit;
        while (size && limit - size < 3 && ((unsigned char)text[size] & 0xc0) == 0x80) size--;
    }
    return gv_copy_bytes(arena, text, size);
}

struct outcome gv_clip_outcome(struct arena *arena, struct outcome outcome)
{
    outcome.check = gv_clip(arena, outcome.check, MAX_NAME_BYTES);
    outcome.detail = gv_clip(arena, outcome.detail, MAX_DETAIL_BYTES);
    return outcome;
}

static const char *drop(struct arena *arena, const char **value, const char *key, const char *what,
                        const char *problem)
{
    if (!problem) problem = gv_format(arena, "%s: \"%.40s\" is not %s", key, *value, what);
    *value = NULL;
    return problem;
}

const char *gv_tidy_api(struct arena *arena, const char **api, const char *problem)
{
    /* A ggml backend's name is part of a file name, so little else can be ruled out. */
    const char *word = gv_lower(arena, gv_trim(arena, *api));
    if (!word) return problem;
    if (!*word || strlen(word) > MAX_API_BYTES || strpbrk(word, "/\\"))
        return drop(arena, api, "api", "the name of an API", problem);
    *api = word;
    return problem;
}

const char *gv_tidy_pci(struct arena *arena, const char **pci, const char *problem)
{
    const char *text = gv_trim(arena, *pci), *address = gv_pci_address(arena, text);
    if (!address && !gv_empty(text))
        return drop(arena, pci, "pci", "a PCI address such as 0000:03:00.0", problem);
    *pci = address;
    return problem;
}

static const char *tidy_hex(struct arena *arena, const char **id, const char *key, size_t digits,
                            const char *problem)
{
    const char *text = gv_trim(arena, *id);
    if (gv_empty(text)) {
        *id = NULL;
        return problem;
    }
    text = gv_lower(arena, gv_replace(arena, text, '-', ""));
    if (strspn(text, "0123456789abcdef") != digits || text[digits])
        return drop(arena, id, key, gv_format(arena, "%zu hexadecimal digits", digits), problem);
    *id = text;
    return problem;
}

const char *gv_tidy_luid(struct arena *arena, const char **luid, const char *problem)
{
    return tidy_hex(arena, luid, "luid", LUID_DIGITS, problem);
}

const char *gv_tidy_sighting(struct arena *arena, struct sighting *sighting)
{
    const char **names[] = {&sighting->label,        &sighting->token,
                            &sighting->architecture, &sighting->driver_name,
                            &sighting->ggml_lacks,   &sighting->driver_version};
    for (size_t i = 0; i < COUNT(names); i++)
        *names[i] = gv_clip(arena, gv_trim(arena, *names[i]), MAX_NAME_BYTES);
    /* Not trimmed: an order names devices to a child by what the child calls them. */
    sighting->name = gv_clip(arena, sighting->name, MAX_NAME_BYTES);
    sighting->backend = gv_clip(arena, sighting->backend, MAX_PATH_BYTES);
    sighting->outcome = gv_clip_outcome(arena, sighting->outcome);

    const char *problem = gv_tidy_api(arena, &sighting->api, NULL);
    problem = gv_tidy_pci(arena, &sighting->pci, problem);
    problem = tidy_hex(arena, &sighting->uuid, "uuid", UUID_DIGITS, problem);
    problem = gv_tidy_luid(arena, &sighting->luid, problem);
    if (sighting->index >= -1 && sighting->index < MAX_SIGHTINGS) return problem;
    sighting->index = -1;
    return problem ? problem : gv_format(arena, "index: must be from -1 to %d", MAX_SIGHTINGS - 1);
}
