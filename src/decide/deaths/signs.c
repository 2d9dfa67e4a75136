#include "decide/deaths/signs.h"

#include <stdio.h>
#include <string.h>

#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define LETTERS SMALL_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { LINE_BYTES = 4096, WORDS_OF_A_SENTENCE = 3, LINE_START = 4 };

phrase_list gv_phrases(struct arena *arena, rule_list rules, enum speaker speaker, const char *os)
{
    phrase_list phrases = {0};
    EACH (const struct rule, rule, rules) {
        if (rule->match.systems.count && !gv_list_has(rule->match.systems, os)) continue;
        text_list said = speaker == SPEAKER_KERNEL ? rule->match.kernel_says : rule->match.says;
        EACH (const char *, words, said)
            APPEND(arena, phrases,
                   (struct phrase){*words, gv_format(arena, "*%s*", *words), rule,
                                   rule->means == SIGN_INNOCENT || strpbrk(*words, "\"'")});
    }
    return phrases;
}

/* ---- Whose words they are ---- */

/* After such a word, a line is the program's own report of a failure. */
static bool is_alarm(const char *word)
{
    return gv_matches_any(word, WORDS("*error*", "fail*", "fatal", "*exception*", "abort*",
                                      "panic*", "unable", "cannot", "not", "critical"));
}

static bool is_label(phrase_list phrases, const char *word)
{
    EACH (const struct phrase, phrase, phrases)
        if (phrase->rule->means == SIGN_ECHO && gv_matches(word, phrase->words)) return true;
    return false;
}

/* An apostrophe within a word opens nothing. */
static bool opens_quote(const char *line, const char *at)
{
    return *at == '"' || (*at == '\'' && (at == line || strchr(" =:,([{", at[-1])));
}

/* The closing mark, or the end of the line. */
static const char *end_of_quote(const char *at)
{
    const char quote = *at++;
    for (; *at && *at != quote; at++) at += *at == '\\' && at[1];
    return at;
}

struct reading {
    char whole[LINE_BYTES], unquoted[LINE_BYTES]; /* up to a label */
    size_t alarm;                                 /* where `unquoted` has its first */
    bool has_label, goes_on;                      /* what is labelled may have further lines */
};

static void read_line(phrase_list phrases, const char *line, struct reading *r)
{
    char word[32] = "";
    size_t size = 0;
    const char *at = line;
    *r = (struct reading){.alarm = SIZE_MAX};
    for (; *at && at - line + 1 < LINE_BYTES && !r->has_label; at++) {
        r->unquoted[size++] = *at;
        if (opens_quote(line, at)) {
            at = end_of_quote(at);
            at -= !*at;
            *word = '\0';
        } else if (strchr(":=]>", *at)) {
            r->has_label = r->alarm == SIZE_MAX && is_label(phrases, word);
            *word = '\0';
        } else if (strchr(LETTERS, *at) && (at == line || !strchr(LETTERS, at[-1]))) {
            (void)snprintf(word, sizeof word, "%.*s", (int)strspn(at, LETTERS), at);
            if (r->alarm == SIZE_MAX && is_alarm(word)) r->alarm = size;
        }
    }
    (void)snprintf(r->whole, sizeof r->whole, "%.*s", (int)(at - line), line);
    at += strspn(at, " ");
    /* As in "prompt=512" and "request: GET /health". */
    bool is_datum = strspn(at, DIGITS) || gv_starts(at + strcspn(at, " "), " /");
    r->goes_on = r->has_label && !is_datum && !(opens_quote(line, at) && *end_of_quote(at));
}

/* As in "why do I get CUDA error: ...". A report has a colon before its phrase, or an alarm. */
static bool is_within_sentence(const struct reading *r, const struct phrase *phrase)
{
    size_t words = 0;
    for (const char *at = r->unquoted; *at && (size_t)(at - r->unquoted) < r->alarm;) {
        size_t size = strcspn(at, " ");
        for (size_t i = 0; i <= size; i++)
            if (gv_matches(at + i, phrase->pattern + 1)) return words >= WORDS_OF_A_SENTENCE;
        bool is_plain = strchr(LETTERS, *at) && 1 + strspn(at + 1, SMALL_LETTERS "',?") == size;
        words = is_plain ? words + 1 : 0;
        at += size + strspn(at + size, " ");
    }
    return false;
}

/* Whoever writes a rule for a program of their own knows its sentences. */
static bool fits(const struct phrase *phrase, const struct reading *r)
{
    const struct rule *rule = phrase->rule;
    if (rule->means == SIGN_ECHO) return false;
    if (phrase->counts_in_quotes) return gv_matches(r->whole, phrase->pattern);
    return gv_matches(r->unquoted, phrase->pattern) &&
           (rule->file || rule->means > SIGN_ENGINE || rule->match.kernel_says.count ||
            !is_within_sentence(r, phrase));
}

const struct rule *gv_sign_in(phrase_list phrases, const char *line)
{
    struct reading reading;
    read_line(phrases, line, &reading);
    for (size_t i = phrases.count; i--;)
        if (fits(&phrases.at[i], &reading)) return phrases.at[i].rule;
    return NULL;
}

bool gv_tells_of_engine(phrase_list phrases, const char *line)
{
    EACH (const struct phrase, phrase, phrases) {
        if (phrase->rule->means != SIGN_ENGINE || !gv_matches(line, phrase->pattern)) continue;
        const struct rule *rule = gv_sign_in(phrases, line);
        return rule && rule->means == SIGN_ENGINE;
    }
    return false;
}

/* A log's lines begin with a level or a time, whose digits change. */
static bool is_of_same_log(const char *line, const char *other)
{
    static const char *const levels[] = {"DEBUG", "INFO", "WARN", "ERROR", "CRITICAL"};
    for (size_t i = 0; i < COUNT(levels); i++)
        if (gv_starts(line, levels[i])) return true;
    for (size_t i = 0; i < LINE_START; i++)
        if (!line[i] || !other[i] ||
            (line[i] != other[i] && !(strchr(DIGITS, line[i]) && strchr(DIGITS, other[i]))))
            return false;
    return *line != ' ';
}

text_list gv_own_lines(struct arena *arena, phrase_list phrases, const char *words, bool lives)
{
    const text_list lines = gv_split(arena, words, '\n');
    text_list own = {0};
    size_t echo = 0; /* how many of them stand before the further lines of an echo */
    EACH (const char *, line, lines) {
        struct reading reading;
        read_line(phrases, *line, &reading);
        if (echo && (reading.has_label || is_of_same_log(*line, own.at[echo - 1])))
            own.count = echo, echo = 0;
        if (APPEND(arena, own, *line) && reading.goes_on) echo = own.count;
    }
    if (echo && lives) own.count = echo;
    return own;
}
