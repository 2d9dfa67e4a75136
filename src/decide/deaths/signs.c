#include "decide/deaths/signs.h"

phrase_list gv_phrases(struct arena *arena, rule_list rules, enum speaker speaker, const char *os)
{
    phrase_list phrases = {0};
    EACH (const struct rule, rule, rules) {
        if (rule->match.systems.count && !gv_list_has(rule->match.systems, os)) continue;
        text_list said = speaker == SPEAKER_KERNEL ? rule->match.kernel_says : rule->match.says;
        EACH (const char *, words, said)
            APPEND(arena, phrases, (struct phrase){gv_format(arena, "*%s*", *words), rule});
    }
    return phrases;
}

const struct rule *gv_sign_in(phrase_list phrases, const char *line)
{
    for (size_t i = phrases.count; i--;)
        if (gv_matches(line, phrases.at[i].pattern)) return phrases.at[i].rule;
    return NULL;
}

bool gv_tells_of_engine(phrase_list phrases, const char *line)
{
    EACH (const struct phrase, phrase, phrases)
        if (phrase->rule->means == SIGN_ENGINE && gv_matches(line, phrase->pattern))
            return gv_sign_in(phrases, line)->means == SIGN_ENGINE;
    return false;
}
