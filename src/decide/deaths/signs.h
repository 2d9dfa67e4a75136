/* Reading a program's words and the kernel's log by the rules. */
#ifndef GPUVET_DECIDE_DEATHS_SIGNS_H
#define GPUVET_DECIDE_DEATHS_SIGNS_H

#include "model/rule.h"

struct phrase {
    const char *words, *pattern;
    const struct rule *rule;
    bool counts_in_quotes;
};
typedef LIST(struct phrase) phrase_list;

enum speaker { SPEAKER_PROGRAM, SPEAKER_KERNEL };

phrase_list gv_phrases(struct arena *arena, rule_list rules, enum speaker speaker, const char *os);
/* The last rule that fits the line, or NULL. Logs repeat prompts and source code. So what follows
 * a label such as "prompt:" fits nothing, and what stands in quotes fits only a phrase that has a
 * quotation mark itself, or that blames nothing. */
const struct rule *gv_sign_in(phrase_list phrases, const char *line);
/* The same question as cheaply as it can be asked of every line. */
bool gv_tells_of_engine(phrase_list phrases, const char *line);
/* Without the further lines of what a log has repeated. They end where the log goes on; if it does
 * not, they may be the program's last words, unless it lives. */
text_list gv_own_lines(struct arena *arena, phrase_list phrases, const char *words, bool lives);

#endif
