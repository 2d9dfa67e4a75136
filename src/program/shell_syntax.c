#include "program/shell_syntax.h"

#include <string.h>

enum { DEEPEST = 64 };

static bool is_among(char c, const char *characters)
{
    return c && strchr(characters, c);
}

/* ---- Words ---- */

/* Gives what follows one character, or the quotation or substitution that it opens; NULL if that
 * never ends. */
static const char *skip_part(const char *at, bool quoted, int depth)
{
    if (*at == '\\' && at[1]) return at + 2;
    if (*at == '\'' && !quoted) return (at = strchr(at + 1, '\'')) ? at + 1 : NULL;
    bool opens = *at == '$' && is_among(at[1], "({");
    at += opens;
    if (!opens && !is_among(*at, quoted ? "`" : "\"`(")) return at + 1;
    const char *closer = *at == '(' ? ")" : *at == '{' ? "}" : at;
    for (at++; at && *at != *closer;)
        at = *at && depth < DEEPEST ? skip_part(at, *closer == '"', depth + 1) : NULL;
    return at ? at + 1 : NULL;
}

static const char *end_of_word(const char *word)
{
    const char *at = word;
    while (at && *at &&
           (!is_among(*at, " \t\n;&|<>()") || (*at == '(' && at > word && at[-1] == '=')))
        at = skip_part(at, false, 0);
    return at;
}

/* ---- Commands ---- */

enum block { BRANCH, SUBSHELL, BODY, AFTER_AND, AFTER_OR };

struct parser {
    struct arena *arena;
    const char *at; /* NULL once the text is not understood */
    shell_command_list commands;
    text_list words;
    text_list document_ends; /* of the here-documents that start on the next line */
    enum block blocks[DEEPEST];
    size_t depth, shared;
    bool is_piped, awaits_command;
};

static void open_block(struct parser *parser, enum block block)
{
    if (parser->depth == DEEPEST)
        parser->at = NULL;
    else
        parser->blocks[parser->depth++] = block;
}

static bool close_block(struct parser *parser, enum block block)
{
    if (!parser->depth || parser->blocks[parser->depth - 1] != block) return false;
    if (--parser->depth < parser->shared) parser->shared = parser->depth;
    return true;
}

static void end_command(struct parser *parser, bool is_apart)
{
    if (!parser->words.count) return;
    struct shell_command command = {parser->words, parser->depth, parser->shared,
                                    is_apart || parser->is_piped, false};
    for (size_t i = 0; i < parser->depth; i++) command.runs_later |= parser->blocks[i] == BODY;
    APPEND(parser->arena, parser->commands, command);
    parser->words = (text_list){0};
    parser->shared = parser->depth;
    parser->is_piped = false;
}

static void end_list(struct parser *parser, bool is_apart)
{
    end_command(parser, is_apart);
    if (!close_block(parser, AFTER_AND)) close_block(parser, AFTER_OR);
}

static void next_branch(struct parser *parser)
{
    if (close_block(parser, BRANCH)) open_block(parser, BRANCH);
}

/* Gives whether that is all there is to the word. */
static bool take_keyword(struct parser *parser, const char *word)
{
    static const struct {
        const char *opener, *closer;
        enum block block;
    } pairs[] = {
        {"then", "fi", BRANCH}, {"case", "esac", BRANCH}, {"do", "done", BODY}, {"{", "}", BODY}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        if (gv_same(word, pairs[i].closer)) return close_block(parser, pairs[i].block);
        if (!gv_same(word, pairs[i].opener)) continue;
        open_block(parser, pairs[i].block);
        return !gv_same(word, "case");
    }
    if (gv_same(word, "elif")) return close_block(parser, BRANCH);
    if (gv_same(word, "else")) next_branch(parser);
    return gv_same(word, "else") || gv_same(word, "if") || gv_same(word, "while") ||
           gv_same(word, "until") || gv_same(word, "!");
}

static const char *take_word(struct parser *parser)
{
    const char *word = parser->at + strspn(parser->at, " \t");
    parser->at = end_of_word(word);
    return parser->at ? gv_copy_bytes(parser->arena, word, (size_t)(parser->at - word)) : "";
}

static void read_word(struct parser *parser)
{
    const char *word = take_word(parser);
    if (!parser->at) return;
    parser->awaits_command = false;
    if (is_among(*parser->at, "<>") && !word[strspn(word, DIGITS)]) return;
    if (parser->words.count == 2 && gv_same(parser->words.at[0], "function"))
        parser->words.count = 0;
    if (parser->words.count || !take_keyword(parser, word))
        APPEND(parser->arena, parser->words, word);
}

static void read_redirection(struct parser *parser)
{
    bool is_document = gv_starts(parser->at, "<<") && parser->at[2] != '<';
    parser->at += strspn(parser->at, is_document ? "<-" : "<>&|");
    const char *word = take_word(parser);
    if (!is_document) return;
    const char *end = gv_join(parser->arena, gv_split_any(parser->arena, word, "'\"\\"), "");
    APPEND(parser->arena, parser->document_ends, end);
}

static void read_line_break(struct parser *parser)
{
    if (!parser->awaits_command) end_list(parser, false);
    EACH (const char *, end, parser->document_ends) {
        for (bool ended = false; !ended && *parser->at;) {
            const char *line = parser->at + strspn(parser->at, "\t");
            size_t size = strcspn(line, "\n");
            ended = !strncmp(line, *end, size) && !(*end)[size];
            parser->at = line + size + (line[size] != '\0');
        }
    }
    parser->document_ends.count = 0;
}

