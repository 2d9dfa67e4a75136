/* The state folder: a file for each lesson, which appears all at once. Writers share no file, so
 * they need no lock. */
#ifndef GPUVET_SURVEY_LESSONS_H
#define GPUVET_SURVEY_LESSONS_H

#include "model/inventory.h"
#include "model/lesson.h"

/* How a lesson is kept. None of this gets into a survey or a record. */
struct keeping {
    const char *kind;    /* one word: "death" */
    uint64_t key;        /* it replaces the lesson of this kind and key */
    const char *summary; /* a line for the user, who can name any part of it to forget the lesson */
    text_list files;     /* it ends when one of these changes, or the kernel's driver */
    bool is_for_model;   /* only a command with the same model and server gets it */
};

/* Gives NULL, or a message. A lesson without a time gets the present one. */
const char *gv_keep_lesson(struct arena *arena, variable_list environment,
                           const struct inventory *inventory, struct lesson lesson,
                           struct keeping keeping);

/* Those that still hold, oldest first. A file that cannot be understood gives a warning. */
lesson_list gv_recall_lessons(struct arena *arena, variable_list environment,
                              const struct inventory *inventory, text_list *warnings);

/* Removes all lessons, or those whose kind or summary holds `part`. Gives NULL, or a message. */
const char *gv_forget_lessons(struct arena *arena, variable_list environment, const char *part,
                              text_list *summaries);

#endif
