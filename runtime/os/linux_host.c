/* What the explainer asks of this process, of this machine and of its glibc. */
#include "host.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

int rocload_host_is_noexec(const char *path)
{
    struct statvfs status;

    return statvfs(path, &status) == 0 && (status.f_flag & ST_NOEXEC);
}

int rocload_host_runs_securely(const char *path)
{
    struct statvfs mount;
    struct stat status;

    if (stat(path, &status) != 0 || statvfs(path, &mount) != 0 || (mount.f_flag & ST_NOSUID))
        return 0;
    return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
           ((status.st_mode & S_ISGID) && status.st_gid != getgid());
}

int rocload_host_met_link_loop(void)
{
    return errno == ELOOP;
}

size_t rocload_host_loader_variable(const char *name, char *value, size_t size)
{
    FILE *start = getauxval(AT_SECURE) ? NULL : fopen("/proc/self/environ", "re");
    size_t length = 0;
    char *entry = NULL;
    size_t capacity = 0;
    int is_intact = 0; /* setproctitle() writes over it */

    value[0] = '\0';
    while (start && getdelim(&entry, &capacity, '\0', start) > 0) {
        const char *equals = strchr(entry, '=');

        is_intact |= equals != NULL;
        if (equals && (size_t)(equals - entry) == strlen(name) &&
            strncmp(entry, name, strlen(name)) == 0)
            length = (size_t)snprintf(value, size, "%s", equals + 1);
    }
    free(entry);
    if (start)
        fclose(start);
    return is_intact ? length : rocload_os_variable(name, value, size);
}

int rocload_host_has_symbol(const char *name)
{
    void *program = dlopen(NULL, RTLD_LAZY);

    return program && dlsym(program, name);
}

int rocload_host_glibc_has(const char *name)
{
    /* Its handle reaches libc too. */
    void *math = ROCLOAD_HOST_MUSL ? NULL : dlopen("libm.so.6", RTLD_LAZY);

    return math ? dlsym(math, name) != NULL : -1;
}

int rocload_host_is_empty_variable(const char *name)
{
    const char *value = getenv(name);

    return value && !*value;
}

/* What glibc makes of this machine: its rules are in sysdeps/x86/cpu-features.c and dl-hwcaps.c. */

static int search_loader(struct dl_phdr_info *module, size_t size, void *context)
{
    const char *text = *(const char **)context;

    (void)size;
    if (!rocload_match("ld*.so*", rocload_path_name(module->dlpi_name), 0))
        return 0;
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) &&
            memmem((const void *)(module->dlpi_addr + segment->p_vaddr), segment->p_filesz, text,
                   strlen(text)))
            return 1;
    }
    return 0;
}

/* A rule shows in the loader's own strings: the name of its tunable, or its message. */
static int loader_mentions(const char *text)
{
    return dl_iterate_phdr(search_loader, (void *)&text);
}

#ifdef __x86_64__
#include <cpuid.h>

/* Whether the kernel saves the registers that a level's instructions use. */
static int has_registers(unsigned level)
{
    unsigned needed = level == 4 ? 0xe6 : 0x6;
    unsigned low;
    unsigned high;

    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & needed) == needed;
}

static int is_masked(const char *masked, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = strchr(masked, '-'); at; at = strchr(at + 1, '-'))
        if (strncmp(at + 1, name, length) == 0 && strcspn(at + 1, ",") == length)
            return 1;
    return 0;
}

static unsigned find_isa_level(const char *masked)
{
    enum { EBX = 1, ECX = 2 };
    /* clang-format off */
    static const struct {
        unsigned level;
        char name[12]; /* as the tunable has it, or "" if that cannot mask it */
        unsigned leaf, word, bit;
    } features[] = {
        {2, "", 1, ECX, 0},       {2, "SSSE3", 1, ECX, 9},   {2, "", 1, ECX, 13},
        {2, "SSE4_1", 1, ECX, 19}, {2, "SSE4_2", 1, ECX, 20}, {2, "POPCNT", 1, ECX, 23},
        {2, "", 0x80000001, ECX, 0},
        {3, "OSXSAVE", 1, ECX, 27}, {3, "FMA", 1, ECX, 12}, {3, "MOVBE", 1, ECX, 22},
        {3, "AVX", 1, ECX, 28},     {3, "", 1, ECX, 29},    {3, "BMI1", 7, EBX, 3},
        {3, "AVX2", 7, EBX, 5},     {3, "BMI2", 7, EBX, 8}, {3, "LZCNT", 0x80000001, ECX, 5},
        {4, "AVX512F", 7, EBX, 16},  {4, "AVX512DQ", 7, EBX, 17}, {4, "AVX512CD", 7, EBX, 28},
        {4, "AVX512BW", 7, EBX, 30}, {4, "AVX512VL", 7, EBX, 31}};
    /* clang-format on */
    unsigned words[4] = {0, 0, 0, 0};
    unsigned level = 4;

    for (size_t i = 0; i < ROCLOAD_COUNT(features) && level == 4; i++) {
        /* In a virtual machine each CPUID is slow. A leaf that is too high gives zeros here. */
        if (i == 0 || features[i].leaf != features[i - 1].leaf) {
            memset(words, 0, sizeof words);
            if ((unsigned)__get_cpuid_max(features[i].leaf & 0x80000000, NULL) >= features[i].leaf)
                __cpuid_count(features[i].leaf, 0, words[0], words[1], words[2], words[3]);
        }
        if (!(words[features[i].word] >> features[i].bit & 1) ||
            (features[i].name[0] && is_masked(masked, features[i].name)))
            level = features[i].level - 1;
    }
    while (level > 2 && !has_registers(level))
        level--;
    return level;
}

