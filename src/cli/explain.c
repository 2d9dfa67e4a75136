#include "cli/explain.h"
#include "base/device_names.h"
#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/markdown.h"

enum { INDENT = 2, DEEPER = 4 };

/* Adds "LABEL VALUE" to a list of facts, if there is a value. */
static void add_fact(struct arena *arena, text_list *facts, const char *label, const char *value)
{
    if (!gv_empty(value)) APPEND(arena, *facts, gv_format(arena, "%s%s", label, value));
}

static void print_key(struct invocation *invocation, size_t indent, const char *label,
                      const gpuvet_item *item, const char *key)
{
    gv_print_field(invocation, indent, label, gv_printable_text(invocation->arena, item, key));
}

static void print_attempts(struct invocation *invocation, const gpuvet_item *owner)
{
    struct arena *arena = invocation->arena;
    const char *told = NULL;
    EACH_IN (attempt, owner, "attempts") {
        const char *what = gv_text_or(gv_printable_text(arena, attempt, "what"), "");
        bool has_verdict =
            !gv_has_status(attempt, "untested") || gpuvet_item_text(attempt, "detail");
        if (has_verdict) what = gv_format(arena, "%s: %s", what, gv_outcome_words(arena, attempt));
        gv_print_field(invocation, DEEPER, "Tried",
                       has_verdict || gv_starts(what, "listed")
                           ? what
                           : gv_format(arena, "%s: not reached", what));
        const char *output = gpuvet_item_text(attempt, "output");
        if (gv_empty(output) || gv_same(output, told)) continue;
        gv_print_last_words(invocation, output);
        told = output;
    }
}

static void print_verdict(struct invocation *invocation, const gpuvet_item *item)
{
    struct arena *arena = invocation->arena;
    const char *fate = gpuvet_item_number(item, "selected") ? "; chosen" : "";
    if (gpuvet_item_number(item, "hidden")) fate = "; hidden from the program";
    gv_print_wrapped(invocation, INDENT,
                     gv_format(arena, "%s: %s%s",
                               gv_text_or(gv_printable_text(arena, item, "api"), ""),
                               gv_outcome_words(arena, item), fate),
                     gv_status_style(item));
    print_key(invocation, DEEPER, "Library", item, "library");
}

static void print_route(struct invocation *invocation, const gpuvet_item *route)
{
    struct arena *arena = invocation->arena;
    text_list driver = {0}, backend = {0};
    add_fact(arena, &driver, "", gv_printable_text(arena, route, "driver_name"));
    add_fact(arena, &driver, "version ", gv_printable_text(arena, route, "driver_version"));
    add_fact(arena, &driver, "architecture ", gv_printable_text(arena, route, "architecture"));
    add_fact(arena, &backend, "", gv_printable_text(arena, route, "backend"));
    add_fact(arena, &backend, "as ", gv_printable_text(arena, route, "label"));

    gv_print(invocation, "\n");
    print_verdict(invocation, route);
    gv_print_field(invocation, DEEPER, "Driver", gv_join(arena, driver, ", "));
    gv_print_field(invocation, DEEPER, "Backend", gv_join(arena, backend, ", "));
    if (!gpuvet_item_failed(route) || gpuvet_item_number(route, "selected"))
        print_key(invocation, DEEPER, "Why", route, "reason");
    print_key(invocation, DEEPER, "Remedy", route, "remedy");
    print_attempts(invocation, route);
}

static const char *identity_words(struct arena *arena, const gpuvet_item *device)
{
    text_list facts = {0};
    add_fact(arena, &facts, "", gv_printable_text(arena, device, "kind"));
    add_fact(arena, &facts, "PCI ", gv_printable_text(arena, device, "pci"));
    unsigned vendor = (unsigned)gpuvet_item_number(device, "vendor"),
             product = (unsigned)gpuvet_item_number(device, "product");
    add_fact(arena, &facts, "vendor ", vendor ? gv_format(arena, "0x%04x", vendor) : NULL);
    add_fact(arena, &facts, "product ", product ? gv_format(arena, "0x%04x", product) : NULL);
    add_fact(arena, &facts, "UUID ", gv_printable_text(arena, device, "uuid"));
    add_fact(arena, &facts, "LUID ", gv_printable_text(arena, device, "luid"));
    return gv_join(arena, facts, ", ");
}

static const char *memory_words(struct arena *arena, const gpuvet_item *device)
{
    const gpuvet_item *host = gpuvet_item_get(device, "host_memory");
    uint64_t total = (uint64_t)gpuvet_item_number(device, "memory_bytes");
    uint64_t free = (uint64_t)gpuvet_item_number(device, "free_bytes");
    text_list facts = {0};
    add_fact(arena, &facts, "", total ? gv_size_words(arena, total) : "size unknown");
    add_fact(arena, &facts, "", gpuvet_item_number(host, "shared") ? "shared with the host" : NULL);
    add_fact(arena, &facts, "free: ", free ? gv_size_words(arena, free) : NULL);
    add_fact(arena, &facts, "pinned buffers: ", gv_printable_text(arena, host, "pinned"));
    add_fact(arena, &facts,
             "computing from host buffers: ", gv_printable_text(arena, host, "compute"));
    return gv_join(arena, facts, "; ");
}

