/* The ways in which people and other tools name a device. */
#ifndef GPUVET_BASE_DEVICE_NAMES_H
#define GPUVET_BASE_DEVICE_NAMES_H

#include "base/text.h"

/* The one spelling of a PCI address, "0000:03:00.0"; NULL if `text` is not one. */
const char *gv_pci_address(struct arena *arena, const char *text);
/* The same, also as gpuvet's ids, sysfs, lshw, DRI_PRIME and xorg.conf spell it, and without a
 * function of 0. */
const char *gv_typed_pci_address(struct arena *arena, const char *text);

/* The hex digits of a UUID, or of its start, as nvidia-smi, vulkaninfo or gpuvet prints it. */
const char *gv_uuid_digits(struct arena *arena, const char *text);
/* The text, unless it is a PCI address or the start of a UUID: those get one spelling each. */
const char *gv_one_spelling(struct arena *arena, const char *text);
/* Whether such a spelling means the UUID with these digits, which may be NULL. */
bool gv_spells_uuid(const char *spelling, const char *digits);
/* Whether it looks like a position in a list, which names no device: lists change. */
bool gv_is_position(const char *text);

/* Any may be absent. */
struct device_names {
    const char *id, *name, *pci, *uuid, *token;
};

/* From worst to best. A text means the devices that it names best. */
enum naming { NOT_NAMED, NAMED_IN_PART, NAMED, NAMED_BY_ID };
enum naming gv_naming(struct arena *arena, const char *text, struct device_names names);

#endif
