#include "filter/opencl/objects.h"

function gv_slot_of(const struct object *object, enum slot slot)
{
    if (!object) return NULL;
    return ((uintptr_t)object->table[0] == ICD2_TAG ? object->loaders_table : object->table)[slot];
}

word gv_refuse(int32_t *code, int32_t error)
{
    if (code) *code = error;
    return NULL;
}

const char *const gv_slot_names[SLOT_COUNT] = {
#define OWN(name) #name,
#define STATUS(scope, name, count, first) #name,
#define OBJECT STATUS
#include "filter/opencl/functions.inc"
};
