#include "program/places.h"

#include <string.h>

/* Of one or two digits, if `end` follows them. */
static int place_at(const char *digits, char end)
{
    size_t size = strspn(digits, DIGITS);
    if (!size || size > 2 || digits[size] != end) return 0;
    return size == 1 ? digits[0] - '0' : (digits[0] - '0') * 10 + digits[1] - '0';
}

int gv_place_in_argument(const char *word)
{
    const char *sign = strchr(word, '=');
    if (sign && strcspn(word, " \n") > (size_t)(sign - word)) word = sign + 1;
    return gv_starts(word, PLACE_PREFIX) ? place_at(word + strlen(PLACE_PREFIX), '\0') : 0;
}

int gv_last_place_in_source(text_list texts)
{
    int last = 0;
    EACH (const char *, text, texts)
        for (const char *at = *text; (at = strstr(at, PLACE_PREFIX)) != NULL; at++) {
            bool is_quoted = at > *text && (at[-1] == '"' || at[-1] == '\'');
            int place = is_quoted ? place_at(at + strlen(PLACE_PREFIX), at[-1]) : 0;
            if (place > last) last = place;
        }
    return last;
}
