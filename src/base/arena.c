#include "base/arena.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, BLOCK_BYTES = 32 * 1024, FIRST_ROOM = 4 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    atomic_size_t owners;
    _Alignas(ALIGNMENT) unsigned char bytes[];
};

/* Another arena's block, of which this one is an owner too. */
struct arena_loan {
    struct arena_loan *next;
    struct arena_block *block;
};

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    size_t size = needed > BLOCK_BYTES ? needed : BLOCK_BYTES;
    struct arena_block *block = malloc(sizeof *block + size);
    if (!block) return NULL;
    /* A large block goes second, so that the room left in the first is still used. */
    struct arena_block **link =
        size > BLOCK_BYTES && arena->blocks ? &arena->blocks->next : &arena->blocks;
    block->next = *link;
    block->used = 0;
    block->size = size;
    atomic_init(&block->owners, 1);
    return *link = block;
}

void *gv_alloc(struct arena *arena, size_t count, size_t size)
{
    struct arena_block *block = NULL;
    size_t needed = 0;
    if (!size || count <= SIZE_MAX / 2 / size) {
        needed = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        block = arena->blocks;
        if (!block || block->size - block->used < needed) block = add_block(arena, needed);
    }
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->used += needed;
    return memset(block->bytes + block->used - needed, 0, needed);
}

void gv_arena_share(struct arena *arena, const struct arena *other)
{
    for (struct arena_block *block = other->blocks; block; block = block->next) {
        struct arena_loan *loan = NEW(arena, struct arena_loan);
        if (!loan) return;
        atomic_fetch_add(&block->owners, 1);
        *loan = (struct arena_loan){arena->loans, block};
        arena->loans = loan;
    }
}

static void release(struct arena_block *block)
{
    if (atomic_fetch_sub(&block->owners, 1) == 1) free(block);
}

void gv_arena_free(struct arena *arena)
{
    for (struct arena_loan *loan = arena->loans; loan; loan = loan->next) release(loan->block);
    /* The arena may itself live in one of its blocks. */
    struct arena_block *block = NULL;
    /* Oldest first, so that the heap shrinks once and not block by block. */
    for (struct arena_block *newer = arena->blocks, *older; newer; newer = older) {
        older = newer->next;
        newer->next = block;
        block = newer;
    }
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *next = block->next;
        release(block);
        block = next;
    }
}

void *gv_list_grow(struct arena *arena, void *items, size_t count, size_t *room, size_t size)
{
    if (count < *room) return items;
    size_t larger = count ? 2 * count : FIRST_ROOM;
    void *moved = gv_alloc(arena, larger, size);
    if (!moved) return items;
    if (count) memcpy(moved, items, count * size);
    *room = larger;
    return moved;
}
