/* What Microsoft's headers and start-up code have and Wine's lack. clang-cl includes it first. */
#define _UCRT
#define WINE_UNICODE_NATIVE /* WCHAR is wchar_t in C++ too */
#define IsReparseTagNameSurrogate(tag) ((tag)&0x20000000)
#define atexit _crt_atexit
/* Wine defines this function, which clang has built in. */
#define _InterlockedCompareExchange128 wine_compare_exchange_128

/* An object that uses floating point refers to this, and never reads it. */
#pragma comment(linker, "/alternatename:_fltused=__ImageBase")
