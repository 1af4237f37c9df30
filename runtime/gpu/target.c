/* Targets: their IDs, their place in a file's name, and which GPUs they have in common. */
#include "target.h"

#include <stdlib.h>
#include <string.h>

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

/* Sets of targets. A set stands for all the GPUs that one of its members is for. */

/* As their IDs sort, but with no need to spell them. */
static int compare_targets(const rocload_target *a, const rocload_target *b)
{
    int order = strcmp(a->processor, b->processor);
    int a_rank = a->sramecc ? a->sramecc : a->xnack ? 'x' : 0;
    int b_rank = b->sramecc ? b->sramecc : b->xnack ? 'x' : 0;

    return order ? order : a_rank != b_rank ? a_rank - b_rank : a->xnack - b->xnack;
}

void rocload_add_target(rocload_targets *targets, const rocload_target *target)
{
    size_t at = 0;

    while (at < targets->count && compare_targets(&targets->items[at], target) < 0)
        at++;
    if (at < targets->count && compare_targets(&targets->items[at], target) == 0)
        return;
    if (targets->count == ROCLOAD_MOST_TARGETS) {
        targets->has_overflowed = 1;
        return;
    }
    memmove(targets->items + at + 1, targets->items + at, (targets->count++ - at) * sizeof *target);
    targets->items[at] = *target;
}

void rocload_add_targets(rocload_targets *targets, const rocload_targets *more)
{
    targets->has_overflowed |= more->has_overflowed;
    for (size_t i = 0; i < more->count; i++)
        rocload_add_target(targets, &more->items[i]);
}

void rocload_intersect_targets(rocload_targets *targets, const rocload_targets *other)
{
    rocload_targets before;

    targets->has_overflowed |= other->has_overflowed;
    if (targets->count == other->count &&
        memcmp(targets->items, other->items, other->count * sizeof other->items[0]) == 0)
        return;
    before = *targets;
    targets->count = 0;
    for (size_t i = 0; i < before.count; i++) {
        for (size_t j = 0; j < other->count; j++) {
            rocload_target common;

            if (rocload_common_target(&before.items[i], &other->items[j], &common))
                rocload_add_target(targets, &common);
        }
    }
}

static int has_code_for(const rocload_targets *targets, const rocload_target *gpu)
{
    rocload_target common;

    for (size_t i = 0; i < targets->count; i++)
        if (rocload_common_target(&targets->items[i], gpu, &common) &&
            strcmp(common.processor, gpu->processor) == 0)
            return 1;
    return 0;
}

rocload_fit rocload_fit_of(const rocload_targets *targets, const rocload_target *gpu)
{
    static const char states[] = "+-";
    unsigned fitting = 0;

    for (unsigned i = 0; i < 4; i++) { /* each state that the GPU may be in */
        rocload_target state = *gpu;

        if (!state.sramecc)
            state.sramecc = states[i / 2];
        if (!state.xnack)
            state.xnack = states[i % 2];
        fitting += (unsigned)has_code_for(targets, &state);
    }
    return fitting == 4                         ? ROCLOAD_FITS
           : fitting || targets->has_overflowed ? ROCLOAD_MAY_FIT
                                                : ROCLOAD_DOES_NOT_FIT;
}
