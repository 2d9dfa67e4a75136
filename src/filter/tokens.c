#include "filter/tokens.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 80, LONGEST_DRIVER = 40 };

/* Only what needs no quoting anywhere. */
static char *put_text(char *end, const char *text, size_t limit)
{
    for (; *text && limit--; text++) {
        bool is_plain = (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'z') ||
                        (*text >= 'A' && *text <= 'Z');
        *end++ = (char)(is_plain ? *text : '_');
    }
    return end;
}

static char *put_hex(char *end, uint32_t number, unsigned digits)
{
    while (digits--) *end++ = "0123456789abcdef"[number >> 4 * digits & 15];
    return end;
}

struct token gv_token(const struct token_facts *facts)
{
    static const uint8_t nothing[16];
    const unsigned widths[] = {facts->pci[0] > 0xffff ? 8 : 4, 2, 2, 1};
    struct token token = {{0}};
    char *end = put_text(token.text, facts->name, LONGEST_NAME);
    *end++ = '/';
    end = put_text(end, facts->driver, LONGEST_DRIVER);
    *end++ = '/';
    for (size_t i = 0; i < 4 && memcmp(facts->pci, nothing, sizeof facts->pci) != 0; i++) {
        if (i) *end++ = "::."[i - 1];
        end = put_hex(end, facts->pci[i], widths[i]);
    }
    *end++ = '/';
    for (size_t i = 0; i < 16 && memcmp(facts->uuid, nothing, sizeof facts->uuid) != 0; i++)
        end = put_hex(end, facts->uuid[i], 2);
    return token;
}

bool gv_is_hidden(const char *list, const struct token *listing, size_t place)
{
    const char *token = listing[place].text;
    size_t length = strlen(token), twins_before = 0;
    for (size_t i = 0; i < place; i++) twins_before += strcmp(listing[i].text, token) == 0;
    for (const char *entry = list; entry && *entry; entry += strspn(entry, ";")) {
        if (strcspn(entry, "#;") == length && strncmp(entry, token, length) == 0 &&
            (entry[length] != '#' || strtoul(entry + length + 1, NULL, 10) == twins_before))
            return true;
        entry += strcspn(entry, ";");
    }
    return false;
}
