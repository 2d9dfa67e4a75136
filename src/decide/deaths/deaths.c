#include "decide/deaths/deaths.h"

const char *gv_build_of(const struct inventory *inventory)
{
    const struct program *program = &inventory->program;
    /* One interpreter serves many environments. */
    EACH (const struct driver, driver, inventory->drivers)
        if (driver->form == FORM_FRAMEWORK && !program->ggml_base) return driver->library;
    return gv_text_or(program->ggml_base, program->path);
}

static const struct used_route *among_suspects(const struct death *death, const char *id)
{
    EACH (const struct used_route, suspect, death->suspects)
        if (gv_same(suspect->id, id)) return suspect;
    return NULL;
}

static bool has_part(const struct lesson *lesson, const struct death *like, const char *id)
{
    const struct death *death = lesson->death;
    return death && death->is_full == like->is_full && gv_same(death->build, like->build) &&
           among_suspects(death, id);
}

/* The place of the third death that the device had a part in, or the end. */
static size_t third_of(lesson_list lessons, const struct death *like, const char *id)
{
    size_t place = 0;
    for (size_t count = 0; place < lessons.count; place++)
        if (has_part(&lessons.at[place], like, id) && ++count == DEATHS_TO_SET_ASIDE) break;
    return place;
}

/* A shared death is the doing of whichever suspect is set aside first. Otherwise the next would go
 * at its first own death, with no cure tried. */
static bool counts(lesson_list lessons, const struct lesson *lesson, const struct death *like,
                   const char *id)
{
    if (!has_part(lesson, like, id)) return false;
    EACH (const struct used_route, other, lesson->death->suspects)
        if (!gv_same(other->id, id) &&
            third_of(lessons, like, other->id) < third_of(lessons, like, id))
            return false;
    return true;
}

/* The deaths of the same kind and build as `like` that count against the device. */
static struct toll toll_of(struct arena *arena, lesson_list lessons, const struct death *like,
                           const char *id)
{
    struct toll toll = {0};
    EACH (const struct lesson, lesson, lessons) {
        if (!counts(lessons, lesson, like, id)) continue;
        const struct death *death = lesson->death;
        const struct used_route *suspect = among_suspects(death, id);
        toll.last = *suspect;
        toll.lesson = lesson;
        toll.count++;
        APPEND(arena, toll.routes, *suspect);
        EACH (const char *, cure, death->cures) gv_add_once(arena, &toll.cures, *cure);
    }
    return toll;
}

static size_t count_of(lesson_list lessons, const struct death *like, const char *id)
{
    size_t count = 0;
    EACH (const struct lesson, lesson, lessons) count += counts(lessons, lesson, like, id);
    return count;
}

/* Of the devices that share a death, those with the most deaths are to blame for it. Where that is
 * still several at the second, half of them go, so that a third cannot cost them all. */
static void add_tolls(struct arena *arena, lesson_list lessons, const struct lesson *lesson,
                      toll_list *tolls)
{
    const struct death *death = lesson->death;
    size_t most = 0, ties = 0, place = 0;
    EACH (const struct used_route, suspect, death->suspects) {
        size_t count = count_of(lessons, death, suspect->id);
        if (count > most) most = count, ties = 0;
        ties += count == most;
    }
    EACH (const struct used_route, suspect, death->suspects) {
        if (count_of(lessons, death, suspect->id) < most) continue;
        struct toll toll = toll_of(arena, lessons, death, suspect->id);
        bool is_in_later_half = 2 * place++ >= ties;
        if (toll.lesson != lesson) continue;
        toll.sharers = ties - 1;
        if (toll.count >= DEATHS_TO_SET_ASIDE)
            toll.rung = RUNG_SET_ASIDE;
        else if (toll.count > 1 && (!toll.sharers || death->is_full))
            toll.rung = RUNG_ALL_CURES;
        else if (toll.count > 1 && is_in_later_half)
            toll.rung = RUNG_LEFT_OUT;
        APPEND(arena, *tolls, toll);
    }
}

toll_list gv_tolls(struct arena *arena, const struct survey *survey, bool of_full_cards)
{
    const char *build = gv_build_of(&survey->inventory);
    toll_list tolls = {0};
    EACH (const struct lesson, lesson, survey->lessons)
        if (lesson->death && lesson->death->is_full == of_full_cards &&
            (!build || gv_same(lesson->death->build, build)))
            add_tolls(arena, survey->lessons, lesson, &tolls);
    return tolls;
}

const char *gv_suspects_words(struct arena *arena, const struct death *death)
{
    text_list names = {0};
    EACH (const struct used_route, suspect, death->suspects)
        APPEND(arena, names,
               gv_format(arena, "%s (%s, %s)", suspect->name, suspect->api, suspect->id));
    return gv_join(arena, names, " or ");
}

const char *gv_toll_words(struct arena *arena, const struct toll *toll)
{
    const struct death *death = toll->lesson->death;
    const char *times = toll->count == 1   ? "once"
                        : toll->count == 2 ? "twice"
                                           : gv_format(arena, "%zu times", toll->count);
    return gv_format(arena, "%s has died %s %s%s (%s%s)", death->program, times,
                     death->is_full ? "for want of room on it" : "on it",
                     toll->sharers ? " or a device beside it" : "", toll->count > 1 ? "last: " : "",
                     death->evidence);
}
