/* The libraries that are known by name: the OS's, the compilers', the drivers' and common ones. */
#include "names.h"

#include <string.h>

/* Each list is patterns up to a NULL; those for Windows are in lower case. A name that a tree might
 * have ends in a star, or a scan would take it for a run-time load of whatever holds this code. */
static int is_listed(rocload_format format, const char *name, const char *const *elf,
                     const char *const *pe)
{
    /* Testing one letter first spares most of the matching. Nearly all ELF names begin "lib". */
    size_t at = format == ROCLOAD_ELF && strncmp(name, "lib", 3) == 0 ? 3 : 0;
    char letter = (char)(format == ROCLOAD_PE ? rocload_lower(name[at]) : name[at]);

    for (const char *const *pattern = format == ROCLOAD_PE ? pe : elf; *pattern; pattern++)
        if ((*pattern)[at] == letter && rocload_match(*pattern, name, format == ROCLOAD_PE))
            return 1;
    return 0;
}

/* clang-format off */

int rocload_is_system(rocload_format format, const char *name)
{
    static const char *const elf[] = {
        "ld-linux*", "ld-musl-*", "ld.so.*", "ld64.so.*", "linux-vdso*", "linux-gate*", "libc.so*",
        "libc.musl-*", "libm.so.*", "libmvec.so.*", "libdl.so.*", "libpthread.so.*", "librt.so.*",
        "libutil.so.*", "libresolv.so.*", "libanl.so.*", "libnsl.so.1", "libBrokenLocale.so.*",
        "libthread_db.so.*", "libc_malloc_debug.so.*", NULL};
    static const char *const pe[] = {
        "api-ms-*", "ext-ms-*", "activeds.dll", "advapi32.dll", "apphelp.dll", "authz.dll",
        "avicap32.dll", "avrt.dll", "bcrypt.dll", "bcryptprimitives.dll", "bluetoothapis.dll",
        "cabinet.dll", "cfgmgr32.dll", "clusapi.dll", "combase.dll", "comctl32.dll", "comdlg32.dll",
        "comsvcs.dll", "coremessaging.dll", "credui.dll", "crtdll.dll", "crypt32.dll",
        "cryptbase.dll", "cryptnet.dll", "cryptsp.dll", "cryptui.dll", "d2d1.dll", "d3d10.dll",
        "d3d10_1.dll", "d3d11.dll", "d3d12.dll", "d3d8.dll", "d3d9.dll", "d3dcompiler_47.dll",
        "dbgcore.dll", "dbgeng.dll", "dbghelp.dll", "dcomp.dll", "ddraw.dll", "devobj.dll",
        "dhcpcsvc.dll", "dinput8.dll", "dnsapi.dll", "dsound.dll", "dwmapi.dll", "dwrite.dll",
        "dxcore.dll", "dxgi.dll", "dxva2.dll", "esent.dll", "fltlib.dll", "fwpuclnt.dll",
        "gdi32.dll", "gdiplus.dll", "glu32.dll", "hid.dll", "httpapi.dll", "imagehlp.dll",
        "imm32.dll", "iphlpapi.dll", "kernel32.dll", "kernelbase.dll", "ktmw32.dll", "loadperf.dll",
        "mf.dll", "mfplat.dll", "mfreadwrite.dll", "mmdevapi.dll", "mpr.dll", "msacm32.dll",
        "msasn1.dll", "mscms.dll", "mscoree.dll", "msctf.dll", "msi.dll", "msimg32.dll",
        "msvcp_win.dll", "msvcrt.dll", "mswsock.dll", "ncrypt.dll", "netapi32.dll", "newdev.dll",
        "normaliz.dll", "ntdll.dll", "ntdsapi.dll", "odbc32.dll", "ole32.dll", "oleacc.dll",
        "oleaut32.dll", "oledlg.dll", "opengl32.dll", "pdh.dll", "powrprof.dll", "profapi.dll",
        "propsys.dll", "psapi.dll", "rasapi32.dll", "rpcrt4.dll", "rstrtmgr.dll", "sechost.dll",
        "secur32.dll", "setupapi.dll", "sfc.dll", "shcore.dll", "shell32.dll", "shlwapi.dll",
        "slc.dll", "sspicli.dll", "tdh.dll", "ucrtbase.dll", "uiautomationcore.dll", "urlmon.dll",
        "user32.dll", "userenv.dll", "usp10.dll", "uxtheme.dll", "version.dll", "virtdisk.dll",
        "webservices.dll", "wer.dll", "wevtapi.dll", "win32u.dll", "windowscodecs.dll",
        "winhttp.dll", "wininet.dll", "winmm.dll", "winscard.dll", "winspool.drv", "winsta.dll",
        "wintrust.dll", "winusb.dll", "wlanapi.dll", "wldap32.dll", "wldp.dll", "ws2_32.dll",
        "wsock32.dll", "wtsapi32.dll", "xinput1_4.dll", "xmllite.dll", NULL};

    return is_listed(format, name, elf, pe);
}

