#include "decide/recognition.h"

#include "program/serving.h"

const struct inventory *gv_unrecognised(const struct inquiry *q)
{
    struct inventory *plain = NEW(q->arena, struct inventory);
    if (!plain) return q->inventory;
    *plain = *q->inventory;
    plain->program = gv_in_family(plain->program, &gv_plain_family);
    plain->program.model = (struct model){0};
    plain->drivers = (driver_list){0};
    EACH (const struct driver, driver, q->inventory->drivers)
        if (driver->form != FORM_PROGRAM) APPEND(q->arena, plain->drivers, *driver);
    return plain;
}

static const struct inventory *without_config(const struct inquiry *q)
{
    struct inventory *lean = NEW(q->arena, struct inventory);
    if (!lean) return q->inventory;
    *lean = *q->inventory;
    lean->program.stored = (stored_list){0};
    if (lean->program.has_config)
        lean->program.model.problem = "there is a config.ini, which this build is too old to read";
    EACH (const struct stored_option, option, q->inventory->program.stored)
        if (option->is_preset) APPEND(q->arena, lean->program.stored, *option);
    return lean;
}

const struct inventory *gv_recognised(const struct inquiry *q)
{
    const struct driver *program = gv_program_driver(q->inventory);
    const struct family *family = q->intent.family;
    if (!program) return q->inventory;
    if (!family->serving) return gv_unrecognised(q);

    struct order order = {.action = ACTION_SEARCH};
    APPEND(q->arena, order.drivers, program->id);
    EACH_WORD (mark, family->serving->marks) APPEND(q->arena, order.only, *mark);
    const text_list marks = order.only;
    APPEND(q->arena, order.only, family->config_mark);
    const struct trial *trial = gv_need(q, order);
    if (!trial) return gv_unrecognised(q);

    text_list found = trial->answers.found;
    EACH (const char *, mark, marks)
        if (!gv_list_has(found, *mark))
            return family->serving->is_server(program->library) ? q->inventory : gv_unrecognised(q);
    return gv_list_has(found, family->config_mark) ? q->inventory : without_config(q);
}
