#include "json.h"

#include "manifest.h"

#include <stdlib.h>
#include <string.h>

/* From the bytes that an editor saved to UTF-8 */

struct encoding {
    size_t width;
    bool big_endian;
};

static uint32_t unit_at(struct buffer bytes, size_t at, struct encoding encoding)
{
    uint32_t unit = 0;

    for (size_t i = 0; i < encoding.width; i++)
        unit = unit << 8 |
               (unsigned char)bytes.text[at + (encoding.big_endian ? i : encoding.width - 1 - i)];
    return unit;
}

/* A manifest starts with a byte-order mark or an ASCII character, and either gives it away. */
static struct encoding detect(struct buffer bytes)
{
    static const struct encoding wide[] = {{4, false}, {4, true}, {2, false}, {2, true}};

    for (size_t i = 0; i < ROCLOAD_COUNT(wide); i++) {
        uint32_t first = bytes.length >= wide[i].width ? unit_at(bytes, 0, wide[i]) : 0;

        if (first == 0xfeff || (first > 0 && first < 0x80))
            return wide[i];
    }
    return (struct encoding){1, false};
}

static void add_character(struct buffer *text, uint32_t code)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];

    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
        buffer_add(text, "\xff");
        return;
    }
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[length] | code);
    buffer_append(text, bytes, length);
}

static struct buffer convert(struct buffer bytes, struct encoding encoding)
{
    struct buffer text = {0};

    buffer_add(&text, "");
    for (size_t at = 0; at + encoding.width <= bytes.length; at += encoding.width) {
        uint32_t code = unit_at(bytes, at, encoding);

        if (encoding.width == 2 && code >> 10 == 0xd800 >> 10 && at + 4 <= bytes.length &&
            unit_at(bytes, at + 2, encoding) >> 10 == 0xdc00 >> 10) {
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(bytes, at, encoding) & 0x3ff));
        }
        add_character(&text, code);
    }
    return text;
}

struct buffer decode_text(struct buffer bytes)
{
    struct encoding encoding = detect(bytes);
    struct buffer text = encoding.width == 1 ? bytes : convert(bytes, encoding);
    size_t start = 0;

