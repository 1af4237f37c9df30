/* Functions with arguments of every class. With LIBRARY this is the library. Without, it is a
 * program that calls each through its stub, and compares the result with that of its own copy. */
#include <stdarg.h>

#if !defined LIBRARY
#define FUNCTION(type, name, ...)                                                                  \
    type name(__VA_ARGS__);                                                                        \
    static type own_##name(__VA_ARGS__)
#elif defined _WIN32
#define FUNCTION(type, name, ...) __declspec(dllexport) type name(__VA_ARGS__)
#else
#define FUNCTION(type, name, ...) type name(__VA_ARGS__)
#endif

#ifdef __AVX__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
typedef float vector __attribute__((vector_size(sizeof(float) * LANES)));
typedef long long wide;

struct pair {
    int number;
    float fraction;
};
struct floats {
    double x, y, z, w;
};
struct large {
    wide words[9];
};

FUNCTION(wide, integers, char a, short b, int c, wide d, int e, int f, wide g, int h, int i, wide j,
         short k, const char *l)
{
    return a + 3 * b + 5 * c + 7 * d + 11LL * e + 13LL * f + 17 * g + 19LL * h + 23LL * i + 29 * j +
           31LL * k + 37LL * *l;
}

FUNCTION(double, floating, float a, double b, int c, double d, float e, double f, double g,
         double h, double i, float j, long double k)
{
    return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g + 19 * h + 23 * i + 29 * j +
           (double)(31 * k);
}

FUNCTION(vector, vectors, vector a, int b, vector c, vector d)
{
    return a + (float)b * c + 5 * d;
}

FUNCTION(struct pair, small_structs, struct pair a, struct pair b)
{
    a.number += 3 * b.number;
    a.fraction += 5 * b.fraction;
    return a;
}

FUNCTION(struct floats, float_structs, struct floats a, struct floats b)
{
    const struct floats sum = {a.x + 3 * b.w, a.y + 5 * b.z, a.z + 7 * b.y, a.w + 11 * b.x};

    return sum;
}

FUNCTION(struct large, large_structs, int a, struct large b)
{
    for (int i = 0; i < 9; i++)
        b.words[i] *= a + i;
    return b;
}

FUNCTION(double, variadic, const char *types, ...)
{
    va_list arguments;
    double total = 0;

    va_start(arguments, types);
    for (; *types; types++)
        total = 3 * total + (*types == 'i' ? va_arg(arguments, int) : va_arg(arguments, double));
    va_end(arguments);
    return total;
}

#ifndef LIBRARY

#include "rocload_stubs.h"

#include <stdio.h>
#include <string.h>

static void report(const char *name, const void *got, const void *expected, size_t size)
{
    printf("%s=%s\n", name, memcmp(got, expected, size) == 0 ? "whole" : "DAMAGED");
}

/* The second call is through a pointer, as landing pads are checked only then. */
#define CHECK(name, ...)                                                                           \
    {                                                                                              \
        __typeof__(name) *volatile pointer = name;                                                 \
        const __typeof__(name(__VA_ARGS__)) got[] = {name(__VA_ARGS__), pointer(__VA_ARGS__)};     \
        const __typeof__(name(__VA_ARGS__)) expected[] = {own_##name(__VA_ARGS__),                 \
                                                          own_##name(__VA_ARGS__)};                \
                                                                                                   \
        report(#name, got, expected, sizeof got);                                                  \
    }

int main(void)
{
    const struct pair pairs[] = {{1, 2.5F}, {3, 4.25F}};
    const struct floats quads[] = {{1, 2, 3, 4}, {5.5, 6.5, 7.5, 8.5}};
    const struct large large = {{1, 2, 3, 4, 5, 6, 7, 8, 1LL << 40}};
    vector lanes = {0};

    for (int i = 0; i < LANES; i++)
        lanes[i] = (float)i + 1;
    if (rocload_bind("arguments", NULL, NULL) != ROCLOAD_OK)
        return 1;
    CHECK(integers, 1, -2, 3, 1LL << 41, 5, 6, -(1LL << 42), 8, 9, 1LL << 43, -11, "l")
    CHECK(floating, 1.5F, 2.25, 3, 4.5, 5.5F, 6.5, 7.5, 8.5, 9.5, 10.5F, 11.5L)
    CHECK(vectors, lanes, 3, lanes * 2, lanes + 7)
    CHECK(small_structs, pairs[0], pairs[1])
    CHECK(float_structs, quads[0], quads[1])
    CHECK(large_structs, 7, large)
    CHECK(variadic, "ididididididididdd", 1, 2.5, 3, 4.5, 5, 6.5, 7, 8.5, 9, 10.5, 11, 12.5, 13,
          14.5, 15, 16.5, 17.5, 18.5)
    return 0;
}

#endif
