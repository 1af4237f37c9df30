/* The GPUs in the amdgpu driver's kfd topology, the devices by which ROCm reaches them, and the
 * variables that change what it makes of them. As to ROCm, an empty one is not an unset one. */
#include "machine.h"
#include "rocm_libraries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef ROCLOAD_KFD_NODES /* a copy of the folder, for tests */
#define ROCLOAD_HAS_DEVICES 0
#else
#define ROCLOAD_HAS_DEVICES 1
#define ROCLOAD_KFD_NODES "/sys/class/kfd/kfd/topology/nodes"
#endif
#define ROCLOAD_PCI_DEVICES "/sys/bus/pci/devices"

/* Reads the start of a file of /sys or /proc. One that cannot be read is empty. */
static void read_kernel_file(const char *path, char *text, size_t size)
{
    rocload_os_file file;
    size_t length = 0;

    if (!rocload_os_open(path, &file)) {
        length = rocload_os_read(&file, 0, text, size - 1);
        rocload_os_close(&file);
    }
    text[length] = '\0';
}

/* Opens a device as ROCr would, and closes it. Returns 0, or else errno. */
static int try_device(const char *path)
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

    read_kernel_file("/proc/sys/kernel/osrelease", release, sizeof release);
    return rocload_match("*microsoft*", release, 1);
}

static void note_amd_device(void *is_found, const char *name, rocload_os_kind kind)
{
    char path[ROCLOAD_PATH_MAX];
    char vendor[sizeof "0x1002"];

    (void)kind;
    snprintf(path, sizeof path, ROCLOAD_PCI_DEVICES "/%s/vendor", name);
    read_kernel_file(path, vendor, sizeof vendor);
    *(int *)is_found |= strcmp(vendor, "0x1002") == 0; /* ATI's; AMD's CPUs have another */
}

static int may_have_amd_gpu(void)
{
    int is_found = 0;

    return !rocload_os_list(ROCLOAD_PCI_DEVICES, note_amd_device, &is_found) || is_found;
}

/* What to do on this machine if a device does not open */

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

/* Words the problem of a device that has given `error`, with its advice. Returns NO_GPU. */
static rocload_status blame_device(rocload_machine *machine, const char *path, int error)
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

/* Sets the machine's `device`. Returns OK if the GPUs are those of the kfd topology. */
static rocload_status reach_driver(rocload_machine *machine, int has_topology)
{
    int error;

    machine->is_wsl = !has_topology && (access(ROCLOAD_WSL_DEVICE, F_OK) == 0 || has_wsl_kernel());
    machine->device = machine->is_wsl ? ROCLOAD_WSL_DEVICE : "/dev/kfd";
    error = try_device(machine->device);
    if (error) {
        snprintf(machine->device_reason, sizeof machine->device_reason, "%s", rocload_os_reason());
        return error == ENOENT && !has_topology && !machine->is_wsl
                   ? blame_driver(machine)
                   : blame_device(machine, machine->device, error);
    }
    if (!machine->is_wsl)
        return ROCLOAD_OK;
    snprintf(machine->problem, sizeof machine->problem,
             "cannot tell which GPUs there are under WSL; name the target, such as gfx1100");
    return ROCLOAD_CANNOT_TELL;
}

/* The lists of visible devices, such as "1,0" or "GPU-4d7a,2". ROCr and HIP read them differently.
 * Each of their functions gives the index of the GPU that an item names, or one past them all. */

enum { VISIBLE_ITEM_MAX = 32 };

static const char *spell_uuid(const rocload_machine_gpu *gpu, char *uuid)
{
    snprintf(uuid, VISIBLE_ITEM_MAX, gpu->unique_id ? "GPU-%08lx%08lx" : "GPU-XX",
             (unsigned long)(gpu->unique_id >> 32), (unsigned long)(gpu->unique_id & 0xffffffff));
    return uuid;
}

