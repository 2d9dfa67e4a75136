/* Copies that share no memory with their originals, so that a plan can outlive its inputs. */
#ifndef GPUVET_SURVEY_COPY_H
#define GPUVET_SURVEY_COPY_H

#include "model/request.h"
#include "model/rule.h"
#include "model/survey.h"

struct survey gv_copy_survey(struct arena *arena, struct survey survey);
struct order gv_copy_order(struct arena *arena, struct order order);
struct request gv_copy_request(struct arena *arena, struct request request);
rule_list gv_copy_rules(struct arena *arena, rule_list rules);

#endif
