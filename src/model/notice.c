#include "model/notice.h"

void gv_notify(struct arena *arena, notice_list *notices, enum topic topic, enum level level,
               const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = gv_vformat(arena, format, values);
    va_end(values);
    APPEND(arena, *notices, (struct notice){level, topic, text});
}
