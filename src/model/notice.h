/* One line for the user. gv_decide makes those of its plan printable. */
#ifndef GPUVET_MODEL_NOTICE_H
#define GPUVET_MODEL_NOTICE_H

#include "base/text.h"

enum level { LEVEL_WARNING, LEVEL_INFO, LEVEL_DETAIL };

enum topic {
    TOPIC_OTHER,
    TOPIC_REQUEST, /* an option has no effect */
    TOPIC_LAYER,   /* a Vulkan layer is turned off, or a variable of the user's amended */
    TOPIC_SKIPPED, /* a driver, a route or a device is passed over */
    TOPIC_CHOICE,  /* what is used */
};

struct notice {
    enum level level;
    enum topic topic;
    const char *text;
};
typedef LIST(struct notice) notice_list;

PRINTF_LIKE(5, 6)
void gv_notify(struct arena *arena, notice_list *notices, enum topic topic, enum level level,
               const char *format, ...);
#define gv_warn(arena, notices, ...)                                                               \
    gv_notify(arena, notices, TOPIC_OTHER, LEVEL_WARNING, __VA_ARGS__)
#define gv_detail(arena, notices, ...)                                                             \
    gv_notify(arena, notices, TOPIC_OTHER, LEVEL_DETAIL, __VA_ARGS__)

#endif
