#include "syntax.h"

#include "model.h"

#include <stdlib.h>
#include <string.h>

struct lexer {
    struct syntax *syntax;
    const char *file;
    char *at;
    const char *end;
    unsigned line;
    const char *line_start; /* moved on by each byte that is not the first of a character */
};

static struct location here(const struct lexer *lexer)
{
    return (struct location){lexer->file, lexer->line,
                             (unsigned)(lexer->at - lexer->line_start) + 1};
}

static bool expected(const struct lexer *lexer, const char *what)
{
    uint32_t code;
    size_t length = rocload_decode(lexer->at, &code);
    const char *hint = "";

    if (lexer->at == lexer->end) {
        error_at(here(lexer), "expected %s, but the file ends here", what);
        return false;
    }
    if (length == 0 || code == 0) {
        error_at(here(lexer), "expected %s, but found the byte 0x%02x; save the file as UTF-8 text",
                 what, (unsigned)(unsigned char)*lexer->at);
        return false;
    }
    if (code == '\'' || (code >= 0x2018 && code <= 0x201e))
        hint = "; text goes in plain double quotes";
    else if (code == '#')
        hint = "; a comment starts with //";
    else if (code < 0x80 && strcspn(lexer->at, " \t\r\n,:[]{}\"") > 1)
        length = strcspn(lexer->at, " \t\r\n,:[]{}\"");
    error_at(here(lexer), "expected %s, but found '%.*s'%s", what, length < 40 ? (int)length : 40,
             lexer->at, hint);
    return false;
}

/* Steps over one byte outside a string, and blanks it. */
static void blank(struct lexer *lexer)
{
    char c = *lexer->at;

    *lexer->at++ = ' ';
    if (c == '\n' || (c == '\r' && *lexer->at != '\n')) {
        lexer->line++;
        lexer->line_start = lexer->at;
    } else if (((unsigned char)c & 0xc0) == 0x80) {
        lexer->line_start++;
    }
}

static bool skip_comment(struct lexer *lexer)
{
    const char *end = lexer->at + strcspn(lexer->at, "\r\n");

    if (lexer->at[1] == '*') {
        end = strstr(lexer->at + 2, "*/");
        if (!end) {
            error_at(here(lexer), "this comment is never closed");
            return false;
        }
        end += 2;
    }
    lexer->syntax->has_comments = true;
    while (lexer->at < end)
        blank(lexer);
    return true;
}

/* Spaces that come with text pasted from a web page, and DOS's end-of-file mark. */
static size_t odd_space_length(const char *at)
{
    uint32_t code;
    size_t length = rocload_decode(at, &code);

    return code == 0xa0 || code == 0x200b || code == 0xfeff || code == 0x1a ? length : 0;
}

static bool skip_space(struct lexer *lexer)
{
    for (;;) {
        char c = *lexer->at;

        if (c == ' ') {
            lexer->at++;
        } else if (c == '\n' || c == '\r' || c == '\t') {
            blank(lexer);
        } else if (c == '/' && (lexer->at[1] == '/' || lexer->at[1] == '*')) {
            if (!skip_comment(lexer))
                return false;
        } else if ((c > ' ' && c <= '~') || odd_space_length(lexer->at) == 0) {
            return true;
        } else {
            for (size_t left = odd_space_length(lexer->at); left > 0; left--)
                blank(lexer);
        }
    }
}

