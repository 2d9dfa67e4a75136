#include "model/inventory.h"

const struct driver *gv_find_driver(const struct inventory *inventory, const char *id)
{
    EACH (const struct driver, driver, inventory->drivers)
        if (gv_same(driver->id, id)) return driver;
    EACH (const struct driver, spare, inventory->spares)
        if (gv_same(spare->id, id)) return spare;
    return NULL;
}

const char *gv_find_loader(const struct inventory *inventory, const char *api)
{
    EACH (const struct loader, loader, inventory->loaders)
        if (gv_same(loader->api, api)) return loader->library;
    return NULL;
}

const struct driver *gv_program_driver(const struct inventory *inventory)
{
    EACH (const struct driver, driver, inventory->drivers)
        if (driver->form == FORM_PROGRAM) return driver;
    return NULL;
}

bool gv_is_backend(const struct driver *driver)
{
    return driver->form == FORM_LINKED || driver->form == FORM_PLUGIN ||
           driver->form == FORM_EXTRA || driver->form == FORM_FRAMEWORK;
}

const char *const gv_layer_switches[] = {"VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE", NULL};

bool gv_is_layer_switch(const struct layer *layer)
{
    for (const char *const *name = gv_layer_switches; *name; name++)
        if (!layer->manifest && gv_same(layer->name, *name)) return true;
    return false;
}

bool gv_is_wanted(const struct request *request, const struct driver *driver)
{
    if (driver->form == FORM_ADAPTERS || gv_is_host_api(driver->api)) return true;
    return (!request->compute || request->compute & gv_api(driver->api)->serves) &&
           (!request->apis.count || gv_list_has(request->apis, driver->api));
}
