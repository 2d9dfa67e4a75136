#include "cli/explain.h"
#include "cli/markdown.h"

#include <time.h>

enum { INDENT = 2, DEEPER = 4 };

static const char *date_of(struct arena *arena, const gpuvet_item *death)
{
    char text[32];
    const time_t seconds = (time_t)gpuvet_item_number(death, "time");
    const struct tm *date = gmtime(&seconds);
    return date && strftime(text, sizeof text, "%Y-%m-%d %H:%M UTC", date) ? gv_copy(arena, text)
                                                                           : "some time";
}

void gv_print_deaths(struct invocation *invocation, const char *id)
{
    struct arena *arena = invocation->arena;
    size_t start = 0, count = 0;
    EACH_IN (death, invocation->item, "deaths") {
        if (id && !gv_text_equals(death, "id", id)) continue;
        if (!count++) start = gv_open_section(invocation, "Deaths");
        gv_print_wrapped(invocation, INDENT,
                         gv_format(arena, "%s (%s, %s)", gv_printable_text(arena, death, "name"),
                                   gv_printable_text(arena, death, "api"),
                                   gv_printable_text(arena, death, "id")),
                         gpuvet_item_number(death, "set_aside") ? RED : YELLOW);
        gv_print_field(invocation, DEEPER, "Seen", gv_printable_text(arena, death, "summary"));
        gv_print_field(invocation, DEEPER, "Last",
                       gv_format(arena, "%s (%s)", date_of(arena, death),
                                 gv_printable_text(arena, death, "how")));
        gv_print_field(invocation, DEEPER, "Trying",
                       gv_join(arena, gv_printable_texts(arena, death, "cures"), ", "));
        if (gpuvet_item_number(death, "set_aside"))
            gv_print_field(invocation, DEEPER, "So", "it is set aside, unless you name it");
        gv_print_field(invocation, DEEPER, "Ends",
                       gv_format(arena, "with a new driver or build, or `gpuvet forget %s`",
                                 gv_printable_text(arena, death, "id")));
    }
    if (count) gv_close_section(invocation, start);
}
