#include "program/intent.h"

static use_list find_uses(struct arena *arena, const struct intent *intent, variable_list variables)
{
    const struct family *family = intent->family;
    text_list command = intent->command;
    use_list uses = {0};
    for (const struct option_row *option = family->options; option && option->flag; option++) {
        const char *value = option->variable ? gv_value(variables, option->variable) : NULL;
        if (value && !intent->program->ignores_variables)
            APPEND(arena, uses, (struct use){.option = option, .value = value});
    }
    for (size_t at = 1; at < command.count; at++) {
        /* Many programs have a --device. */
        bool long_flags =
            !family->guessed_from || gv_mentions(gv_base_name(command.at[0]), family->guessed_from);
        const struct option_row *option =
            gv_option_in_argument(arena, family, command.at[at], long_flags);
        if (option && (option->meaning == MEANS_LISTING || ++at < command.count))
            APPEND(arena, uses, (struct use){option, command.at[at], at, NULL});
    }
    return uses;
}

const char *gv_ruled_out_api(struct arena *arena, const struct intent *intent, const char *list)
{
    text_list names = gv_split(arena, gv_lower(arena, list), ',');
    EACH (const char *, name, intent->ruled_out_apis) {
        const struct api *api = gv_api(*name);
        const char *label = gv_or(api->label, api->sole_label);
        EACH (const char *, each, names)
            if (label && gv_starts(*each, gv_lower(arena, label))) return api->name;
    }
    return NULL;
}

const char *gv_intended(const struct intent *intent, enum meaning meaning)
{
    const char *value = NULL;
    EACH (const struct use, use, intent->uses)
        if (use->option->meaning == meaning) value = use->value;
    return value;
}

bool gv_holds_labels(const struct use *use)
{
    return use->option->meaning <= MEANS_BUFFER_TYPES;
}

struct intent gv_read_intent(struct arena *arena, const struct inventory *inventory,
                             const struct request *request, variable_list variables)
{
    const struct family *family = gv_family_of(&inventory->program);
    struct intent intent = {.family = family,
                            .program = &inventory->program,
                            .command = request->command,
                            .is_steerable =
                                family->devices_variable && !inventory->program.ignores_variables};
    EACH (const struct driver, driver, inventory->drivers)
        if (!gv_is_wanted(request, driver)) gv_add_once(arena, &intent.ruled_out_apis, driver->api);

    use_list uses = find_uses(arena, &intent, variables);
    EACH (struct use, use, uses) {
        if (use->option->meaning == MEANS_DEVICES && !use->argument)
            use->ruled_out = gv_ruled_out_api(arena, &intent, use->value);
        APPEND(arena, *(use->ruled_out ? &intent.left_over : &intent.uses), *use);
    }
    EACH (const struct use, use, intent.uses) {
        enum meaning meaning = use->option->meaning;
        intent.loads_plugins |= gv_holds_labels(use) || meaning == MEANS_LISTING;
        intent.counts_devices |= meaning <= MEANS_SHARES;
    }
    const char *devices = gv_intended(&intent, MEANS_DEVICES);
    if (!family->guessed_from && !gv_alike(devices, "auto")) intent.devices = devices;
    intent.computes_nothing = gv_alike(intent.devices, "none");
    intent.takes_all = gv_alike(gv_intended(&intent, MEANS_SPLIT_MODE), "tensor");
    return intent;
}