/* Intel's processors of level 3, unless one of the features that define the name is masked. */
static int is_haswell(unsigned isa_level, const char *masked)
{
    static const char *const features[] = {"AVX2",  "FMA",   "BMI1",  "BMI2",
                                           "LZCNT", "MOVBE", "POPCNT"};
    unsigned vendor = 0;

    for (size_t i = 0; i < ROCLOAD_COUNT(features); i++)
        if (is_masked(masked, features[i]))
            return 0;
    __get_cpuid_max(0, &vendor);
    return isa_level >= 3 && vendor == 0x756e6547; /* "Genu" */
}

/* Returns the next free one of the legacy names, from `name` on. */
static const char **read_processor(rocload_glibc *glibc, const char *masked, const char **name)
{
    enum { HAS_AVX512_1 = 4 }; /* glibc's own bit, which it gives in AT_HWCAP's place */
    static const char *const levels[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2"};
    unsigned usable = find_isa_level(masked);
    int has_hwcaps = loader_mentions("x86-64-v3:x86-64-v2");

    glibc->isa_level = *masked ? find_isa_level("") : usable;
    for (unsigned i = 0; has_hwcaps && i + 1 < usable; i++)
        glibc->hwcaps[i] = levels[4 - usable + i];
    if (glibc->version >= 226 && is_haswell(glibc->isa_level, masked))
        glibc->platform = "haswell";
    if (glibc->platform)
        *name++ = glibc->platform;
    if (glibc->version >= 226 && (getauxval(AT_HWCAP) & HAS_AVX512_1))
        *name++ = "avx512_1";
    if (glibc->version >= 226)
        *name++ = "x86_64";
    return name;
}

#else

static const char **read_processor(rocload_glibc *glibc, const char *masked, const char **name)
{
    (void)masked;
    if (glibc->platform)
        *name++ = glibc->platform;
#ifdef __aarch64__
    if (glibc->version >= 228 && (getauxval(AT_HWCAP) & 0x100)) /* HWCAP_ATOMICS */
        *name++ = "atomics";
#endif
    return name;
}

#endif

/* The first `count` numbers of "6.1.0", as digits of this base. */
static uint32_t parse_version(const char *text, int count, uint32_t base)
{
    uint32_t version = 0;

    while (count-- > 0) {
        char *end;
        unsigned long number = strtoul(text, &end, 10);

        version = version * base + (number < base ? (uint32_t)number : base - 1);
        text = *end == '.' ? end + 1 : "";
    }
    return version;
}

void rocload_host_glibc(rocload_glibc *glibc, const char *masked)
{
    char version[64] = "";
    struct utsname system;

    memset(glibc, 0, sizeof *glibc);
    confstr(_CS_GNU_LIBC_VERSION, version, sizeof version);
    if (!rocload_match("glibc *", version, 0))
        return;
    glibc->version = parse_version(version + strlen("glibc "), 2, 100);
    glibc->kernel = uname(&system) == 0 ? parse_version(system.release, 3, 256) : UINT32_MAX;
    glibc->page_size = getauxval(AT_PAGESZ);
    glibc->has_tls_tunables = loader_mentions("glibc.rtld.optional_static_tls");
    glibc->checks_isa_level = loader_mentions("CPU ISA level is lower");
    glibc->has_stack_tunable = loader_mentions("glibc.rtld.execstack");
    glibc->asserts_version_table = loader_mentions("version->filename == NULL");
    glibc->platform = (const char *)getauxval(AT_PLATFORM);
    glibc->legacy_names[0] = "tls";
    *read_processor(glibc, masked, glibc->legacy_names + 1) = NULL;
    if (glibc->version >= 237)
        glibc->legacy_names[0] = NULL;
}
