#include "cli/commands.h"
#include "cli/items.h"

enum { MARK = 2, API_WIDTH = 12, STATUS_WIDTH = 15, KIND_WIDTH = 12, MEMORY_WIDTH = 10 };
enum { ID_WIDTH = sizeof "pci-0000:03:00.0" - 1 };

static const char *mark_of(const gpuvet_item *item)
{
    return gpuvet_item_number(item, "selected") ? "*" : NULL;
}

static void print_route(struct invocation *invocation, const gpuvet_item *device,
                        const gpuvet_item *route)
{
    struct arena *arena = invocation->arena;
    const char *note =
        gv_has_status(route, "ok")
            ? gv_printable_text(arena, gpuvet_item_number(device, "selected") ? route : device,
                                "reason")
            : gv_outcome_words(arena, route);
    /* The summary would only repeat the status beside it. */
    if (gv_has_status(route, "untested") && gpuvet_item_text(route, "detail"))
        note = gv_printable_text(arena, route, "detail");
    const char *remedy = gv_printable_text(arena, route, "remedy");
    if (remedy) note = gv_format(arena, "%s; needs %s", gv_text_or(note, "works"), remedy);
    PRINT_ROW(invocation, {NULL, MARK, PLAIN}, {mark_of(route), MARK, GREEN},
              {gv_printable_text(arena, route, "api"), API_WIDTH, PLAIN},
              {gv_printable_text(arena, route, "status"), STATUS_WIDTH, gv_status_style(route)},
              {note, 0, PLAIN});
}

static void print_device(struct invocation *invocation, const gpuvet_item *device)
{
    struct arena *arena = invocation->arena;
    uint64_t memory = (uint64_t)gpuvet_item_number(device, "memory_bytes");
    /* An id is there to be copied, so a long one gets a line of its own. */
    const char *id = gv_printable_text(arena, device, "id");
    bool id_fits = gv_columns(id) <= ID_WIDTH;
    PRINT_ROW(invocation, {mark_of(device), MARK, GREEN},
              {gv_printable_text(arena, device, "name"), 0, BOLD},
              {gv_printable_text(arena, device, "kind"), KIND_WIDTH, PLAIN},
              {memory ? gv_size_words(arena, memory) : "unknown", MEMORY_WIDTH, PLAIN},
              {id_fits ? id : NULL, ID_WIDTH, PLAIN});
    if (!id_fits)
        gv_print_wrapped(invocation, (size_t)2 * MARK, gv_format(arena, "id: %s", id), FAINT);

    bool explained = gpuvet_item_number(device, "selected");
    EACH_IN (route, device, "routes") {
        print_route(invocation, device, route);
        explained |= !gv_has_status(route, "untested");
    }
    if (!explained)
        gv_print_wrapped(invocation, (size_t)2 * MARK, gv_printable_text(arena, device, "reason"),
                         PLAIN);
}

static void print_devices(struct invocation *invocation)
{
    PRINT_ROW(invocation, {NULL, MARK, PLAIN}, {"DEVICE", 0, FAINT}, {"KIND", KIND_WIDTH, FAINT},
              {"MEMORY", MEMORY_WIDTH, FAINT}, {"ID", ID_WIDTH, FAINT});
    EACH_IN (device, invocation->item, "devices") print_device(invocation, device);
    gv_print(invocation, "\n");
}

static void print_drivers(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    bool all = gv_flag_on(&invocation->arguments, "verbose"), any = false;
    EACH_IN (driver, invocation->item, "drivers") {
        if (!all && !gv_is_notable(driver)) continue;
        if (!any) gv_print_wrapped(invocation, MARK, all ? "DRIVERS" : "OTHER DRIVERS", FAINT);
        any = true;
        const char *note = gv_driver_name(arena, driver);
        if (!gv_has_status(driver, "ok"))
            note = gv_format(arena, "%s %s", note, gv_outcome_words(arena, driver));
        PRINT_ROW(
            invocation, {NULL, (size_t)2 * MARK, PLAIN},
            {gv_printable_text(arena, driver, "api"), API_WIDTH, PLAIN},
            {gv_printable_text(arena, driver, "status"), STATUS_WIDTH, gv_status_style(driver)},
            {note, 0, PLAIN});
    }
    if (any) gv_print(invocation, "\n");
}

