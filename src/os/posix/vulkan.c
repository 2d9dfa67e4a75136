#include "os/posix/vulkan.h"

#include "os/file.h"

static const char *user_root(struct arena *arena, variable_list environment, const char *variable,
                             const char *in_home)
{
    const char *value = gv_value(environment, variable), *home = gv_value(environment, "HOME");
    return !gv_empty(value) ? value : home ? gv_format(arena, "%s/%s", home, in_home) : NULL;
}

text_list gv_vulkan_folders(struct arena *arena, variable_list environment, enum registered what,
                            const char *own_roots)
{
    const char *lists[] = {
        user_root(arena, environment, "XDG_CONFIG_HOME", ".config"),
        gv_text_or(gv_value(environment, "XDG_CONFIG_DIRS"), "/etc/xdg"),
        own_roots,
        "/etc",
        user_root(arena, environment, "XDG_DATA_HOME", ".local/share"),
        gv_text_or(gv_value(environment, "XDG_DATA_DIRS"), "/usr/local/share:/usr/share"),
    };
    const char *leaf = what == REGISTERED_VULKAN_DRIVERS ? "icd.d" : "implicit_layer.d";
    text_list folders = {0};
    for (size_t i = 0; i < COUNT(lists); i++) {
        text_list roots = gv_split(arena, lists[i], ':');
        /* The XDG specification has relative paths ignored. */
        EACH (const char *, root, roots)
            if (gv_is_absolute(*root))
                gv_add_once(arena, &folders, gv_format(arena, "%s/vulkan/%s", *root, leaf));
    }
    return folders;
}
