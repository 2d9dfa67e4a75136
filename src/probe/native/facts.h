/* Turns what drivers say about a device into the spellings of a sighting. All give NULL for what is
 * absent or meaningless. */
#ifndef GPUVET_PROBE_NATIVE_FACTS_H
#define GPUVET_PROBE_NATIVE_FACTS_H

#include "model/inventory.h"

enum { UUID_BYTES = 16, LUID_BYTES = 8 };

/* Trimmed text from a field that need not end with a NUL. */
const char *gv_field_text(struct arena *arena, const char *field, size_t room);
/* An id as hex digits, unless it is all zero. */
const char *gv_hex_id(struct arena *arena, const void *bytes, size_t size);
const char *gv_pci_from(struct arena *arena, uint32_t domain, uint32_t bus, uint32_t device,
                        uint32_t function);
/* The first dotted number in some text: "22.3.6" from "Mesa 22.3.6-1 (LLVM 15)". */
const char *gv_version_in(struct arena *arena, const char *text);
/* "gfx90a" from "gfx90a:sramecc+:xnack-". */
const char *gv_gfx_name(struct arena *arena, const char *target);
/* The line of a compiler's log that says the most. Never NULL. */
const char *gv_log_line(struct arena *arena, const char *log);

#endif
