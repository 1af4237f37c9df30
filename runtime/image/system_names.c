/* The libraries that are part of the OS. */
#include "binary.h"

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
