#include "survey/redact.h"

#include "model/apis.h"
#include "model/shapes.h"
#include "os/file.h"
#include "os/host.h"
#include "program/family.h"
#include "survey/redact_ids.h"

#include <stdlib.h>
#include <string.h>

/* A shorter name is too often part of another word by chance. */
enum { TELLING_NAME_BYTES = 5 };

enum reach {
    REACH_WORD,      /* wherever it stands as a word, and within the words of a path */
    REACH_PATH,      /* a whole path, wherever one starts with it */
    REACH_HOME_NAME, /* only as the name of a home folder, or in user@host */
};

struct replacement {
    const char *real, *made_up;
    enum reach reach;
};

struct redactor {
    struct arena *arena;
    const struct survey *survey;
    LIST(struct replacement) replacements;
    size_t users;
    struct id_table ids;
};

struct private_names gv_private_names(struct arena *arena)
{
    static const char *const users[] = {"USER", "LOGNAME", "USERNAME", "SUDO_USER"};
    static const char *const hosts[] = {"HOSTNAME", "COMPUTERNAME"};
    variable_list environment = gv_host_environment(arena);
    struct private_names private_names = {0};
    gv_add_once(arena, &private_names.users, gv_host_user_name(arena));
    for (size_t i = 0; i < COUNT(users); i++)
        gv_add_once(arena, &private_names.users, gv_value(environment, users[i]));
    gv_add_once(arena, &private_names.hosts, gv_host_name(arena));
    for (size_t i = 0; i < COUNT(hosts); i++)
        gv_add_once(arena, &private_names.hosts, gv_value(environment, hosts[i]));
    /* The account's home and the one that the environment names may differ. */
    const char *homes[] = {gv_user_folder(arena, environment, FOLDER_HOME),
                           gv_user_folder(arena, (variable_list){0}, FOLDER_HOME)};
    for (size_t i = 0; i < COUNT(homes); i++) {
        gv_add_once(arena, &private_names.homes, homes[i]);
        gv_add_once(arena, &private_names.homes, gv_real_path(arena, homes[i]));
    }
    return private_names;
}

/* ---- Which names ---- */

static bool is_slash(char c)
{
    return c == '/' || c == '\\';
}

