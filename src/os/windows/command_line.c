/* Windows passes one line, not arguments, and cmd.exe reads it by other rules than C programs. */
#include "os/windows/spawn.h"

#include <string.h>

/* Expands to nothing. Since cmd.exe passes over the `%` before it, that one starts no variable. */
static const char after_percent[] = "%cd:~,%";

/* Backslashes are literal unless a quote follows them. For cmd.exe, which knows no escapes, a quote
 * is doubled, so that what follows it is still inside quotes. */
static const char *quoted(struct arena *arena, const char *text, bool for_cmd)
{
    char *result = gv_alloc(arena, strlen(text) + 1, sizeof after_percent), *end = result;
    if (!result) return "";
    *end++ = '"';
    for (size_t backslashes = 0;; text++) {
        if (*text == '"' || !*text) end = (char *)memset(end, '\\', backslashes) + backslashes;
        if (!*text) break;
        if (*text == '"') *end++ = for_cmd ? '"' : '\\';
        *end++ = *text;
        if (*text == '%' && for_cmd)
            for (const char *c = after_percent; *c; c++) *end++ = *c;
        backslashes = *text == '\\' ? backslashes + 1 : 0;
    }
    *end = '"';
    return result;
}

const char *gv_command_line(struct arena *arena, text_list arguments)
{
    text_list words = {0};
    EACH (const char *, argument, arguments) {
        const char *word = *argument;
        /* The program's name is read without escapes. */
        if (!*word || strpbrk(word, " \t\n\v\"*?"))
            word = argument == arguments.at && !strchr(word, '"') ? gv_format(arena, "\"%s\"", word)
                                                                  : quoted(arena, word, false);
        APPEND(arena, words, word);
    }
    return gv_join(arena, words, " ");
}

struct spawn gv_shell_spawn(struct arena *arena, const char *command)
{
    return (struct spawn){.executable = gv_system_file(arena, "cmd.exe"),
                          .command_line =
                              gv_format(arena, "cmd.exe /d /e:on /v:off /s /c \"%s\"", command)};
}

/* Scripts compare `%1` with their options, so plain words get no quotes. */
static bool is_plain(const char *word)
{
    for (const char *c = word; *c; c++) {
        bool letter = (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z');
        if (!letter && !strchr("0123456789-_+./:\\", *c)) return false;
    }
    return *word != '\0';
}

const char *gv_batch_command(struct arena *arena, const char *script, text_list arguments)
{
    text_list words = {0};
    APPEND(arena, words, quoted(arena, gv_narrow(arena, gv_module_path(arena, script)), true));
    for (size_t i = 1; i < arguments.count; i++) {
        const char *word = arguments.at[i];
        if (strpbrk(word, "\r\n")) return NULL;
        APPEND(arena, words, is_plain(word) ? word : quoted(arena, word, true));
    }
    return gv_join(arena, words, " ");
}