int rocload_is_always_loaded(const char *name)
{
    static const char *const elf[] = {"libc.so.6", "ld-linux*", "linux-vdso*", NULL};

    return is_listed(ROCLOAD_ELF, name, elf, NULL);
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

    return is_listed(ROCLOAD_PE, name, NULL, pe);
}

int rocload_is_inbox_dll(const char *name)
{
    static const char *const pe[] = {
        "cldapi.dll*", "computecore.dll*", "d3d11on12.dll*", "d3d12core.dll*", "d3d9on12.dll*",
        "directml.dll*", "dsrole.dll*", "evr.dll*", "icu.dll*", "icuin.dll*", "icuuc.dll*",
        "ksuser.dll*", "mfcore.dll*", "mfsensorgroup.dll*", "mi.dll*", "msvfw32.dll*",
        "netutils.dll*", "ninput.dll*", "qwave.dll*", "rtworkq.dll*", "srvcli.dll*", "tbs.dll*",
        "wbemcomn.dll*", "websocket.dll*", "windows.ai.machinelearning.dll*", "winhvplatform.dll*",
        "winsqlite3.dll*", "wkscli.dll*", "xaudio2_9.dll*", "xinput9_1_0.dll*", NULL};

    return is_listed(ROCLOAD_PE, name, NULL, pe);
}

int rocload_is_compiler_runtime(rocload_format format, const char *name)
{
    static const char *const elf[] = {
        "libstdc++.so.*", "libgcc_s.so.*", NULL};
    /* The redistributable's files. Debug builds and libomp140 come only with Visual Studio. */
    static const char *const pe[] = {
        "vcruntime140.dll*", "vcruntime140_1.dll*", "vcruntime140_threads.dll*", "msvcp140.dll*",
        "msvcp140_1.dll*", "msvcp140_2.dll*", "msvcp140_atomic_wait.dll*",
        "msvcp140_codecvt_ids.dll*", "concrt140.dll*", "vcomp140.dll*", "vccorlib140.dll*",
        "vcamp140.dll*", NULL};

    return is_listed(format, name, elf, pe);
}

int rocload_is_driver(rocload_format format, const char *name)
{
    static const char *const elf[] = {
        "libX*", "libxcb*", "libxkbcommon*", "libwayland-*", "libGL*", "libEGL*", "libOpenGL*",
        "libgbm.*", "libvulkan*", "libOpenCL.*", "libva.*", "libva-*", "libvdpau*", "libcuda.*",
        "libnvidia-*", "libdxcore.*", "libd3d12*", NULL};
    static const char *const pe[] = {
        "vulkan-1.dll", "opencl.dll", "nvcuda.dll", "nvml.dll", "atiadl*", "amdxc*", "libegl.dll",
        "libgles*", NULL};

    return is_listed(format, name, elf, pe);
}

int rocload_is_common(rocload_format format, const char *name)
{
    static const char *const elf[] = {
        "libz.so.*", "libzstd.so.*", "liblzma.so.*", "libbz2.so.*", "libnuma.so.*", "libelf.so.*",
        "libdrm.so.*", "libdrm_amdgpu.so.*", "libtinfo.so.*", "libgomp.so.*", "libatomic.so.*",
        "libxml2.so.*", "libiconv.so.*", "libicu*", "libffi.so.*", "libexpat.so.*",
        "libsqlite3.so.*", "libomp.so*", "libiomp5.so*", NULL};
    static const char *const pe[] = {
        "zlib.dll*", "zlib1.dll*", "zstd.dll*", "libzstd.dll*", "liblzma.dll*", "libbz2.dll*",
        "sqlite3.dll*", "libstdc++-6.dll*", "libgcc_s_*", "libwinpthread-1.dll*",
        "libomp.dll*", "libomp140*", "libiomp5md.dll*", NULL};

    return rocload_is_compiler_runtime(format, name) || is_listed(format, name, elf, pe);
}
