/* The names by which a filter is told what to hide. A probe and a filter make a device's token with
 * the same code, so they cannot disagree about it. Nothing in this folder needs more than libc. */
#ifndef GPUVET_FILTER_TOKENS_H
#define GPUVET_FILTER_TOKENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

/* "NAME/DRIVER/PCI/UUID", in which what the driver does not tell is empty. */
struct token {
    char text[200];
};

struct token_facts {
    const char *name, *driver;
    uint32_t pci[4];
    uint8_t uuid[16];
};
struct token gv_token(const struct token_facts *facts);

/* Whether `list` hides the device at this place of a listing. Its entries are parted by `;`, and
 * each is a token, or TOKEN#N for only the Nth of the devices that have it, from 0. */
bool gv_is_hidden(const char *list, const struct token *listing, size_t place);

#endif