static bool anything_failed(const gpuvet_item *plan)
{
    EACH_IN (driver, plan, "drivers")
        if (gpuvet_item_failed(driver)) return true;
    EACH_IN (device, plan, "devices") {
        if (!gv_member_count(device, "routes")) return true;
        EACH_IN (route, device, "routes")
            if (gpuvet_item_failed(route)) return true;
    }
    return false;
}

static bool anything_chosen(const gpuvet_item *plan)
{
    EACH_IN (device, plan, "devices")
        if (gpuvet_item_number(device, "selected")) return true;
    return false;
}

static const char *conclusion(struct arena *arena, const gpuvet_item *plan)
{
    if (anything_chosen(plan)) return "A program would use what is marked with *.";
    EACH_IN (driver, plan, "drivers")
        if (gv_is_notable(driver) && gv_has_status(driver, "untested") &&
            !gpuvet_item_text(plan, "refusal"))
            return "Some drivers are untested, so a program would choose among them by itself.";
    const char *outcome = gpuvet_item_text(plan, "refusal") ? "not be started" : "use the CPU";
    const char *finding = "No accelerator was found";
    if (gv_member_count(plan, "devices")) finding = "No device is chosen";
    if (!gv_member_count(plan, "devices") && !gv_member_count(plan, "drivers"))
        finding = "No accelerator or driver was found";
    return gv_format(arena, "%s, so a program would %s.", finding, outcome);
}

static void print_ending(struct invocation *invocation)
{
    const gpuvet_item *plan = invocation->item;
    gv_print_wrapped(invocation, 0, conclusion(invocation->arena, plan), PLAIN);
    if (gv_member_count(plan, "devices") || gv_member_count(plan, "drivers"))
        gv_print_why_not(invocation, 0);
    gv_print_field(invocation, 0, "Model",
                   gv_printable_text(invocation->arena, gpuvet_item_get(plan, "model"), "summary"));
    gv_print_field(invocation, 0, "Speed", gv_printable_text(invocation->arena, plan, "speed"));
    gv_print_warnings(invocation, 0);
    bool falls_short =
        anything_failed(plan) || (!anything_chosen(plan) && gv_member_count(plan, "drivers") &&
                                  !gpuvet_item_text(plan, "speed"));
    if (falls_short && gv_has_kept_trials(invocation))
        gv_print_wrapped(invocation, 0,
                         "Some verdicts were kept from an earlier run; --fresh tries again.",
                         PLAIN);
    if (falls_short)
        gv_print_wrapped(
            invocation, 0,
            gpuvet_item_text(plan, "program") || gpuvet_item_text(plan, "ggml")
                ? "For the evidence and what to do next: gpuvet explain, with the same options"
                : "For the evidence and what to do next: gpuvet explain",
            PLAIN);
    if (anything_chosen(plan) && !gpuvet_item_text(plan, "program") &&
        !gpuvet_item_text(plan, "ggml"))
        gv_print_wrapped(invocation, 0,
                         "To check with a program's own libraries: gpuvet --for PROGRAM", PLAIN);
}

int gv_scan_command(struct invocation *invocation)
{
    int status = gv_open_plan(invocation, false);
    if (status) return status;
    if (gv_flag_on(&invocation->arguments, "json"))
        return gv_print_json(invocation, gpuvet_plan_json(invocation->plan));
    status = gv_open_item(invocation, gpuvet_plan_item(invocation->plan));
    if (status) return status;

    if (gv_member_count(invocation->item, "devices")) print_devices(invocation);
    print_drivers(invocation);
    print_ending(invocation);
    return 0;
}
