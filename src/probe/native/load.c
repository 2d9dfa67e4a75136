/* How hard other programs keep each card at work. */
#include "probe/native/load.h"

#include "os/file.h"
#include "os/host.h"

/* A gauge looks back up to a second, so at first it may show gpuvet's own last run. */
enum { STEP_MS = 50, IDLE_STEPS = 4, SETTLING_STEPS = 24, COUNTED_STEPS = 16, IDLE_PERCENT = 10 };

static bool read_file(struct probe *probe, const char *path, unsigned *percent)
{
    const char *text;
    size_t size;
    uint64_t number;
    if (gv_read_file(probe->arena, path, 1 << 16, &text, &size) ||
        !gv_parse_number(gv_trim(probe->arena, text), &number) || number > 100)
        return false;
    *percent = (unsigned)number;
    return true;
}

struct dial {
    const char *pci, *file;
    void *card;
    bool works;
    unsigned sum;
};

void gv_measure_loads(struct probe *probe, load_reader *reader, const void *library)
{
    LIST(struct dial) dials = {0};
    EACH (struct target *, target, probe->targets)
        APPEND(probe->arena, dials,
               (struct dial){(*target)->sighting.pci, .card = (*target)->handle});
    EACH (const struct adapter, adapter, probe->inventory->adapters)
        if (adapter->load_file)
            APPEND(probe->arena, dials, (struct dial){adapter->pci, .file = adapter->load_file});

    bool are_idle = true;
    for (int step = 0; step < SETTLING_STEPS + COUNTED_STEPS; step++) {
        EACH (struct dial, dial, dials) {
            unsigned percent = 0;
            if (!(dial->file ? read_file(probe, dial->file, &percent)
                             : reader(library, dial->card, &percent)))
                continue;
            dial->works = true;
            are_idle &= percent < IDLE_PERCENT;
            if (step >= SETTLING_STEPS) dial->sum += percent;
        }
        if (are_idle && step == IDLE_STEPS) break;
        gv_enter(probe, STAGE_ENUMERATE, NULL);
        gv_sleep_ms(STEP_MS);
    }
    EACH (const struct dial, dial, dials)
        if (dial->works && dial->pci)
            APPEND(probe->arena, probe->answers.loads,
                   (struct load){dial->pci, dial->sum / COUNTED_STEPS});
}
