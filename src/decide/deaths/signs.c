#include "decide/deaths/signs.h"

#include <string.h>

phrase_list gv_phrases(struct arena *arena, rule_list rules, enum speaker speaker, const char *os)
{
    phrase_list phrases = {0};
    EACH (const struct rule, rule, rules) {
        if (rule->match.systems.count && !gv_list_has(rule->match.systems, os)) continue;
        text_list said = speaker == SPEAKER_KERNEL ? rule->match.kernel_says : rule->match.says;
        EACH (const char *, words, said)
            APPEND(arena, phrases,
                   (struct phrase){gv_format(arena, "*%s*", *words), rule,
                                   rule->means == SIGN_INNOCENT || strpbrk(*words, "\"'")});
    }
    return phrases;
}

/* An apostrophe within a word opens nothing. */
static bool opens_quote(const char *line, const char *at)
{
    return *at == '"' || (*at == '\'' && (at == line || strchr(" =:,([{", at[-1])));
}

static bool fits(const struct phrase *phrase, const char *line)
{
    if (!gv_matches(line, phrase->pattern)) return false;
    if (phrase->counts_in_quotes) return true;
    char own[4096], quote = '\0';
    size_t size = 0;
    for (const char *at = line; *at && size + 1 < sizeof own; at++) {
        if (!quote) own[size++] = *at;
        if (!quote && opens_quote(line, at))
            quote = *at;
        else if (quote && *at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = '\0';
    }
    own[size] = '\0';
    return gv_matches(own, phrase->pattern);
}

const struct rule *gv_sign_in(phrase_list phrases, const char *line)
{
    for (size_t i = phrases.count; i--;)
        if (fits(&phrases.at[i], line)) return phrases.at[i].rule;
    return NULL;
}

bool gv_tells_of_engine(phrase_list phrases, const char *line)
{
    EACH (const struct phrase, phrase, phrases)
        if (phrase->rule->means == SIGN_ENGINE && fits(phrase, line))
            return gv_sign_in(phrases, line)->means == SIGN_ENGINE;
    return false;
}