static bool take(struct parser *parser, const char *symbol)
{
    if (!gv_starts(parser->at, symbol)) return false;
    parser->at += strlen(symbol);
    return true;
}

static void read_condition(struct parser *parser, enum block block)
{
    end_command(parser, false);
    parser->awaits_command = true;
    if (block == AFTER_AND && parser->depth && parser->blocks[parser->depth - 1] == block) return;
    end_list(parser, false);
    open_block(parser, block);
}

static void read_closing_parenthesis(struct parser *parser)
{
    /* It may end a pattern of `case`. */
    if (parser->depth && parser->blocks[parser->depth - 1] == BRANCH) parser->words.count = 0;
    end_list(parser, false);
    close_block(parser, SUBSHELL);
}

static void read_token(struct parser *parser)
{
    if (take(parser, " ") || take(parser, "\t") || take(parser, "\\\n")) return;
    if (*parser->at == '#') {
        parser->at += strcspn(parser->at, "\n");
    } else if (take(parser, "\n")) {
        read_line_break(parser);
    } else if (take(parser, "&&")) {
        read_condition(parser, AFTER_AND);
    } else if (take(parser, "||")) {
        read_condition(parser, AFTER_OR);
    } else if (is_among(*parser->at, "<>") || gv_starts(parser->at, "&>")) {
        read_redirection(parser);
    } else if (take(parser, "|")) {
        end_command(parser, true);
        parser->is_piped = parser->awaits_command = true;
    } else if (take(parser, ";;")) {
        end_list(parser, false);
        next_branch(parser);
    } else if (is_among(*parser->at, ";&")) {
        end_list(parser, *parser->at++ == '&');
    } else if (take(parser, "()")) {
        parser->words.count = 0; /* a function's name */
    } else if (take(parser, "(")) {
        end_command(parser, false);
        open_block(parser, SUBSHELL);
    } else if (take(parser, ")")) {
        read_closing_parenthesis(parser);
    } else {
        read_word(parser);
    }
}

bool gv_parse_shell(struct arena *arena, const char *text, shell_command_list *commands)
{
    struct parser parser = {.arena = arena, .at = text};
    while (parser.at && *parser.at) read_token(&parser);
    end_list(&parser, false);
    bool understood = parser.at && !parser.depth;
    *commands = understood ? parser.commands : (shell_command_list){0};
    return understood;
}

/* ---- Values ---- */

struct expansion {
    struct expander *expander;
    const char *own;
    LIST(char) bytes;
};

static bool expand(struct expansion *expansion, const char *at, const char *end, bool quoted);

/* $NAME, ${NAME}, and ${NAME:-WORD} or ${NAME:+WORD} with or without the colon. Gives what follows,
 * or NULL. */
static const char *expand_variable(struct expansion *expansion, const char *dollar, bool quoted)
{
    struct expander *expander = expansion->expander;
    bool braced = dollar[1] == '{';
    const char *start = dollar + 1 + braced, *sign = start + gv_name_length(start), *value = NULL;
    const char *next = braced ? skip_part(dollar, quoted, 0) : sign;
    const char *name = gv_copy_bytes(expander->arena, start, (size_t)(sign - start));
    if (!next || !gv_is_variable_name(name) || !expander->look_up(expander->user, name, &value))
        return NULL;
    if (braced && *sign != '}') {
        bool is_set = *sign == ':' ? !gv_empty(value) : value != NULL;
        sign += *sign == ':';
        if (!is_among(*sign, "+-")) return NULL;
        if (is_set == (*sign == '+'))
            return expand(expansion, sign + 1, next - 1, quoted) ? next : NULL;
    } else if (!value && !gv_same(name, expansion->own)) {
        return NULL; /* the shell may have one of its own, such as UID */
    }
    for (; value && *value; value++, expander->room--)
        if (!expander->room || !APPEND(expander->arena, expansion->bytes, *value)) return NULL;
    return next;
}

static bool expand(struct expansion *expansion, const char *at, const char *end, bool quoted)
{
    for (bool literal = false; at && at < end;) {
        bool escapes =
            *at == '\\' && !literal && (quoted ? is_among(at[1], "$`\"\\\n") : at[1] != '\0');
        if (*at == '\'' && !quoted) {
            literal = !literal;
            at++;
        } else if (*at == '"' && !literal) {
            quoted = !quoted;
            at++;
        } else if (*at == '$' && !literal) {
            at = expand_variable(expansion, at, quoted);
        } else if (!literal && is_among(*at, quoted ? "`" : "`~(")) {
            return false;
        } else {
            at += escapes;
            if (!escapes || *at != '\n') APPEND(expansion->expander->arena, expansion->bytes, *at);
            at++;
        }
    }
    return at != NULL;
}

const char *gv_expand_word(struct expander *expander, const char *word, const char *own)
{
    struct expansion expansion = {.expander = expander, .own = own};
    bool known = expand(&expansion, word, word + strlen(word), false);
    return known && APPEND(expander->arena, expansion.bytes, '\0') ? expansion.bytes.at : NULL;
}

const char *gv_quote_word(struct arena *arena, const char *text)
{
    size_t name = gv_name_length(text), bare = text[name] == '=' ? name + 1 : 0;
    return gv_format(arena, "%.*s'%s'", (int)bare, text,
                     gv_replace(arena, text + bare, '\'', "'\\''"));
}