static bool is_in_word(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool names_hardware(const struct survey *survey, const char *name)
{
    /* Machines are called h100 or gb10 after what is in them, and rules match those names. */
    bool is_model = strpbrk(name, DIGITS) != NULL;
    if (is_model && gv_contains_any_case(survey->inventory.machine, name)) return true;
    EACH (const struct driver, driver, survey->inventory.drivers)
        if (gv_same_any_case(driver->api, name)) return true;
    EACH (const struct trial, trial, survey->trials) {
        EACH (const struct sighting, sighting, trial->sightings)
            if (is_model && gv_contains_any_case(sighting->name, name)) return true;
    }
    return false;
}

static bool names_software(struct arena *arena, const char *name)
{
    api_list apis = gv_apis();
    EACH (const struct api, api, apis) {
        if (gv_same_any_case(name, api->name)) return true;
        EACH_WORD (alias, api->aliases)
            if (strlen(*alias) > 3 && gv_same_any_case(name, *alias)) return true;
    }
    text_list tools = gv_program_names(arena);
    EACH (const char *, tool, tools)
        if (gv_same_any_case(name, gv_copy_bytes(arena, *tool, strcspn(*tool, "-")))) return true;
    return false;
}

/* Such a name tells nothing about anyone, and taking it out of every text would change facts. */
static bool is_everyday_word(const struct redactor *redactor, const char *name)
{
    static const char *const words[] = {
        "user",   "root",   "host",     "localhost", "home",  "usr",   "lib",   "bin",
        "dev",    "opt",    "tmp",      "local",     "none",  "test",  "linux", "windows",
        "gpu",    "npu",    "mig",      "nvidia",    "amd",   "intel", "apple", "arm",
        "mesa",   "ggml",   "radeon",   "geforce",   "tesla", "rtx",   "arc",   "jetson",
        "orin",   "tegra",  "xavier",   "nano",      "thor",  "dgx",   "spark", "adreno",
        "server", "device", "graphics", "so",        "dll",   "json",  "icd"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (gv_same_any_case(name, words[i])) return true;
    size_t size = strlen(name);
    bool could_be_number = size <= 4 && strspn(name, "0123456789abcdefABCDEF") == size;
    return size < 2 || could_be_number || names_hardware(redactor->survey, name) ||
           names_software(redactor->arena, name);
}

static bool is_known(const struct redactor *redactor, const char *real)
{
    EACH (const struct replacement, known, redactor->replacements)
        if (gv_same_any_case(known->real, real)) return true;
    return gv_empty(real);
}

static void add_name(struct redactor *redactor, const char *name, const char *made_up)
{
    if (is_known(redactor, name)) return;
    enum reach reach = is_everyday_word(redactor, name) ? REACH_HOME_NAME : REACH_WORD;
    APPEND(redactor->arena, redactor->replacements, (struct replacement){name, made_up, reach});
}

/* Each gets a name of its own, so that two users' drivers stay two. */
static const char *next_user(struct redactor *redactor)
{
    return redactor->users++ ? gv_format(redactor->arena, "user%zu", redactor->users) : "user";
}

static void add_user(struct redactor *redactor, const char *name)
{
    bool is_made_up = gv_starts(name, "user") && !name[4 + strspn(name + 4, "23456789")];
    if (!is_made_up && !is_known(redactor, name)) add_name(redactor, name, next_user(redactor));
}

static void add_host(struct redactor *redactor, const char *name)
{
    add_name(redactor, name, "host");
    if (strspn(name, "0123456789.") < strlen(name))
        add_name(redactor, gv_copy_bytes(redactor->arena, name, strcspn(name, ".")), "host");
}

/* Whether `at` comes right after "/home/", "\Users\" or the like. */
static bool follows_homes(const char *text, const char *at)
{
    static const char *const parents[] = {"home", "Users", "users"};
    for (size_t i = 0; i < COUNT(parents); i++) {
        ptrdiff_t size = (ptrdiff_t)strlen(parents[i]);
        if (at - text < size + 2 || !is_slash(at[-1]) || !is_slash(at[-size - 2])) continue;
        if (strncmp(at - size - 1, parents[i], (size_t)size) == 0) return true;
    }
    return false;
}

static void add_home(struct redactor *redactor, const char *home)
{
    size_t size = strlen(home);
    while (size && is_slash(home[size - 1])) size--;
    home = gv_copy_bytes(redactor->arena, home, size);
    if (follows_homes(home, gv_base_name(home))) {
        add_user(redactor, gv_base_name(home));
    } else if (size > 2 && !is_known(redactor, home)) { /* neither "/" nor "C:" */
        const char *made_up = gv_format(redactor->arena, "/home/%s", next_user(redactor));
        APPEND(redactor->arena, redactor->replacements,
               (struct replacement){home, made_up, REACH_PATH});
    }
}

/* Paths name other users too: the one behind sudo, or whoever built a library. */
static const char *note_text(void *user, const struct shape *owner, const struct field *field,
                             const char *text)
{
    (void)owner, (void)field;
    struct redactor *redactor = user;
    for (const char *at = text; *at; at++) {
        if (!follows_homes(text, at)) continue;
        /* On Windows a name may hold spaces. */
        size_t size = strcspn(at, "/\\:;,\"'()\t\r\n");
        if (at[-1] != '\\' || at[size] != '\\') size = strcspn(at, "/\\:;,\"'()\t\r\n ");
        if (size && *at != '.') add_user(redactor, gv_copy_bytes(redactor->arena, at, size));
    }
    gv_note_ids(redactor->arena, &redactor->ids, text);
    return text;
}

/* ---- Replacing ---- */

static char folded(char c)
{
    return (char)(c == '\\' ? '/' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Folders are named after people in any way: /scratch/alice2, /data/alicesmodels. */
static bool is_in_path(const char *text, const char *at)
{
    while (at > text && !strchr(" \t\n/\\", at[-1])) at--;
    return at > text && is_slash(at[-1]);
}

static bool stands_at(const struct replacement *replacement, const char *text, const char *at)
{
    const char *end = at;
    for (const char *c = replacement->real; *c; c++, end++)
        if (folded(*c) != folded(*end)) return false;
    char before = (char)(at > text ? at[-1] : ' ');
    if (is_in_word(before) || is_in_word(*end))
        return replacement->reach == REACH_WORD && end - at >= TELLING_NAME_BYTES &&
               is_in_path(text, at);
    switch (replacement->reach) {
    case REACH_WORD: return true;
    case REACH_PATH: return before != '.' && *end != '-' && *end != '_';
    case REACH_HOME_NAME: return follows_homes(text, at) || *end == '@' || before == '@';
    }
    return false;
}

/* Gives the size of the result, and writes it if there is a place for it. */
static size_t replace_names(const struct redactor *redactor, const char *text, char *result)
{
    size_t size = 0;
    for (const char *at = text; *at;) {
        const struct replacement *found = NULL;
        EACH (const struct replacement, replacement, redactor->replacements)
            if (!found && stands_at(replacement, text, at)) found = replacement;
        size_t added = found ? strlen(found->made_up) : 1;
        if (result) memcpy(result + size, found ? found->made_up : at, added);
        size += added;
        at += found ? strlen(found->real) : 1;
    }
    return size;
}

/* These hold gpuvet's own words or hardware's, whatever a user is called. */
static bool is_vocabulary(const struct shape *owner, const struct field *field)
{
    static const char *const keys[] = {
        "check",        "api",      "apis",         "os",   "pci",   "label",         "uuid",
        "architecture", "kfd_node", "off_variable", "luid", "token", "kernel_driver", NULL};
    if (gv_is_among(field->key, keys)) return true;
    /* A user called vk has no claim on the name VK_DRIVER_FILES. */
    return owner == &gv_variable_shape && gv_same(field->key, "name");
}

/* `field` is NULL for a text that is no part of the survey. */
static const char *replace_text(void *user, const struct shape *owner, const struct field *field,
                                const char *text)
{
    const struct redactor *redactor = user;
    text = gv_replace_ids(redactor->arena, &redactor->ids, text);
    if (field && is_vocabulary(owner, field)) return text;
    char *result = gv_alloc(redactor->arena, replace_names(redactor, text, NULL) + 1, 1);
    if (!result) return "";
    replace_names(redactor, text, result);
    return result;
}

static int longest_first(const void *a, const void *b)
{
    const char *x = ((const struct replacement *)a)->real;
    const char *y = ((const struct replacement *)b)->real;
    return strlen(x) == strlen(y) ? strcmp(x, y) : strlen(x) < strlen(y) ? 1 : -1;
}

/* One that knows what is private in the survey, and in `further_text`. */
static struct redactor make_redactor(struct arena *arena, const struct survey *survey,
                                     const struct private_names *private_names,
                                     const char *further_text)
{
    struct redactor redactor = {.arena = arena, .survey = survey};
    EACH (const char *, home, private_names->homes) add_home(&redactor, *home);
    EACH (const char *, user, private_names->users) add_user(&redactor, *user);
    EACH (const char *, host, private_names->hosts) add_host(&redactor, *host);
    gv_note_device_ids(arena, &redactor.ids, survey);
    struct survey visited = *survey;
    gv_copy_fields(arena, &gv_survey_shape, &visited, note_text, &redactor);
    note_text(&redactor, NULL, NULL, further_text);
    gv_make_up_ids(arena, &redactor.ids);
    if (redactor.replacements.count)
        qsort(redactor.replacements.at, redactor.replacements.count,
              sizeof *redactor.replacements.at, longest_first);
    return redactor;
}

struct survey gv_redact_survey(struct arena *arena, const struct survey *survey,
                               const struct private_names *private_names)
{
    struct redactor redactor = make_redactor(arena, survey, private_names, "");
    struct survey copy = *survey;
    if (!arena->failed) gv_copy_fields(arena, &gv_survey_shape, &copy, replace_text, &redactor);
    return copy;
}

const char *gv_redact_text(struct arena *arena, const struct survey *survey,
                           const struct private_names *private_names, const char *text)
{
    struct redactor redactor = make_redactor(arena, survey, private_names, text);
    return arena->failed ? "" : replace_text(&redactor, NULL, NULL, text);
}