/* Blanks and letter case do not count, and the start of a UUID must fit only one. */
static size_t find_for_rocr(const rocload_machine *machine, const char *item)
{
    const char *word = item + strspn(item, " \t");
    size_t length = strcspn(word, " \t*");
    size_t found = machine->count;
    size_t matches = 0;
    char pattern[VISIBLE_ITEM_MAX + 1];
    char uuid[VISIBLE_ITEM_MAX];
    char *end;
    unsigned long index = strtoul(word, &end, 0);

    if (length == 0 || word[length + strspn(word + length, " \t")])
        return machine->count;
    if (end == word + length)
        return (size_t)index;
    snprintf(pattern, sizeof pattern, "%.*s*", (int)length, word);
    for (size_t i = 0; length > strlen("GPU-") && i < machine->count; i++) {
        if (machine->gpus[i].unique_id &&
            rocload_match(pattern, spell_uuid(&machine->gpus[i], uuid), 1)) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : machine->count;
}

/* An index is spelt exactly, and the start of a UUID means the first that it fits. */
static size_t find_for_hip(const rocload_machine *machine, const char *item)
{
    char text[VISIBLE_ITEM_MAX];
    size_t i;

    for (i = 0; i < machine->count; i++) {
        snprintf(text, sizeof text, "%u", (unsigned)i);
        if (strcmp(item, text) == 0 ||
            (strstr(item, "GPU-") && strstr(spell_uuid(&machine->gpus[i], text), item)))
            break;
    }
    return i;
}

/* Leaves the GPUs that `list` names, in its order. A bad item ends it, and for ROCr so does a
 * repeated one. */
static void keep_visible(rocload_machine *machine, const char *list, size_t length, int for_hip)
{
    rocload_machine_gpu kept[ROCLOAD_MOST_NODES];
    unsigned char is_kept[ROCLOAD_MOST_NODES] = {0};
    size_t count = 0;

    for (size_t start = 0, end; start < length; start = end + 1) {
        char item[VISIBLE_ITEM_MAX];
        size_t index;

        end = start + strcspn(list + start, ",");
        snprintf(item, sizeof item, "%.*s", (int)((end < length ? end : length) - start),
                 list + start);
        index = for_hip ? find_for_hip(machine, item) : find_for_rocr(machine, item);
        if (index >= machine->count || (is_kept[index] && !for_hip))
            break;
        if (!is_kept[index])
            kept[count++] = machine->gpus[index];
        is_kept[index] = 1;
    }
    memcpy(machine->gpus, kept, count * sizeof *kept);
    machine->count = count;
}

/* To HIP, an empty value is an empty list, but two quotes are as good as no variable. */
static int is_set_for_hip(const char *variable)
{
    const char *value = getenv(variable);

    return value && strcmp(value, "\"\"") != 0;
}

static rocload_status filter_gpus(rocload_machine *machine, const char *variable, int for_hip)
{
    const char *value = getenv(variable);
    size_t is_quoted;

    if (!value || (for_hip && !is_set_for_hip(variable)))
        return ROCLOAD_OK;
    is_quoted = for_hip && rocload_match("\"*\"", value, 0);
    keep_visible(machine, value + is_quoted, strlen(value) - 2 * is_quoted, for_hip);
    if (machine->count > 0)
        return ROCLOAD_OK;
    snprintf(machine->problem, sizeof machine->problem, "%s=\"%.128s\" hides every GPU", variable,
             value);
    snprintf(machine->advice, sizeof machine->advice, "unset %s", variable);
    return ROCLOAD_NO_GPU;
}

static rocload_status filter_by_variables(rocload_machine *machine)
{
    if (filter_gpus(machine, "ROCR_VISIBLE_DEVICES", 0) != ROCLOAD_OK)
        return ROCLOAD_NO_GPU;
    for (size_t i = 0; i < machine->count; i++)
        machine->gpus[i].ordinal = (unsigned)i;
    return filter_gpus(
        machine,
        is_set_for_hip("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES", 1);
}

/* The topology */

/* Lines of "key decimal", with a newline before the first too. */
struct node_properties {
    char text[4096 + 2];
};

/* Returns 0 if it cannot be read, as when a cgroup forbids the GPU's render node. */
static int read_properties_file(unsigned node, struct node_properties *properties)
{
    char path[sizeof ROCLOAD_KFD_NODES + 32];

    snprintf(path, sizeof path, "%s/%u/properties", ROCLOAD_KFD_NODES, node);
    properties->text[0] = '\n';
    read_kernel_file(path, properties->text + 1, sizeof properties->text - 1);
    return properties->text[1] != '\0';
}

static uint64_t node_property(const struct node_properties *properties, const char *key,
                              uint64_t if_absent)
{
    char line[32];
    const char *found;

    snprintf(line, sizeof line, "\n%s ", key);
    found = strstr(properties->text, line);
    return found ? strtoull(found + strlen(line), NULL, 10) : if_absent;
}

static int parse_override(const char *text, unsigned long *version)
{
    for (int i = 0; i < 3; i++) {
        size_t digits = strspn(text, "0123456789");

        version[i] = strtoul(text, NULL, 10);
        if (digits == 0 || version[i] > (i ? 255 : 63) || text[digits] != (i < 2 ? '.' : '\0'))
            return 0;
        text += digits + 1;
    }
    return 1;
}

/* `version` is major, minor and step. */
static void name_processor(char *name, const unsigned long *version)
{
    snprintf(name, ROCLOAD_PROCESSOR_MAX, "gfx%u%u%x", (unsigned)version[0] & 0xff,
             (unsigned)version[1] & 0xff, (unsigned)version[2] & 0xff);
}

static rocload_status apply_override(rocload_machine *machine, rocload_machine_gpu *gpu)
{
    char *name = gpu->overridden_by;
    unsigned long version[3];
    const char *value;

    snprintf(name, sizeof gpu->overridden_by, ROCLOAD_OVERRIDE_VARIABLE "_%u",
             gpu->rocr_node & 0xff);
    if (!getenv(name))
        name[strlen(ROCLOAD_OVERRIDE_VARIABLE)] = '\0';
    value = getenv(name);
    if (!value) {
        name[0] = '\0';
    } else if (parse_override(value, version)) {
        name_processor(gpu->device.target.processor, version);
    } else {
        snprintf(machine->problem, sizeof machine->problem,
                 "ROCm will find no GPU, since %s is \"%.64s\"", name, value);
        snprintf(machine->advice, sizeof machine->advice,
                 "unset %s, or give it as three numbers with dots", name);
        return ROCLOAD_NO_GPU;
    }
    return ROCLOAD_OK;
}

static char feature_of_variable(const char *name, char otherwise)
{
    const char *value = getenv(name);

    return (char)(!value                    ? otherwise
                  : strcmp(value, "1") == 0 ? '+'
                  : strcmp(value, "0") == 0 ? '-'
                                            : otherwise);
}

/* xnack is a mode of the process, and the driver's default for it is not in the topology. */
static void set_features(rocload_target *target, uint64_t capability)
{
    enum { SRAM_EDC_BIT = 26 };
    const rocload_processor *known = rocload_processor_named(target->processor);
    unsigned features = known ? known->features : 0;

    if (features & ROCLOAD_HAS_SRAMECC)
        target->sramecc =
            feature_of_variable("HSA_ENABLE_SRAMECC", capability >> SRAM_EDC_BIT & 1 ? '+' : '-');
    if (features & ROCLOAD_HAS_XNACK)
        target->xnack = feature_of_variable("HSA_XNACK", 0);
}

static void name_real_processor(rocload_machine_gpu *gpu, uint64_t number, uint64_t capability)
{
    enum { STRICT_VERSION = 120500, REVISION_SHIFT = 22 };
    const unsigned long version[] = {(unsigned long)(number / 10000 % 100),
                                     (unsigned long)(number / 100 % 100),
                                     (unsigned long)(number % 100)};

    /* The first revision of gfx1250 has a target of its own, which ROCr gives only on request. */
    if (number == STRICT_VERSION && !(capability >> REVISION_SHIFT & 15) &&
        feature_of_variable("HSA_DISABLE_GFX12_STRICT", '+') == '-')
        snprintf(gpu->real_processor, sizeof gpu->real_processor, "gfx1250-strict");
    else if (number != UINT64_MAX)
        name_processor(gpu->real_processor, version);
    memcpy(gpu->device.target.processor, gpu->real_processor, sizeof gpu->real_processor);
}

static rocload_status add_gpu(rocload_machine *machine, const struct node_properties *properties,
                              unsigned node, unsigned rocr_node)
{
    rocload_machine_gpu *gpu = &machine->gpus[machine->count++];
    rocload_target *target = &gpu->device.target;
    uint64_t simds = node_property(properties, "simd_count", 0);
    uint64_t per_unit = node_property(properties, "simd_per_cu", 0);
    uint64_t capability = node_property(properties, "capability", 0);
    int counts_pairs;

    gpu->node = node;
    gpu->rocr_node = rocr_node;
    gpu->unique_id = node_property(properties, "unique_id", 0);
    name_real_processor(gpu, node_property(properties, "gfx_target_version", UINT64_MAX),
                        capability);
    if (apply_override(machine, gpu) != ROCLOAD_OK)
        return ROCLOAD_NO_GPU;
    if (!target->processor[0]) {
        snprintf(machine->problem, sizeof machine->problem,
                 "cannot tell which GPU node %u is: this kernel gives no gfx_target_version", node);
        machine->advice[0] = '\0';
        return ROCLOAD_CANNOT_TELL;
    }
    set_features(target, capability);
    /* From gfx10 on, HIP counts workgroup processors, each of two compute units. */
    counts_pairs = rocload_generation(target->processor) >= 10;
    gpu->device.compute_units = (unsigned)(per_unit ? simds / per_unit >> counts_pairs : 0);
    return ROCLOAD_OK;
}

/* ROCr skips a GPU whose render node is absent or is forbidden by a cgroup. If one fails to open
 * for any other reason, it gives up on them all. */
static rocload_status add_gpus(rocload_machine *machine, const unsigned char *has_node)
{
    rocload_status status = ROCLOAD_OK;
    char render[48] = "/dev/dri";
    unsigned rocr_node = 0;

    for (unsigned node = 0; node < ROCLOAD_MOST_NODES && status == ROCLOAD_OK; node++) {
        struct node_properties properties;
        int is_gpu, error;

        if (!has_node[node])
            continue;
        error = read_properties_file(node, &properties) ? 0 : EPERM;
        is_gpu = node_property(&properties, "simd_count", 0) &&
                 node_property(&properties, "gfx_target_version", 1);
        if (is_gpu && ROCLOAD_HAS_DEVICES) {
            snprintf(render, sizeof render, "/dev/dri/renderD%u",
                     (unsigned)node_property(&properties, "drm_render_minor", 0));
            error = try_device(render);
        }
        if (error)
            blame_device(machine, render, error);
        if (error && error != ENOENT && error != EPERM)
            status = ROCLOAD_NO_GPU;
        else if (!error && is_gpu)
            status = add_gpu(machine, &properties, node, rocr_node);
        rocr_node += !error;
    }
    if (status != ROCLOAD_OK || machine->count > 0)
        return status;
    if (machine->problem[0])
        return ROCLOAD_NO_GPU;
    snprintf(machine->problem, sizeof machine->problem, "the amdgpu driver has no GPU for ROCm");
    snprintf(machine->advice, sizeof machine->advice, "see why, with dmesg | grep -i kfd");
    return ROCLOAD_NO_GPU;
}

static void note_node(void *has_node, const char *name, rocload_os_kind kind)
{
    unsigned long node = strtoul(name, NULL, 10);

    (void)kind;
    if (!name[strspn(name, "0123456789")])
        ((unsigned char *)has_node)[node < ROCLOAD_MOST_NODES ? node : (size_t)ROCLOAD_MOST_NODES] =
            1;
}

rocload_status rocload_read_machine(rocload_machine *machine)
{
    unsigned char has_node[ROCLOAD_MOST_NODES + 1] = {0}; /* the last stands for all beyond */
    int is_listed = rocload_os_list(ROCLOAD_KFD_NODES, note_node, has_node);
    rocload_status status = ROCLOAD_HAS_DEVICES ? reach_driver(machine, is_listed) : ROCLOAD_OK;

    if (status == ROCLOAD_OK && (!is_listed || has_node[ROCLOAD_MOST_NODES])) {
        snprintf(machine->problem, sizeof machine->problem,
                 "cannot tell which GPUs there are: %.256s %s; name the target, such as gfx1100",
                 ROCLOAD_KFD_NODES, is_listed ? "has too many nodes" : "cannot be read");
        status = ROCLOAD_CANNOT_TELL;
    }
    if (status == ROCLOAD_OK)
        status = add_gpus(machine, has_node);
    if (status == ROCLOAD_OK)
        status = filter_by_variables(machine);
    if (status != ROCLOAD_OK)
        machine->count = 0;
    return status;
}
