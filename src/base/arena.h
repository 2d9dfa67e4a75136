/* Memory that is freed all at once, and the lists that live in it.
 *
 * A failed allocation sets `failed`, which stays set. Code carries on with what it has, and whoever
 * owns the arena discards the result. Nothing computed in a failed arena may be stored or used. */
#ifndef GPUVET_BASE_ARENA_H
#define GPUVET_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

struct arena {
    struct arena_block *blocks;
    struct arena_loan *loans;
    bool failed;
};

/* Zeroed memory for `count` items, or NULL. */
void *gv_alloc(struct arena *arena, size_t count, size_t size);
void gv_arena_free(struct arena *arena);
/* Makes all that `other` has allocated so far last as long as `arena` too. The two may then be used
 * and freed by different threads, as long as neither changes what they share. */
void gv_arena_share(struct arena *arena, const struct arena *other);

/* For APPEND: the items of a list, moved if that makes room for one more. */
void *gv_list_grow(struct arena *arena, void *items, size_t count, size_t *room, size_t size);

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NEW(arena, type) ((type *)gv_alloc(arena, 1, sizeof(type)))

/* Zeroed, a list is empty. Copies share their items, so append to one copy only. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, room;                                                                        \
    }

/* Adds an item and gives the new count, or 0 if memory ran out. Pointers into the list go stale. */
#define APPEND(arena, list, ...)                                                                   \
    ((list).at = gv_list_grow(arena, (list).at, (list).count, &(list).room, sizeof *(list).at),    \
     (list).count < (list).room ? ((list).at[(list).count] = (__VA_ARGS__), ++(list).count) : 0)

/* Points `item` at each item in turn. */
#define EACH(type, item, list)                                                                     \
    for (type *item = (list).at; (item) && (item) < (list).at + (list).count; (item)++)

#endif
