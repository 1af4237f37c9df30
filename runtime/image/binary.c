/* What the two formats have in common for a simulation of the loader. */
#include "binary.h"

#include <string.h>

rocload_fault rocload_binary_open(rocload_binary *binary)
{
    int is_elf = binary->image.format == ROCLOAD_ELF;
    rocload_fault fault = is_elf ? rocload_elf_open(binary) : rocload_pe_open(binary);

    if (!fault && is_elf)
        rocload_elf_find_tables(binary);
    return binary->image.failed ? ROCLOAD_FAULT_BAD_TABLES : fault;
}

int rocload_elf_imports(rocload_binary *binary, const char *name)
{
    rocload_import import;

    import.kind = ROCLOAD_NEEDED;
    for (import.cursor = 0; rocload_elf_next_import(binary, &import);)
        if (strcmp(import.name, name) == 0)
            return 1;
    return 0;
}

void rocload_image_mapping(rocload_image *image, unsigned index, rocload_mapping *mapping)
{
    enum { ELF_PF_X = 1, ELF_PF_W = 2, SCN_MEM_EXECUTE_BIT = 29, SCN_MEM_WRITE_BIT = 31 };
    unsigned word = image->word;
    uint64_t at;
    uint64_t flags;

    rocload_image_segment(image, index, &mapping->segment);
    if (image->format == ROCLOAD_PE) {
        at = image->segments + (uint64_t)index * 40;
        flags = rocload_image_number(image, at + 36, 4);
        mapping->memory_size = rocload_image_number(image, at + 8, 4);
        if (mapping->memory_size == 0) /* some linkers leave out VirtualSize */
            mapping->memory_size = mapping->segment.size;
        mapping->alignment = 0;
        mapping->executable = (flags >> SCN_MEM_EXECUTE_BIT & 1) != 0;
        mapping->writable = (flags >> SCN_MEM_WRITE_BIT & 1) != 0;
        return;
    }
    at = image->segments + (uint64_t)index * (word == 8 ? 56 : 32);
    flags = rocload_image_number(image, at + (word == 8 ? 4 : 24), 4);
    mapping->memory_size = rocload_image_number(image, at + (word == 8 ? 40 : 20), word);
    mapping->alignment = rocload_image_number(image, at + (word == 8 ? 48 : 28), word);
    mapping->executable = (flags & ELF_PF_X) != 0;
    mapping->writable = (flags & ELF_PF_W) != 0;
}

int rocload_image_find_mapping(rocload_image *image, uint64_t address, rocload_mapping *mapping)
{
    for (unsigned i = 0;; i++) {
        if (mapping->segment.type == ROCLOAD_PT_LOAD && address >= mapping->segment.address &&
            address - mapping->segment.address < mapping->memory_size)
            return 1;
        if (i == image->segment_count || image->failed)
            return 0;
        rocload_image_mapping(image, i, mapping);
    }
}

int rocload_binary_compare(rocload_binary *binary, const char *text, uint64_t offset)
{
    const unsigned char *bytes = NULL;
    size_t left = 0;

    for (;; text++, offset++, bytes++, left--) {
        if (left == 0 && (bytes = rocload_image_bytes(&binary->image, offset, &left)) == NULL)
            return 1;
        if ((unsigned char)*text != *bytes || !*text)
            return (unsigned char)*text - *bytes;
    }
}

int rocload_binary_next_import(rocload_binary *binary, rocload_import *import)
{
    return binary->image.format == ROCLOAD_ELF ? rocload_elf_next_import(binary, import)
                                               : rocload_pe_next_import(binary, import);
}

int rocload_binary_next_export(rocload_binary *binary, rocload_symbol *symbol)
{
    return binary->image.format == ROCLOAD_ELF ? rocload_elf_next_export(binary, symbol)
                                               : rocload_pe_next_export(binary, symbol);
}

int rocload_binary_is_code(rocload_binary *binary, uint64_t address)
{
    rocload_mapping mapping = {{0, 0, 0, 0}, 0, 0, 0, 0};

    return rocload_image_find_mapping(&binary->image, address, &mapping) && mapping.executable;
}

/* The libraries that are part of the OS. */