static void print_device(struct invocation *invocation, const gpuvet_item *device)
{
    struct arena *arena = invocation->arena;
    size_t start = gv_open_section(
        invocation,
        gv_format(arena, "%s (%s)", gv_text_or(gv_printable_text(arena, device, "name"), ""),
                  gv_text_or(gv_printable_text(arena, device, "id"), "")));
    print_key(invocation, INDENT, gpuvet_item_number(device, "selected") ? "Chosen" : "Not chosen",
              device, "reason");
    print_key(invocation, INDENT, "Next step", device, "next_step");
    gv_print_field(invocation, INDENT, "Identity", identity_words(arena, device));
    gv_print_field(invocation, INDENT, "Memory", memory_words(arena, device));
    text_list evidence = gv_printable_texts(arena, device, "evidence");
    EACH (const char *, line, evidence)
        gv_print_field(invocation, INDENT, line == evidence.at ? "Evidence" : NULL, *line);
    EACH_IN (route, device, "routes") print_route(invocation, route);
    gv_close_section(invocation, start);
}

static void print_driver(struct invocation *invocation, const gpuvet_item *driver)
{
    struct arena *arena = invocation->arena;
    size_t start = gv_open_section(
        invocation,
        gv_format(arena, "%s (%s)", gv_driver_name(arena, driver),
                  gpuvet_item_number(driver, "is_backend") ? "ggml backend" : "driver"));
    print_verdict(invocation, driver);
    print_key(invocation, DEEPER, "Manifest", driver, "manifest");
    print_key(invocation, DEEPER, "Next step", driver, "next_step");
    print_attempts(invocation, driver);
    gv_close_section(invocation, start);
}

/* On a machine where no device was found, this is the answer. */
static void print_other_drivers(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    size_t start = gv_open_section(invocation, "Other drivers");
    EACH_IN (driver, invocation->item, "drivers")
        if (!gv_is_notable(driver))
            gv_print_field(invocation, INDENT, gv_printable_text(arena, driver, "api"),
                           gv_format(arena, "%s %s", gv_driver_name(arena, driver),
                                     gv_outcome_words(arena, driver)));
    if (!gv_member_count(invocation->item, "drivers"))
        gv_print_wrapped(
            invocation, INDENT,
            "No CUDA, HIP, Level Zero, Vulkan or OpenCL driver was found. Install your "
            "GPU's driver; in a container, also pass the GPU in. For Metal and other "
            "backends that only ggml has, name your program with --for.",
            PLAIN);
    else if (invocation->output.count == start)
        gv_print_wrapped(invocation, INDENT, "None.", PLAIN);
    gv_close_section(invocation, start);
}

static const char *result_of(struct arena *arena, const gpuvet_item *plan)
{
    if (gpuvet_item_text(plan, "refusal")) return "refused, since --require-gpu is not met";
    EACH_IN (notice, plan, "notices")
        if (gv_text_equals(notice, "topic", "choice"))
            return gv_printable_text(arena, notice, "text");
    return "no device is chosen";
}

static void print_launch(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    size_t start = gv_open_section(invocation, "The plan");
    print_key(invocation, INDENT, "System", invocation->item, "os");
    print_key(invocation, INDENT, "Program", invocation->item, "program");
    print_key(invocation, INDENT, "ggml", invocation->item, "ggml_version");
    bool has_backends = false;
    EACH_IN (driver, invocation->item, "drivers")
        has_backends |= gpuvet_item_number(driver, "is_backend") != 0;
    bool has_packages = false;
    EACH_IN (package, invocation->item, "packages") {
        gv_print_field(invocation, INDENT, "Package", gv_printable_text(arena, package, NULL));
        has_packages = true;
    }
    if (gpuvet_item_text(invocation->item, "program") && !has_packages &&
        !gpuvet_item_text(invocation->item, "ggml"))
        gv_print_field(
            invocation, INDENT, "Checks",
            has_backends
                ? "gpuvet's own, since the program's ggml is built into it"
                : "gpuvet's own, since the program's ggml was not found. If it only starts "
                  "another program, name that one with --for; if it loads ggml as it runs, "
                  "name the folder with --ggml");
    gv_print_field(invocation, INDENT, "Result", result_of(arena, invocation->item));
    gv_print_warnings(invocation, INDENT);
    EACH_IN (edit, invocation->item, "env") {
        const char *name = gpuvet_item_key(edit), *text = gpuvet_item_text(edit, NULL);
        if (gv_same(name, "GPUVET_ORIGINAL")) continue;
        gv_print_field(invocation, INDENT, text ? "Sets" : "Unsets",
                       gv_printable(arena, text ? gv_format(arena, "%s=%s", name, text) : name));
    }
    EACH_IN (plugin, invocation->item, "withheld")
        gv_print_field(invocation, INDENT, "Withholds", gv_printable_text(arena, plugin, NULL));
    if (gv_has_kept_trials(invocation))
        gv_print_field(invocation, INDENT, "Cache",
                       "some trials ran earlier; --fresh repeats them");
    gv_close_section(invocation, start);
}