    /* A tool that does not know of the mark may add another. */
    while (text.length - start >= 3 && memcmp(text.text + start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    if (start > 0) {
        text.length -= start;
        memmove(text.text, text.text + start, text.length + 1);
    }
    return text;
}

/* The pass that runs before cJSON, which keeps no positions and lets much through: it accepts
 * trailing garbage and bad UTF-8, and cuts a string short at \u0000 or a bad \u. */

enum { MAX_DEPTH = 32, MAX_TOKENS = 4000000 };

struct lexer {
    struct json *json;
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
    lexer->json->has_comments = true;
    while (lexer->at < end)
        blank(lexer);
    return true;
}

/* JSON's own, those that come with text pasted from a web page, and DOS's end-of-file mark. */
static bool is_space(uint32_t code)
{
    return code == ' ' || code == '\n' || code == '\r' || code == '\t' || code == 0xa0 ||
           code == 0x200b || code == 0xfeff || code == 0x1a;
}

static bool skip_space(struct lexer *lexer)
{
    for (;;) {
        uint32_t code;
        size_t length = rocload_decode(lexer->at, &code);

        if (length > 0 && is_space(code)) {
            while (length-- > 0)
                blank(lexer);
        } else if (lexer->at[0] != '/' || (lexer->at[1] != '/' && lexer->at[1] != '*')) {
            return true;
        } else if (!skip_comment(lexer)) {
            return false;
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

static bool lex_string(struct lexer *lexer)
{
    struct location start = here(lexer);

    for (lexer->at++; *lexer->at != '"';) {
        unsigned char c = (unsigned char)*lexer->at;
        uint32_t code;
        size_t length;

        if (c == '\\') {
            lex_escape(lexer);
        } else if (c == '\n' || c == '\r' || lexer->at == lexer->end) {
            error_at(start, "this string is not closed on its line");
            return false;
        } else if ((c >= ' ' || c == '\t') && (length = rocload_decode(lexer->at, &code)) != 0) {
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
    if (lexer->json->locations.count == MAX_TOKENS) {
        error_at(here(lexer), "too many keys and values: the limit is %d", MAX_TOKENS);
        return false;
    }
    PUSH(lexer->json->locations, here(lexer));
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

/* Checks `text` and turns it into strict JSON in place, blanking comments and trailing commas.
 * Reports every fault; returns false after one that leaves no structure to go on with. */
static bool check_syntax(struct json *json, const char *file, struct buffer text)
{
    struct lexer lexer = {json, file, text.text, text.text + text.length, 1, text.text};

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

/* The tree */

struct location json_location(const struct json *json, const cJSON *value)
{
    return json->locations.items[value->valueint];
}

struct location json_key_location(const struct json *json, const cJSON *member)
{
    return json->locations.items[member->valueint - 1];
}

static void check_duplicate_keys(const struct json *json, cJSON *object)
{
    struct map keys = {0};

    for (cJSON *member = object->child; member; member = member->next) {
        void **first = map_at(&keys, member->string);

        if (*first)
            error_at(json_key_location(json, member),
                     "duplicate key \"%.100s\"; it is first on line %u", member->string,
                     json_key_location(json, *first).line);
        else
            *first = member;
    }
}

/* Walks in the order of the text, which is the order of the locations. */
static int number_tokens(const struct json *json, cJSON *value, int next)
{
    value->valueint = next++;
    for (cJSON *child = value->child; child; child = child->next)
        next = number_tokens(json, child, child->string ? next + 1 : next);
    if (value->child && value->child->string)
        check_duplicate_keys(json, value);
    return next;
}

static void keep(void *memory)
{
    (void)memory;
}

cJSON *json_parse(struct json *json, const char *file, struct buffer text)
{
    cJSON_Hooks hooks = {arena_allocate, keep};
    int first = (int)json->locations.count;
    cJSON *root;

    if (!check_syntax(json, file, text))
        return NULL;
    cJSON_InitHooks(&hooks);
    root = cJSON_ParseWithLengthOpts(text.text, text.length + 1, NULL, true);
    if (!root) { /* some versions of cJSON refuse a number of 64 characters */
        error_at((struct location){file, 1, 1}, "cannot parse the JSON at '%.20s'",
                 cJSON_GetErrorPtr());
        return NULL;
    }
    number_tokens(json, root, first);
    return root;
}

const char *json_describe(const cJSON *value)
{
    enum { SHOWN = 60 };
    const char *text;

    if (cJSON_IsArray(value) || cJSON_IsObject(value))
        return cJSON_IsArray(value) ? "an array" : "an object";
    if (cJSON_IsNumber(value))
        return format_string("%.15g", value->valuedouble);
    if (cJSON_IsString(value) && strlen(value->valuestring) > SHOWN)
        return format_string("\"%.*s...\"", SHOWN, value->valuestring);
    text = cJSON_PrintUnformatted(value);
    return text ? text : "a value";
}

bool json_is_missing(const cJSON *value)
{
    return !value || cJSON_IsNull(value);
}

const char *json_wrong(const struct json *json, const cJSON *value, const char *what,
                       const char *rule)
{
    error_at(json_location(json, value), "%s is %s, but %s",
             what ? what : format_string("\"%s\"", value->string), json_describe(value), rule);
    return NULL;
}

const char *json_text(const struct json *json, const cJSON *value, const char *what, size_t limit)
{
    const char *text;
    size_t length;

    if (json_is_missing(value))
        return NULL;
    if (!cJSON_IsString(value))
        return json_wrong(json, value, what, "must be text in double quotes");
    length = strlen(value->valuestring);
    text = trim_name(value->valuestring, &length);
    if (length > limit)
        return json_wrong(
            json, value, what,
            format_string("is too long: the limit is %lu bytes", (unsigned long)limit));
    text = text[length] ? arena_copy(text, length) : text;
    return is_printable(text)
               ? text
               : json_wrong(json, value, what,
                            "must not hold a control character; in a path, write \\\\ or / for \\");
}

const cJSON *find_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}