/* clang-format off */

int rocload_is_system(rocload_format format, const char *name)
{
    /* Besides the known DLLs */
    static const char *const pe[] = {
        "activeds.dll", "apphelp.dll", "authz.dll", "avicap32.dll", "avrt.dll", "bcrypt.dll",
        "bluetoothapis.dll", "cabinet.dll", "clusapi.dll", "comsvcs.dll", "coremessaging.dll",
        "credui.dll", "crtdll.dll", "cryptbase.dll", "cryptnet.dll", "cryptsp.dll", "cryptui.dll",
        "d2d1.dll", "d3d10.dll", "d3d10_1.dll", "d3d11.dll", "d3d12.dll", "d3d8.dll", "d3d9.dll",
        "d3dcompiler_47.dll", "dbgcore.dll", "dbgeng.dll", "dbghelp.dll", "dcomp.dll", "ddraw.dll",
        "devobj.dll", "dhcpcsvc.dll", "dinput8.dll", "dnsapi.dll", "dsound.dll", "dwmapi.dll",
        "dwrite.dll", "dxcore.dll", "dxgi.dll", "dxva2.dll", "esent.dll", "fltlib.dll",
        "fwpuclnt.dll", "glu32.dll", "hid.dll", "httpapi.dll", "iphlpapi.dll", "ktmw32.dll",
        "loadperf.dll", "mf.dll", "mfplat.dll", "mfreadwrite.dll", "mmdevapi.dll", "mpr.dll",
        "msacm32.dll", "msasn1.dll", "mscms.dll", "mscoree.dll", "msi.dll", "msimg32.dll",
        "mswsock.dll", "ncrypt.dll", "netapi32.dll", "newdev.dll", "ntdsapi.dll", "odbc32.dll",
        "oleacc.dll", "oledlg.dll", "opengl32.dll", "pdh.dll", "powrprof.dll", "profapi.dll",
        "propsys.dll", "rasapi32.dll", "rstrtmgr.dll", "secur32.dll", "sfc.dll", "slc.dll",
        "sspicli.dll", "tdh.dll", "uiautomationcore.dll", "urlmon.dll", "userenv.dll", "usp10.dll",
        "uxtheme.dll", "version.dll", "virtdisk.dll", "webservices.dll", "wer.dll", "wevtapi.dll",
        "windowscodecs.dll", "winhttp.dll", "wininet.dll", "winmm.dll", "winscard.dll",
        "winspool.drv", "winsta.dll", "winusb.dll", "wlanapi.dll", "wldp.dll", "wsock32.dll",
        "wtsapi32.dll", "xinput1_4.dll", "xmllite.dll", NULL};

    return format == ROCLOAD_PE
               ? rocload_is_known_dll(name) || rocload_is_listed(format, name, NULL, pe)
               : rocload_is_libc(name);
}

int rocload_is_always_loaded(const char *name)
{
    static const char *const elf[] = {"libc.so.6", "ld-linux*", "linux-vdso*", NULL};

    return rocload_is_listed(ROCLOAD_ELF, name, elf, NULL);
}

int rocload_is_known_dll(const char *name)
{
    /* The KnownDLLs key of Windows 10, and what those import. */
    static const char *const pe[] = {
        "api-ms-*", "ext-ms-*", "advapi32.dll", "bcryptprimitives.dll", "cfgmgr32.dll",
        "combase.dll", "comctl32.dll", "comdlg32.dll", "crypt32.dll", "gdi32.dll", "gdiplus.dll",
        "imagehlp.dll", "imm32.dll", "kernel32.dll", "kernelbase.dll", "msctf.dll", "msvcp_win.dll",
        "msvcrt.dll", "normaliz.dll", "ntdll.dll", "ole32.dll", "oleaut32.dll", "psapi.dll",
        "rpcrt4.dll", "sechost.dll", "setupapi.dll", "shcore.dll", "shell32.dll", "shlwapi.dll",
        "ucrtbase.dll", "user32.dll", "win32u.dll", "wintrust.dll", "wldap32.dll", "ws2_32.dll",
        NULL};

    return rocload_is_listed(ROCLOAD_PE, name, NULL, pe);
}

/* clang-format on */