static enum naming naming_of(struct arena *arena, const gpuvet_item *device, const char *wanted)
{
    struct device_names names = {.id = gpuvet_item_text(device, "id"),
                                 .name = gpuvet_item_text(device, "name"),
                                 .pci = gpuvet_item_text(device, "pci"),
                                 .uuid = gpuvet_item_text(device, "uuid")};
    enum naming best = gv_naming(arena, wanted, names);
    EACH_IN (route, device, "routes") {
        names = (struct device_names){.name = gpuvet_item_text(route, "name"),
                                      .uuid = gpuvet_item_text(route, "uuid")};
        enum naming naming = gv_naming(arena, wanted, names);
        if (naming > best) best = naming;
    }
    return best;
}

static bool names_driver(const char *wanted, const gpuvet_item *driver)
{
    return gv_same_any_case(gpuvet_item_text(driver, "api"), wanted) ||
           gv_text_equals(driver, "library", wanted) ||
           gv_contains_any_case(gv_base_name(gpuvet_item_text(driver, "library")), wanted) ||
           gv_contains_any_case(gv_base_name(gpuvet_item_text(driver, "manifest")), wanted);
}

static int explain_one(struct invocation *invocation, const char *wanted)
{
    struct arena *arena = invocation->arena;
    size_t start = invocation->output.count;
    text_list candidates = {0};
    enum naming best = NAMED_IN_PART;
    EACH_IN (device, invocation->item, "devices") {
        enum naming naming = naming_of(arena, device, wanted);
        if (naming > best) best = naming, invocation->output.count = start;
        if (naming == best) {
            print_device(invocation, device);
            gv_print_deaths(invocation, gpuvet_item_text(device, "id"));
        }
        APPEND(arena, candidates,
               gv_format(arena, "%s (%s)", gv_text_or(gpuvet_item_text(device, "name"), ""),
                         gv_text_or(gpuvet_item_text(device, "id"), "")));
    }
    if (invocation->output.count > start) return 0;
    EACH_IN (driver, invocation->item, "drivers")
        if (names_driver(wanted, driver)) print_driver(invocation, driver);
    if (invocation->output.count > start) return 0;
    invocation->output.count = 0;
    return gv_misused(
        invocation,
        "%s is no device or driver here (name a program with --for); the devices are: %s",
        gv_brief_quote(arena, wanted), gv_text_or(gv_join(arena, candidates, ", "), "none"));
}

/* What most readers have come for. */
static void print_answer(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const gpuvet_item *why_not = gpuvet_item_get(invocation->item, "why_not");
    const char *name = gv_printable_text(arena, why_not, "name");
    const char *title = !why_not ? "A device is chosen"
                        : name   ? gv_format(arena, "Why %s is not used", name)
                        : gpuvet_item_number(why_not, "on_cpu") ? "Why no GPU is used"
                                                                : "No GPU is sure to be used";
    size_t start = gv_open_section(invocation, title);
    gv_print_why_not(invocation, INDENT);
    if (!gpuvet_item_number(why_not, "on_cpu"))
        gv_print_field(invocation, INDENT, "Result", result_of(arena, invocation->item));
    if (!why_not && !gpuvet_item_text(invocation->item, "program") &&
        !gpuvet_item_text(invocation->item, "ggml"))
        gv_print_field(invocation, INDENT, "Next step",
                       "a program may still fail on it; to check one, add --for PROGRAM");
    gv_close_section(invocation, start);
}

static int explain_all(struct invocation *invocation)
{
    print_answer(invocation);
    EACH_IN (device, invocation->item, "devices") print_device(invocation, device);
    bool all = gv_flag_on(&invocation->arguments, "verbose") &&
               gv_member_count(invocation->item, "drivers");
    EACH_IN (driver, invocation->item, "drivers")
        if (all || gv_is_notable(driver)) print_driver(invocation, driver);
    if (!all) print_other_drivers(invocation);
    gv_print_deaths(invocation, NULL);
    gv_print_model(invocation);
    print_launch(invocation);
    return 0;
}

int gv_explain_command(struct invocation *invocation)
{
    int status = gv_open_plan(invocation, false);
    if (!status) status = gv_open_item(invocation, gpuvet_plan_item(invocation->plan));
    if (status) return status;

    bool is_public = gv_flag_on(&invocation->arguments, "markdown");
    if (is_public) gv_print(invocation, "### Report from gpuvet %s\n", gpuvet_version());
    text_list operands = invocation->arguments.operands;
    status = operands.count ? explain_one(invocation, operands.at[0]) : explain_all(invocation);
    if (status || !is_public) return status;

    const char *report =
        gpuvet_plan_redact(invocation->plan, gv_join(invocation->arena, invocation->output, ""));
    invocation->output.count = 0;
    if (!report) return gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);
    gv_print(invocation, "%s", report);
    return 0;
}
