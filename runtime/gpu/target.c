/* One target: its ID, its place in a file's name, and what it has in common with another. */
#include "target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROCLOAD_HEX_DIGITS "0123456789abcdef"
#define ROCLOAD_LOWER_ALPHANUMERICS ROCLOAD_HEX_DIGITS "ghijklmnopqrstuvwxyz"

/* Reads "xnack+" or the like, unless the feature is set already. Returns its length, or 0. */
static size_t read_feature(const char *text, const char *name, char *feature)
{
    size_t length = strlen(name);

    if (*feature || strncmp(text, name, length) != 0 ||
        (text[length] != '+' && text[length] != '-'))
        return 0;
    *feature = text[length];
    return length + 1;
}

/* Each comes after one of `separators`. Returns what follows them. */
static const char *read_features(const char *text, const char *separators, rocload_target *target)
{
    while (*text && strchr(separators, *text)) {
        size_t length = read_feature(text + 1, "sramecc", &target->sramecc) +
                        read_feature(text + 1, "xnack", &target->xnack);

        if (length == 0)
            break;
        text += 1 + length;
    }
    return text;
}

static int starts_as_processor(const char *text)
{
    return strncmp(text, "gfx", 3) == 0 && text[3] >= '0' && text[3] <= '9';
}

int rocload_parse_target(const char *text, rocload_target *target)
{
    size_t length = strspn(text, ROCLOAD_LOWER_ALPHANUMERICS "-");

    memset(target, 0, sizeof *target);
    if (length >= sizeof target->processor)
        return 0;
    memcpy(target->processor, text, length);
    if (strcmp(target->processor, ROCLOAD_SPIRV) != 0 && !starts_as_processor(text))
        return 0;
    return !*read_features(text + length, ":", target);
}

/* The digits of "gfx90a" and "gfx1100", or 0 if `name` does not start with such a processor. */
static size_t processor_digits(const char *name)
{
    size_t digits = starts_as_processor(name) ? strspn(name + 3, ROCLOAD_HEX_DIGITS) : 0;

    return digits == 3 || digits == 4 ? digits : 0;
}

int rocload_parse_gpu(const char *text, rocload_target *gpu)
{
    char lower[ROCLOAD_TARGET_MAX] = "";
    size_t digits;

    for (size_t i = 0; text[i] && i < sizeof lower - 1; i++)
        lower[i] = rocload_lower(text[i]);
    if (!rocload_parse_target(lower, gpu))
        return 0;
    digits = processor_digits(gpu->processor); /* a family such as gfx110X is no GPU */
    return digits && (!gpu->processor[3 + digits] || rocload_processor_named(gpu->processor));
}

unsigned rocload_generation(const char *processor)
{
    unsigned generation = 0;

    for (size_t i = 0; i + 2 < processor_digits(processor); i++)
        generation = 10 * generation + (unsigned)(processor[3 + i] - '0');
    return generation;
}

const char *rocload_target_id(const rocload_target *target, char *text)
{
    const char sramecc[] = {target->sramecc, '\0'};
    const char xnack[] = {target->xnack, '\0'};

    snprintf(text, ROCLOAD_TARGET_MAX, "%s%s%s%s%s", target->processor, *sramecc ? ":sramecc" : "",
             sramecc, *xnack ? ":xnack" : "", xnack);
    return text;
}

static int is_alphanumeric(char c)
{
    return c && strchr(ROCLOAD_LOWER_ALPHANUMERICS, rocload_lower(c));
}

/* MIOpen puts more than 64 compute units right after the processor, in hex. */
static int may_follow_processor(const char *rest)
{
    size_t digits = strspn(rest, ROCLOAD_HEX_DIGITS);

    return !is_alphanumeric(rest[digits]) && (digits == 0 || strtoul(rest, NULL, 16) > 64);
}

/* The length of the processor's name that `text` starts with, or 0. */
static size_t processor_length(const char *text)
{
    const rocload_processor *known;
    size_t digits = processor_digits(text);
    size_t longest = 0;

    /* The usual case, among the thousands of names in a Tensile folder */
    if (digits && !is_alphanumeric(text[3 + digits]) && text[3 + digits] != '-')
        return 3 + digits;
    for (size_t i = 0; (known = rocload_processor_at(i)) != NULL; i++) {
        size_t length = strlen(known->name);

        if (length > longest && strncmp(text, known->name, length) == 0 &&
            may_follow_processor(text + length))
            longest = length;
    }
    return !longest && digits && !is_alphanumeric(text[3 + digits]) ? 3 + digits : longest;
}

int rocload_target_in_name(const char *name, rocload_target *target)
{
    for (const char *at = name; (at = strstr(at, "gfx")) != NULL; at++) {
        size_t length = at == name || !is_alphanumeric(at[-1]) ? processor_length(at) : 0;

        if (length == 0)
            continue;
        memset(target, 0, sizeof *target);
        memcpy(target->processor, at, length);
        read_features(at + length, ":-", target);
        return 1;
    }
    return 0;
}

int rocload_name_is_for(const char *name, const rocload_target *gpu)
{
    rocload_target named;
    rocload_target common;

    return !rocload_target_in_name(name, &named) || rocload_common_target(&named, gpu, &common);
}

/* Whether code for `wide` runs wherever that for `narrow` does, features aside. */
static int covers_processor(const char *wide, const char *narrow)
{
    const rocload_processor *known;

    if (strcmp(wide, narrow) == 0 || strcmp(wide, ROCLOAD_SPIRV) == 0)
        return 1;
    known = strchr(wide, '-') ? rocload_processor_named(narrow) : NULL;
    return known && known->generic && strcmp(known->generic, wide) == 0;
}

int rocload_common_target(const rocload_target *a, const rocload_target *b, rocload_target *common)
{
    if ((a->sramecc && b->sramecc && a->sramecc != b->sramecc) ||
        (a->xnack && b->xnack && a->xnack != b->xnack))
        return 0;
    if (covers_processor(a->processor, b->processor))
        *common = *b;
    else if (covers_processor(b->processor, a->processor))
        *common = *a;
    else
        return 0;
    common->sramecc = (char)(a->sramecc | b->sramecc);
    common->xnack = (char)(a->xnack | b->xnack);
    return 1;
}
