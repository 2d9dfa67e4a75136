#include "cli/quoting.h"

#include "base/spelling.h"
#include "base/utf8.h"

#include <string.h>

struct shell {
    const char *name;
    struct spelt_edit (*spell)(struct arena *arena, const char *name, const char *value);
};

static bool is_control(char c)
{
    return (unsigned char)c < ' ' || c == 0x7f;
}

static bool has_control(const char *text)
{
    for (; *text; text++)
        if (is_control(*text)) return true;
    return false;
}

/* `escape` gives what stands for a byte, or NULL to keep it. */
static const char *escaped(struct arena *arena, const char *text,
                           const char *(*escape)(struct arena *arena, char c))
{
    text_list parts = {0};
    for (; *text; text++)
        APPEND(arena, parts, gv_text_or(escape(arena, *text), gv_copy_bytes(arena, text, 1)));
    return gv_join(arena, parts, "");
}

static struct spelt_edit spelt(const char *line)
{
    return (struct spelt_edit){line, NULL};
}

/* ---- sh and fish: each line ends with `;`, since an unquoted substitution joins lines ---- */

static const char *escape_for_sh(struct arena *arena, char c)
{
    if (c == '\'') return "'\\''";
    /* A substitution would drop a line break, which does a terminal no harm. */
    if (c == '\n' || !is_control(c)) return NULL;
    return gv_format(arena, "'\"$(printf '\\%03o')\"'", (unsigned)c);
}

static struct spelt_edit spell_sh(struct arena *arena, const char *name, const char *value)
{
    if (!value) return spelt(gv_format(arena, "unset %s;\n", name));
    return spelt(gv_format(arena, "export %s='%s';\n", name, escaped(arena, value, escape_for_sh)));
}

static const char *word_for_sh(struct arena *arena, const char *word)
{
    const char *rest = word;
    while (*rest && (gv_name_length(rest) || strchr("-./:,+@", *rest))) rest++;
    return *word && !*rest ? word : gv_format(arena, "'%s'", escaped(arena, word, escape_for_sh));
}

const char *gv_spell_command(struct arena *arena, text_list edits, text_list words)
{
    text_list parts = {0};
    EACH (const char *, edit, edits)
        if (!strchr(*edit, '='))
            APPEND(
                arena, parts,
                gv_format(arena, "%s-u %s", parts.count ? "" : "env ", word_for_sh(arena, *edit)));
    EACH (const char *, edit, edits) {
        size_t size = gv_name_length(*edit);
        if ((*edit)[size] == '=')
            APPEND(arena, parts,
                   gv_format(arena, "%.*s=%s", (int)size, *edit,
                             word_for_sh(arena, *edit + size + 1)));
    }
    EACH (const char *, word, words) APPEND(arena, parts, word_for_sh(arena, *word));
    return gv_join(arena, parts, " ");
}

static const char *escape_for_fish(struct arena *arena, char c)
{
    if (c == '\'' || c == '\\') return gv_format(arena, "\\%c", c);
    return is_control(c) ? gv_format(arena, "'\\x%02x'", (unsigned)c) : NULL;
}

static struct spelt_edit spell_fish(struct arena *arena, const char *name, const char *value)
{
    if (!value) return spelt(gv_format(arena, "set -e %s; or true;\n", name));
    return spelt(
        gv_format(arena, "set -gx %s '%s';\n", name, escaped(arena, value, escape_for_fish)));
}

/* ---- PowerShell ---- */

/* Only ASCII is written: PowerShell reads a program's output in the console's code page, and takes
 * curly quotation marks for straight ones. */