/* The value of the \uXXXX at `at`, or -1. */
static long hex_escape(const char *at)
{
    char digits[5] = "";

    if (at[0] != '\\' || at[1] != 'u' || strspn(at + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    memcpy(digits, at + 2, 4);
    return strtol(digits, NULL, 16);
}

/* A bad escape is reported and becomes a plain "/", so that the rest can still be checked. */
static void lex_escape(struct lexer *lexer)
{
    long code = hex_escape(lexer->at);
    bool high = code >= 0xd800 && code <= 0xdbff;
    long low = high ? hex_escape(lexer->at + 6) : -1;

    if (lexer->at[1] && strchr("\"\\/bfnrt", lexer->at[1])) {
        lexer->at += 2;
    } else if (low >= 0xdc00 && low <= 0xdfff) {
        lexer->at += 12;
    } else if (code > 0 && (code < 0xd800 || code > 0xdfff)) {
        lexer->at += 6;
    } else {
        size_t length = 1 + strcspn(lexer->at + 1, "\\\"\r\n");

        if (code >= 0)
            error_at(here(lexer), "the escape %.6s is %s", lexer->at,
                     code ? "half of a surrogate pair" : "a NUL character, which text cannot hold");
        else
            error_at(here(lexer), "'%.*s' is not a JSON escape; in a path, write \\\\ or / for \\",
                     length < 20 ? (int)length : 20, lexer->at);
        *lexer->at++ = '/';
    }
}

/* Steps over the characters of a string that are one byte, and stand for themselves. */
static char *skip_plain(char *at)
{
    while ((*at >= ' ' && (unsigned char)*at < 0x80 && *at != '"' && *at != '\\') || *at == '\t')
        at++;
    return at;
}

static bool lex_string(struct lexer *lexer)
{
    struct location start = here(lexer);

    for (lexer->at = skip_plain(lexer->at + 1); *lexer->at != '"';
         lexer->at = skip_plain(lexer->at)) {
        unsigned char c = (unsigned char)*lexer->at;
        uint32_t code;
        size_t length;

        if (c == '\\') {
            lex_escape(lexer);
        } else if (c == '\n' || c == '\r' || lexer->at == lexer->end) {
            error_at(start, "this string is not closed on its line");
            return false;
        } else if (c >= 0x80 && (length = rocload_decode(lexer->at, &code)) != 0) {
            lexer->at += length;
            lexer->line_start += length - 1;
        } else {
            error_at(here(lexer), "the byte 0x%02x is %s", c,
                     c < ' ' ? "a control character" : "not UTF-8; save the file as UTF-8");
            *lexer->at++ = '?';
        }
    }
    lexer->at++;
    return true;
}

static bool lex_digits(struct lexer *lexer)
{
    size_t count = strspn(lexer->at, "0123456789");

    lexer->at += count;
    return count > 0 || expected(lexer, "a digit");
}

static bool lex_number(struct lexer *lexer)
{
    lexer->at += *lexer->at == '-';
    if (!lex_digits(lexer))
        return false;
    if (*lexer->at == '.') {
        lexer->at++;
        if (!lex_digits(lexer))
            return false;
    }
    if (*lexer->at != 'e' && *lexer->at != 'E')
        return true;
    lexer->at += lexer->at[1] == '+' || lexer->at[1] == '-' ? 2 : 1;
    return lex_digits(lexer);
}

static bool lex_word(struct lexer *lexer)
{
    static const char *const words[] = {"true", "false", "null"};

    for (size_t i = 0; i < ROCLOAD_COUNT(words); i++) {
        if (strncmp(lexer->at, words[i], strlen(words[i])) == 0) {
            lexer->at += strlen(words[i]);
            return true;
        }
    }
    return expected(lexer, "a value (text in double quotes, a number, true, false, null, [ or {)");
}

static bool mark_token(struct lexer *lexer)
{
    struct location location = here(lexer);

    if (lexer->syntax->positions.count == MAX_TOKENS) {
        error_at(location, "too many keys and values: the limit is %d", MAX_TOKENS);
        return false;
    }
    PUSH(lexer->syntax->positions, ((struct position){location.line, location.column}));
    return true;
}

static bool lex_key(struct lexer *lexer)
{
    if (*lexer->at != '"')
        return expected(lexer, "a key in double quotes, or '}'");
    if (!mark_token(lexer) || !lex_string(lexer) || !skip_space(lexer))
        return false;
    if (*lexer->at != ':')
        return expected(lexer, "':' after the key");
    lexer->at++;
    return skip_space(lexer);
}

static bool lex_value(struct lexer *lexer, unsigned depth);

static bool lex_container(struct lexer *lexer, unsigned depth)
{
    char close = *lexer->at == '{' ? '}' : ']';
    char *comma = NULL;

    if (depth == MAX_DEPTH) {
        error_at(here(lexer), "nesting too deep: the limit is %d levels", MAX_DEPTH);
        return false;
    }
    lexer->at++;
    for (size_t count = 0; skip_space(lexer); count++) {
        if (*lexer->at == close) {
            if (comma)
                *comma = ' ';
            lexer->at++;
            return true;
        }
        if (count > 0 && !comma)
            return expected(lexer, close == '}' ? "',' or '}'" : "',' or ']'");
        if (count == MAX_ENTRIES) {
            error_at(here(lexer), "too many entries: the limit is %d", MAX_ENTRIES);
            return false;
        }
        if ((close == '}' && !lex_key(lexer)) || !lex_value(lexer, depth + 1) || !skip_space(lexer))
            return false;
        comma = *lexer->at == ',' ? lexer->at++ : NULL;
    }
    return false;
}

static bool lex_value(struct lexer *lexer, unsigned depth)
{
    char c = *lexer->at;

    if (!mark_token(lexer))
        return false;
    if (c == '{' || c == '[')
        return lex_container(lexer, depth);
    if (c == '"')
        return lex_string(lexer);
    return c == '-' || (c >= '0' && c <= '9') ? lex_number(lexer) : lex_word(lexer);
}

bool check_syntax(const char *file, struct buffer text, struct syntax *syntax)
{
    struct lexer lexer = {syntax, file, text.text, text.text + text.length, 1, text.text};

    if (!skip_space(&lexer))
        return false;
    if (lexer.at == lexer.end) {
        error_at((struct location){file, 1, 1},
                 "the file is empty; the smallest manifest is {\"libraries\": []}");
        return false;
    }
    if (!lex_value(&lexer, 0) || !skip_space(&lexer))
        return false;
    return lexer.at == lexer.end || expected(&lexer, "nothing after the end of the manifest");
}
