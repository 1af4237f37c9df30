/* The numbers of the ELF specification that several readers need. */
#ifndef ROCLOAD_ELF_FORMAT_H
#define ROCLOAD_ELF_FORMAT_H

/* Dynamic tags, as indexes into rocload_elf's `tags`. */
enum {
    ELF_DT_NEEDED = 1,
    ELF_DT_PLTRELSZ = 2,
    ELF_DT_HASH = 4,
    ELF_DT_STRTAB = 5,
    ELF_DT_SYMTAB = 6,
    ELF_DT_RELA = 7,
    ELF_DT_RELASZ = 8,
    ELF_DT_RELAENT = 9,
    ELF_DT_INIT = 12,
    ELF_DT_SONAME = 14,
    ELF_DT_RPATH = 15,
    ELF_DT_REL = 17,
    ELF_DT_RELSZ = 18,
    ELF_DT_PLTREL = 20,
    ELF_DT_TEXTREL = 22,
    ELF_DT_JMPREL = 23,
    ELF_DT_BIND_NOW = 24,
    ELF_DT_INIT_ARRAY = 25,
    ELF_DT_INIT_ARRAYSZ = 27,
    ELF_DT_RUNPATH = 29,
    ELF_DT_FLAGS = 30,
    ELF_DT_RELR = 36,
    ELF_DT_RELRENT = 37,
    ELF_DT_STANDARD = 40,
    /* The GNU tags, folded in after the standard ones by their last hex digit. */
    ELF_DT_VERSYM = ELF_DT_STANDARD + 0x0,
    ELF_DT_GNU_HASH = ELF_DT_STANDARD + 0x5,
    ELF_DT_RELACOUNT = ELF_DT_STANDARD + 0x9,
    ELF_DT_RELCOUNT = ELF_DT_STANDARD + 0xa,
    ELF_DT_FLAGS_1 = ELF_DT_STANDARD + 0xb,
    ELF_DT_VERDEF = ELF_DT_STANDARD + 0xc,
    ELF_DT_VERNEED = ELF_DT_STANDARD + 0xe,
    ELF_DT_SLOTS = ELF_DT_STANDARD + 0x10
};

enum { ELF_EM_386 = 3, ELF_EM_ARM = 40, ELF_EM_X86_64 = 62, ELF_EM_AARCH64 = 183 };
enum { ELF_EM_AMDGPU = 224 };

/* Fields of Elf_Verneed and Elf_Verdef */
enum { ELF_VN_FILE = 4, ELF_VN_AUX = 8, ELF_VN_NEXT = 12 };
enum { ELF_VD_NDX = 4, ELF_VD_HASH = 8, ELF_VD_AUX = 12, ELF_VD_NEXT = 16 };

#endif
