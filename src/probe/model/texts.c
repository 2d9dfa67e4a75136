#include "probe/model/texts.h"

#include <math.h>

enum { VECTOR_PLACES = 128 };

/* Any trained model foresees a passage that it has just read. New text it cannot foresee, and there
 * a small error in the arithmetic moves the probabilities most. */
const char gv_passage[] =
    "The old ferry leaves the harbour at seven, and carries bread, letters and a few sleepy "
    "children to the island school. ";
const char gv_continuation[] =
    "One winter morning a stranger came aboard with a heavy wooden box, and nobody could guess "
    "what he meant to do with it when they reached the other side of the water.";
const char gv_second_text[] =
    "To make a good soup, first cut two onions into thin slices and cook them slowly in butter. "
    "Add the carrots, a little salt and enough water to cover everything, then let the pot simmer "
    "while you set the table, open a window and call the rest of the family in from the garden.";

bool gv_is_a_number(struct probe *probe, yyjson_val *value)
{
    return yyjson_is_num(value) ||
           gv_fail(probe, STATUS_WRONG_RESULT, "its answers are not numbers");
}

bool gv_has_enough(struct probe *probe, size_t count, size_t least)
{
    return count >= least ||
           gv_fail(probe, STATUS_UNTESTED, "gpuvet does not understand its server's answers");
}

uint32_t gv_confidence(const struct probe *probe, double foreseen, double echoed)
{
    /* The second text is read just once, so beside the first it counts for half at the most. */
    double both = fmin(foreseen, (foreseen + echoed) / 2);
    return (uint32_t)fmax(
        (probe->order->run.batch == SHORT_REQUEST ? echoed : both) * (double)MILLION, 1);
}

void gv_add_values(struct probe *probe, vector values)
{
    double size = 0;
    text_list row = {0};
    if (!gv_has_enough(probe, values.count, 1)) return;
    bool vary = values.count == 1;
    EACH (const double, value, values) {
        size += fabs(*value);
        vary |= fabs(*value - values.at[0]) > 0;
    }
    /* The server gives one constant for a model that cannot do the task. */
    if (!vary) gv_fail(probe, STATUS_WRONG_RESULT, "its answers are all alike");
    for (size_t i = 0; i < values.count; i++)
        APPEND(probe->arena, row,
               gv_format(probe->arena, "%zu:%.0f", i,
                         size > 0 ? values.at[i] / size * (double)MILLION : 0));
    APPEND(probe->arena, probe->answers.rows, gv_join(probe->arena, row, " "));
}

void gv_add_vector(struct probe *probe, yyjson_val *array)
{
    size_t size = yyjson_arr_size(array), step = (size + VECTOR_PLACES - 1) / VECTOR_PLACES;
    vector values = {0};
    for (size_t i = 0; i < size && gv_is_a_number(probe, yyjson_arr_get(array, i)); i += step)
        APPEND(probe->arena, values, yyjson_get_num(yyjson_arr_get(array, i)));
    gv_add_values(probe, values);
}
