/* Reads and writes rules. docs/rules.md describes the format. */
#ifndef GPUVET_CONFIG_RULES_H
#define GPUVET_CONFIG_RULES_H

#include "model/item.h"
#include "model/rule.h"

/* These add to `rules`, in which a rule replaces any earlier one of its name. They give NULL, or
 * what is wrong and where, and then leave `rules` as it was. */

const char *gv_parse_rules(struct arena *arena, const char *file, const char *text,
                           rule_list *rules);
/* A file, or each .ini file of a folder, whose other files add `warnings`. */
const char *gv_load_rules(struct arena *arena, const char *path, rule_list *rules,
                          text_list *warnings);

/* Those under rules/, in place of any in the list. */
const char *gv_built_in_rules(struct arena *arena, rule_list *rules);

/* What `gpuvet rules --json` prints. */
struct gpuvet_item gv_rules_item(struct arena *arena, rule_list rules);
const char *gv_rules_json(struct arena *arena, rule_list rules);

#endif