static struct spelt_edit spell_powershell(struct arena *arena, const char *name, const char *value)
{
    if (!value) return spelt(gv_format(arena, "Remove-Item Env:%s -ErrorAction Ignore\n", name));
    text_list parts = {0};
    for (size_t length = 0; *value; value += length) {
        length = gv_utf8_length(value);
        if (!length) return (struct spelt_edit){NULL, "is not UTF-8, which PowerShell needs"};
        if (length > 1 || is_control(*value))
            APPEND(arena, parts,
                   gv_format(arena, "' + [char]::ConvertFromUtf32(0x%x) + '",
                             (unsigned)gv_utf8_code(value, length)));
        else
            APPEND(arena, parts, *value == '\'' ? "''" : gv_copy_bytes(arena, value, 1));
    }
    return spelt(gv_format(arena, "$env:%s = '%s'\n", name, gv_join(arena, parts, "")));
}

/* ---- cmd: lines of a batch file ---- */

static struct spelt_edit spell_cmd(struct arena *arena, const char *name, const char *value)
{
    if (value && !*value) return (struct spelt_edit){NULL, "is empty, which cmd takes for unset"};
    if (value && has_control(value))
        return (struct spelt_edit){NULL, "holds a control character, which cmd cannot take"};
    text_list parts = {0};
    const char *warning = NULL;
    bool quoted = true;
    for (const char *c = value; c && *c; c++) {
        if (*c == '"') quoted = !quoted;
        if (*c == '%') APPEND(arena, parts, "%");
        if (!quoted && strchr("^&|<>()", *c)) APPEND(arena, parts, "^");
        if ((unsigned char)*c > 0x7f) warning = "is not ASCII: run chcp 65001 before these lines";
        APPEND(arena, parts, gv_copy_bytes(arena, c, 1));
    }
    return (struct spelt_edit){
        gv_format(arena, "@set \"%s=%s\"\r\n", name, gv_join(arena, parts, "")), warning};
}

/* ---- Env files, as systemd, Docker and sh read them ---- */

static const char *escape_for_file(struct arena *arena, char c)
{
    return strchr("\"\\$`", c) ? gv_format(arena, "\\%c", c) : NULL;
}

static bool needs_no_quotes(const char *text)
{
    while (*(text += gv_name_length(text)) && strchr(",.:/+-=@%*", *text)) text++;
    return !*text;
}

static struct spelt_edit spell_file(struct arena *arena, const char *name, const char *value)
{
    if (!value) return (struct spelt_edit){NULL, "must be unset, which an env file cannot say"};
    if (has_control(value))
        return (struct spelt_edit){NULL, "holds a control character, which an env file cannot"};
    if (needs_no_quotes(value)) return spelt(gv_format(arena, "%s=%s\n", name, value));
    return (struct spelt_edit){
        gv_format(arena, "%s=\"%s\"\n", name, escaped(arena, value, escape_for_file)),
        "needs quotation marks, which systemd and sh understand but docker run --env-file does "
        "not"};
}

static const struct shell shells[] = {{"sh", spell_sh},
                                      {"bash", spell_sh},
                                      {"dash", spell_sh},
                                      {"ksh", spell_sh},
                                      {"zsh", spell_sh},
                                      {"fish", spell_fish},
                                      {"powershell", spell_powershell},
                                      {"pwsh", spell_powershell},
                                      {"cmd", spell_cmd},
                                      {"file", spell_file}};

const struct shell *gv_find_shell(struct arena *arena, const char *name, const char **problem)
{
    text_list names = {0};
    for (size_t i = 0; i < COUNT(shells); i++) {
        /* So that --shell "$SHELL" works. */
        const char *file = gv_base_name(name);
        if (gv_same_any_case(file, shells[i].name) ||
            gv_same_any_case(file, gv_format(arena, "%s.exe", shells[i].name)))
            return &shells[i];
        APPEND(arena, names, shells[i].name);
    }
    *problem = gv_not_one_of(arena, name, "a shell that gpuvet writes for", names);
    return NULL;
}

struct spelt_edit gv_spell_edit(struct arena *arena, const struct shell *shell, const char *name,
                                const char *value)
{
    /* Names come from layers' manifests and from records too. */
    if (!gv_is_variable_name(name))
        return (struct spelt_edit){NULL, "is no name that a shell takes"};
    return shell->spell(arena, name, value);
}
