/* ROCLOAD_THUNK(index, name) defines the function `name` as one jump through the slot of
 * rocload_stubs[index]. It leaves the stack and every register that can hold an argument alone, so
 * it needs no prototype. */
#ifndef ROCLOAD_THUNKS_H
#define ROCLOAD_THUNKS_H

#include "stub_table.h"

/* clang-format off */

/* Link-time optimisation cannot see that the assembly refers to the table. */
#ifdef __GNUC__
#define ROCLOAD_USED __attribute__((used))
#else
#define ROCLOAD_USED
#endif

#define ROCLOAD_SLOT(index) "rocload_stubs+32*" #index
typedef char rocload_stub_has_that_size[sizeof(void *) != 8 || sizeof(rocload_stub) == 32 ? 1 : -1];

/* x86 is given in bytes, which suit an assembler of any age, in AT&T's syntax or in Intel's. */
#define ROCLOAD_X86_JUMP(index) \
    ".byte 0xf3, 0x0f, 0x1e, 0xfa\n"           /* endbr64 */ \
    ".byte 0xff, 0x25\n"                       /* jmp *slot(%rip) */ \
    ".long " ROCLOAD_SLOT(index) "-.-4\n"

#define ROCLOAD_AARCH64_JUMP(index) \
    "hint 34\n"                                /* bti c */ \
    "adrp x16, " ROCLOAD_SLOT(index) "\n" \
    "ldr x17, [x16, :lo12:" ROCLOAD_SLOT(index) "]\n" \
    "br x17\n"

#define ROCLOAD_ELF_THUNK(name, jump) __asm__( \
    ".pushsection .text\n" \
    ".globl " name "\n" \
    ".hidden " name "\n" \
    ".type " name ", %function\n" \
    ".p2align 4\n" \
    name ":\n" \
    ".cfi_startproc\n" \
    jump \
    ".cfi_endproc\n" \
    ".size " name ", .-" name "\n" \
    ".popsection\n");

#if defined __ELF__ && defined __LP64__ && defined __x86_64__

#define ROCLOAD_THUNK(index, name) ROCLOAD_ELF_THUNK(#name, ROCLOAD_X86_JUMP(index))

#elif defined __ELF__ && defined __LP64__ && defined __aarch64__

#define ROCLOAD_THUNK(index, name) ROCLOAD_ELF_THUNK(#name, ROCLOAD_AARCH64_JUMP(index))

/* macOS has no ROCm, so these are never bound. They let a program that has them link there. */
#elif defined __APPLE__ && defined __LP64__ && \
    (defined __x86_64__ || (defined __aarch64__ && !defined __arm64e__))

#ifdef __x86_64__
#define ROCLOAD_MACHO_JUMP(index) \
    ".byte 0xff, 0x25\n"                       /* jmp *slot(%rip) */ \
    ".long _" ROCLOAD_SLOT(index) "-.-4\n"
#else
#define ROCLOAD_MACHO_JUMP(index) \
    "adrp x16, (_" ROCLOAD_SLOT(index) ")@PAGE\n" \
    "ldr x17, [x16, (_" ROCLOAD_SLOT(index) ")@PAGEOFF]\n" \
    "br x17\n"
#endif

#define ROCLOAD_THUNK(index, name) __asm__( \
    ".pushsection __TEXT,__text\n" \
    ".private_extern _" #name "\n" \
    ".p2align 4\n" \
    "_" #name ":\n" \
    ROCLOAD_MACHO_JUMP(index) \
    ".popsection\n");

/* On Windows, a header that says dllimport calls through __imp_NAME. That symbol also keeps MinGW's
 * linkers from exporting the stub from a DLL. */
#elif defined __MINGW32__ && defined __x86_64__

/* COFF has no .pushsection, so these must follow a function, where the compiler expects .text. */
#define ROCLOAD_THUNK(index, name) __asm__( \
    ".section .rdata, \"dr\"\n" \
    ".globl __imp_" #name "\n" \
    ".p2align 3\n" \
    "__imp_" #name ": .quad " #name "\n" \
    ".text\n" \
    ".globl " #name "\n" \
    ".def " #name "; .scl 2; .type 32; .endef\n" \
    ".p2align 4\n" \
    #name ":\n" \
    ROCLOAD_X86_JUMP(index));

#elif defined _MSC_VER && defined _M_X64 && !defined _M_ARM64EC

/* MSVC has no inline assembly for x64, so a thunk is a constant in an executable section. */
#pragma section(".thunks", read, execute)
#pragma comment(linker, "/SECTION:.thunks,ER")

typedef struct rocload_thunk {
    unsigned char code[16];
    const void *slot;
} rocload_thunk;

#ifdef __cplusplus
#define ROCLOAD_C_LINKAGE extern "C"
#else
#define ROCLOAD_C_LINKAGE
#endif

#define ROCLOAD_THUNK(index, name) \
    ROCLOAD_C_LINKAGE __declspec(allocate(".thunks")) const rocload_thunk name = { \
        {0x48, 0x8b, 0x05, 9, 0, 0, 0,         /* mov rax, [rip + 9], which is `slot` */ \
         0xff, 0x20},                          /* jmp [rax] */ \
        &rocload_stubs[index].slot}; \
    ROCLOAD_C_LINKAGE const void *const __imp_##name = &name;

#else

#error "link stubs are only for x86-64 and AArch64 ELF and macOS, and for x86-64 Windows"
#define ROCLOAD_THUNK(index, name)

#endif

/* clang-format on */

#endif
