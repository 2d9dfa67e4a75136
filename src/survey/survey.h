/* Takes a survey: the inventory, then rounds of trials until deciding needs no more. */
#ifndef GPUVET_SURVEY_SURVEY_H
#define GPUVET_SURVEY_SURVEY_H

#include "model/plan.h"
#include "model/request.h"
#include "model/rule.h"

/* How the caller follows a survey. Either function may be NULL; gpuvet.h has their contracts. */
struct observer {
    void (*log)(void *user, enum level level, const char *line);
    int (*progress)(void *user, const char *waiting_for, double seconds);
    void *user;
};

/* The plan that a survey ends with. It points into the survey, the request and the rules. */
struct last_plan {
    struct arena arena;
    struct plan plan;
};

enum survey_result { SURVEY_TAKEN, SURVEY_BAD_PROGRAM, SURVEY_CANCELLED, SURVEY_NO_MEMORY };

/* `environment` is the host's, as it was before any plan. `survey` and `last` start zeroed, and
 * the caller frees the latter's arena whatever the result. */
enum survey_result gv_take_survey(struct arena *arena, const struct request *request,
                                  rule_list rules, variable_list environment,
                                  const struct observer *observer, struct survey *survey,
                                  struct last_plan *last, const char **problem);

#endif
