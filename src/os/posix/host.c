#include "os/host.h"

#include "os/file.h"
#include "os/posix/posix.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { ACCOUNT_BYTES = 16 * 1024 };

variable_list gv_host_environment(struct arena *arena)
{
    char **entries = gv_environ();
    size_t count = 0;
    while (entries && entries[count]) count++;
    variable_list variables = gv_room_for_variables(arena, count);
    /* Backwards, so that the first of two with one name counts, as it does for getenv. */
    while (count--) {
        const char *entry = entries[count], *equals = strchr(entry, '=');
        if (!equals || equals == entry) continue;
        char *name = (char *)gv_copy(arena, entry);
        if (!*name) continue;
        name[equals - entry] = '\0';
        gv_set(arena, &variables, name, name + (equals - entry) + 1);
    }
    return variables;
}

bool gv_host_set_variable(const char *name, const char *value)
{
    return (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

const char *gv_host_current_folder(struct arena *arena)
{
    char path[PATH_MAX];
    return getcwd(path, sizeof path) && gv_is_absolute(path) ? gv_copy(arena, path) : NULL;
}

const char *gv_host_name(struct arena *arena)
{
    struct utsname names;
    return uname(&names) == 0 && names.nodename[0] ? gv_copy(arena, names.nodename) : NULL;
}

static struct passwd account(struct arena *arena)
{
    struct passwd entry, *found = NULL;
    char *bytes = gv_alloc(arena, ACCOUNT_BYTES, 1);
    if (bytes && getpwuid_r(geteuid(), &entry, bytes, ACCOUNT_BYTES, &found) == ENOMEM)
        arena->failed = true;
    return found ? entry : (struct passwd){0};
}

const char *gv_host_user_name(struct arena *arena)
{
    return account(arena).pw_name;
}

const char *gv_host_credentials(struct arena *arena)
{
    text_list ids = {0};
    APPEND(arena, ids, gv_format(arena, "%lu", (unsigned long)geteuid()));
    APPEND(arena, ids, gv_format(arena, "%lu", (unsigned long)getegid()));
    int count = getgroups(0, NULL);
    gid_t *groups = count > 0 ? gv_alloc(arena, (size_t)count, sizeof *groups) : NULL;
    count = groups ? getgroups(count, groups) : 0;
    for (int i = 0; i < count; i++)
        APPEND(arena, ids, gv_format(arena, "%lu", (unsigned long)groups[i]));
    return gv_join(arena, ids, ",");
}

const char *gv_host_limits(struct arena *arena)
{
    /* No table of resources: their type differs between C libraries. */
    struct rlimit found[6] = {0};
    getrlimit(RLIMIT_AS, &found[0]);
    getrlimit(RLIMIT_DATA, &found[1]);
    getrlimit(RLIMIT_STACK, &found[2]);
    getrlimit(RLIMIT_MEMLOCK, &found[3]);
    getrlimit(RLIMIT_NOFILE, &found[4]);
    getrlimit(RLIMIT_NPROC, &found[5]);
    text_list limits = {0};
    for (size_t i = 0; i < COUNT(found); i++)
        APPEND(arena, limits, gv_format(arena, "%llu", (unsigned long long)found[i].rlim_cur));
    return gv_join(arena, limits, ",");
}

/* The XDG specification has relative paths ignored. */
static const char *absolute_value(variable_list environment, const char *name)
{
    const char *value = gv_value(environment, name);
    return gv_is_absolute(value) ? value : NULL;
}

static const char *home(struct arena *arena, variable_list environment)
{
    const char *folder = absolute_value(environment, "HOME");
    if (!folder) folder = account(arena).pw_dir;
    return gv_is_absolute(folder) ? folder : NULL;
}

static const char *named_or_at_home(struct arena *arena, variable_list environment,
                                    const char *variable, const char *name)
{
    const char *folder = absolute_value(environment, variable);
    if (folder) return folder;
    folder = home(arena, environment);
    return folder ? gv_format(arena, "%s/%s", folder, name) : NULL;
}

const char *gv_user_folder(struct arena *arena, variable_list environment, enum user_folder which)
{
    switch (which) {
    case FOLDER_HOME: return home(arena, environment);
    case FOLDER_CACHE: return named_or_at_home(arena, environment, "XDG_CACHE_HOME", gv_home_cache);
    case FOLDER_SETTINGS: return named_or_at_home(arena, environment, "XDG_CONFIG_HOME", ".config");
    case FOLDER_STATE: return named_or_at_home(arena, environment, "XDG_STATE_HOME", gv_home_state);
    case FOLDER_TEMPORARY: return gv_text_or(absolute_value(environment, "TMPDIR"), "/tmp");
    case FOLDER_RUNTIME: return absolute_value(environment, "XDG_RUNTIME_DIR");
    }
    return NULL;
}
