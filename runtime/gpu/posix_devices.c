/* The device files by which ROCm reaches a GPU, and what to do on this machine if one does not
 * open.
 */
#include "machine.h"
#include "rocm_libraries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROCLOAD_PCI_DEVICES "/sys/bus/pci/devices"

void rocload_read_kernel_file(const char *path, char *text, size_t size)
{
    rocload_os_file file;
    size_t length = 0;

    if (!rocload_os_open(path, &file)) {
        length = rocload_os_read(&file, 0, text, size - 1);
        rocload_os_close(&file);
    }
    text[length] = '\0';
}

int rocload_try_device(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

/* What kind of machine this is */

static int is_in_podman(void)
{
    return access("/run/.containerenv", F_OK) == 0;
}

static int is_in_container(void)
{
    return is_in_podman() || access("/.dockerenv", F_OK) == 0;
}

static int has_wsl_kernel(void)
{
    char release[128];

    rocload_read_kernel_file("/proc/sys/kernel/osrelease", release, sizeof release);
    return rocload_match("*microsoft*", release, 1);
}

static void note_amd_device(void *is_found, const char *name, rocload_os_kind kind)
{
    char path[ROCLOAD_PATH_MAX];
    char vendor[sizeof "0x1002"];

    (void)kind;
    snprintf(path, sizeof path, ROCLOAD_PCI_DEVICES "/%s/vendor", name);
    rocload_read_kernel_file(path, vendor, sizeof vendor);
    *(int *)is_found |= strcmp(vendor, "0x1002") == 0; /* ATI's; AMD's CPUs have another */
}

static int may_have_amd_gpu(void)
{
    int is_found = 0;

    return !rocload_os_list(ROCLOAD_PCI_DEVICES, note_amd_device, &is_found) || is_found;
}

/* Advice */

/* The group goes by its number: a container has other names, and a lookup would load libraries. */
static void advise_on_group(rocload_machine *machine, const char *path)
{
    char *advice = machine->advice;
    const size_t size = sizeof machine->advice;
    struct stat device;

    if (stat(path, &device) != 0 || !(device.st_mode & S_IWGRP) || device.st_gid == 0)
        snprintf(advice, size, "add a udev rule%s that gives %s to the group render, with mode 660",
                 is_in_container() ? " on the host" : "", path);
    else if (is_in_podman())
        snprintf(advice, size, "start the container with --group-add keep-groups");
    else if (is_in_container())
        snprintf(advice, size, "start the container with --group-add %lu, the group of %s",
                 (unsigned long)device.st_gid, path);
    else
        snprintf(advice, size,
                 "add this user to the group of %s (sudo usermod -aG %lu $USER), and log in again",
                 path, (unsigned long)device.st_gid);
}

rocload_status rocload_blame_device(rocload_machine *machine, const char *path, int error)
{
    const char *devices = machine->is_wsl ? ROCLOAD_WSL_DEVICE : "/dev/kfd --device /dev/dri";
    char *advice = machine->advice;
    const size_t size = sizeof machine->advice;

    errno = error;
    snprintf(machine->problem, sizeof machine->problem,
             "ROCm will find no GPU, since it cannot open %s: %s", path, rocload_os_reason());
    if (error == EACCES)
        advise_on_group(machine, path);
    else if (error != ENOENT && error != EPERM)
        snprintf(advice, size, "see what the driver says of it in the output of dmesg");
    else if (is_in_container())
        snprintf(advice, size, "start the container with --device %s", devices);
    else if (machine->is_wsl)
        snprintf(advice, size, "use WSL 2, and install AMD's driver in Windows");
    else /* the driver is there, so a cgroup or a sandbox is in the way */
        snprintf(
            advice, size,
            "let this job or sandbox use /dev/kfd and /dev/dri; of a scheduler, ask for a GPU");
    return ROCLOAD_NO_GPU;
}

static rocload_status blame_driver(rocload_machine *machine)
{
    int may_have_gpu = may_have_amd_gpu();

    snprintf(machine->problem, sizeof machine->problem, "ROCm will find no GPU, since %s",
             may_have_gpu ? "the amdgpu driver is not loaded" : "none of AMD's is on the PCI bus");
    if (may_have_gpu)
        snprintf(machine->advice, sizeof machine->advice, "load the amdgpu driver%s",
                 is_in_container() ? " on the host, and start the container with --device /dev/kfd "
                                     "--device /dev/dri"
                                   : " (sudo modprobe amdgpu)");
    return ROCLOAD_NO_GPU;
}

rocload_status rocload_reach_driver(rocload_machine *machine, int has_topology)
{
    int error;

    machine->is_wsl = !has_topology && (access(ROCLOAD_WSL_DEVICE, F_OK) == 0 || has_wsl_kernel());
    machine->device = machine->is_wsl ? ROCLOAD_WSL_DEVICE : "/dev/kfd";
    error = rocload_try_device(machine->device);
    if (error) {
        snprintf(machine->device_reason, sizeof machine->device_reason, "%s", rocload_os_reason());
        return error == ENOENT && !has_topology && !machine->is_wsl
                   ? blame_driver(machine)
                   : rocload_blame_device(machine, machine->device, error);
    }
    if (!machine->is_wsl)
        return ROCLOAD_OK;
    snprintf(machine->problem, sizeof machine->problem,
             "cannot tell which GPUs there are under WSL; name the target, such as gfx1100");
    return ROCLOAD_CANNOT_TELL;
}
