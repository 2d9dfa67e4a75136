#include "model/inventory.h"

#include <stdlib.h>
#include <string.h>

const struct driver *gv_find_driver(const struct inventory *inventory, const char *id)
{
    EACH (const struct driver, driver, inventory->drivers)
        if (gv_same(driver->id, id)) return driver;
    return NULL;
}

const char *gv_find_loader(const struct inventory *inventory, const char *api)
{
    EACH (const struct loader, loader, inventory->loaders)
        if (gv_same(loader->api, api)) return loader->library;
    return NULL;
}

bool gv_is_backend(const struct driver *driver)
{
    return driver->form == FORM_LINKED || driver->form == FORM_PLUGIN || driver->form == FORM_EXTRA;
}

bool gv_is_host_api(const char *api)
{
    static const char *const names[] = {"cpu", "blas", "rpc", "zendnn", "amx"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (gv_same(api, names[i])) return true;
    return false;
}

const char *gv_pci_address(struct arena *arena, const char *text)
{
    if (!text) return NULL;
    /* Domain, bus, device and function. lspci leaves out a domain of 0. */
    static const unsigned long largest[] = {0xffffffff, 0xff, 0x1f, 7};
    unsigned long parts[4] = {0};
    for (size_t i = strchr(text, ':') == strrchr(text, ':'); i < COUNT(parts); i++) {
        size_t digits = strspn(text, "0123456789abcdefABCDEF");
        if (!digits || digits > 8 || text[digits] != "::."[i]) return NULL;
        parts[i] = strtoul(text, NULL, 16);
        if (parts[i] > largest[i]) return NULL;
        text += digits + 1;
    }
    return gv_format(arena, "%04lx:%02lx:%02lx.%lx", parts[0], parts[1], parts[2], parts[3]);
}
