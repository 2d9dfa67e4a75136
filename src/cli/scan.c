#include "cli/commands.h"
#include "cli/reply.h"

enum { MARK = 2, API_WIDTH = 12, STATUS_WIDTH = 15, KIND_WIDTH = 12, MEMORY_WIDTH = 9 };
enum { WIDEST_ID = 41 };

static const char *mark_of(const json_t *object)
{
    return gv_is(object, "selected") ? "*" : NULL;
}

static void print_route(struct session *session, const json_t *route)
{
    struct arena *arena = session->arena;
    const char *note = gv_has_status(route, "ok") ? gv_shown(arena, route, "reason")
                                                  : gv_outcome_words(arena, route);
    const char *remedy = gv_shown(arena, route, "remedy");
    if (remedy && !gv_mentions(note, remedy))
        note = gv_format(arena, "%s%sneeds %s", gv_or(note, ""), note ? "; " : "", remedy);
    PRINT_ROW(session, {NULL, MARK, PLAIN}, {mark_of(route), MARK, GREEN},
              {gv_shown(arena, route, "api"), API_WIDTH, PLAIN},
              {gv_shown(arena, route, "status"), STATUS_WIDTH, gv_status_style(route)},
              {note, 0, PLAIN});
}

static void print_device(struct session *session, const json_t *device, size_t id_width)
{
    struct arena *arena = session->arena;
    uint64_t memory = gv_number(device, "memory_bytes");
    PRINT_ROW(session, {mark_of(device), MARK, GREEN}, {gv_shown(arena, device, "name"), 0, BOLD},
              {gv_shown(arena, device, "kind"), KIND_WIDTH, PLAIN},
              {memory ? gv_size_words(arena, memory) : "unknown", MEMORY_WIDTH + 1, PLAIN},
              {gv_shown(arena, device, "id"), id_width, PLAIN});

    /* A device's reason is often that of one of its routes. */
    const char *reason = gv_is(device, "selected") ? NULL : gv_raw(device, "reason");
    EACH_IN (route, device, "routes") {
        print_route(session, route);
        const char *told = gv_raw(route, gv_has_status(route, "ok") ? "reason" : "summary");
        if (!gv_empty(told) && gv_mentions(reason, told)) reason = NULL;
    }
    gv_print_wrapped(session, (size_t)2 * MARK, gv_printable(arena, reason), PLAIN);
}

static void print_devices(struct session *session)
{
    size_t id_width = 2;
    EACH_IN (device, session->json, "devices") {
        size_t width = gv_columns(gv_shown(session->arena, device, "id"));
        if (width > id_width) id_width = width < WIDEST_ID ? width : WIDEST_ID;
    }
    PRINT_ROW(session, {NULL, MARK, PLAIN}, {"DEVICE", 0, FAINT}, {"KIND", KIND_WIDTH, FAINT},
              {"MEMORY", MEMORY_WIDTH + 1, FAINT}, {"ID", id_width, FAINT});
    EACH_IN (device, session->json, "devices") print_device(session, device, id_width);
    gv_print(session, "\n");
}

static void print_drivers(struct session *session)
{
    struct arena *arena = session->arena;
    bool all = gv_flag_on(&session->arguments, "verbose"), any = false;
    EACH_IN (driver, session->json, "drivers") {
        bool sound = gv_has_status(driver, "ok") || gv_has_status(driver, "no-devices");
        if (sound && !all) continue;
        if (!any) gv_print_wrapped(session, MARK, all ? "DRIVERS" : "OTHER DRIVERS", FAINT);
        any = true;
        const char *note = gv_driver_name(arena, driver);
        if (!sound) note = gv_format(arena, "%s: %s", note, gv_outcome_words(arena, driver));
        PRINT_ROW(session, {NULL, (size_t)2 * MARK, PLAIN},
                  {gv_shown(arena, driver, "api"), API_WIDTH, PLAIN},
                  {gv_shown(arena, driver, "status"), STATUS_WIDTH, gv_status_style(driver)},
                  {note, 0, PLAIN});
    }
    if (any) gv_print(session, "\n");
}

static bool anything_failed(const json_t *plan)
{
    EACH_IN (driver, plan, "drivers")
        if (gv_is_faulty(driver)) return true;
    EACH_IN (device, plan, "devices") {
        if (!gv_length(device, "routes")) return true;
        EACH_IN (route, device, "routes")
            if (gv_is_faulty(route)) return true;
    }
    return false;
}

static const char *conclusion(struct arena *arena, const json_t *plan)
{
    EACH_IN (device, plan, "devices")
        if (gv_is(device, "selected")) return "A program would use what is marked with *.";
    if (gv_length(plan, "devices")) return "No device is chosen.";
    size_t drivers = gv_length(plan, "drivers");
    if (!drivers) return "No accelerator was found, and no driver for one.";
    return gv_format(arena, "No accelerator was found through %s.",
                     gv_counted(arena, drivers, "driver"));
}

int gv_scan_command(struct session *session)
{
    int status = gv_open_plan(session, false);
    if (status) return status;
    const char *json = gpuvet_plan_json(session->plan);
    if (json && gv_flag_on(&session->arguments, "json")) {
        gv_print_json(session, json);
        return 0;
    }
    status = gv_parse_reply(session, json);
    if (status) return status;

    if (gv_length(session->json, "devices")) print_devices(session);
    print_drivers(session);
    gv_print_wrapped(session, 0, conclusion(session->arena, session->json), PLAIN);
    gv_print_warnings(session);
    if (anything_failed(session->json))
        gv_print_wrapped(session, 0, "For the evidence and what to do next: gpuvet explain", PLAIN);
    return 0;
}
