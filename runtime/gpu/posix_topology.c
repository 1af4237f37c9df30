/* The GPUs in the amdgpu driver's kfd topology, and the variables that change what ROCm makes of
 * them. Those are read as ROCm reads them: an empty one is not an unset one. */
#include "machine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef ROCLOAD_KFD_NODES
#define ROCLOAD_KFD_NODES "/sys/class/kfd/kfd/topology/nodes"
#endif
#ifndef ROCLOAD_KFD_DEVICE
#define ROCLOAD_KFD_DEVICE "/dev/kfd"
#endif

/* The lists in ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES. */

/* The one GPU whose UUID fits the pattern; or else the count of all. */
static size_t find_by_uuid(const rocload_machine *machine, const char *pattern)
{
    size_t found = machine->count;
    size_t matches = 0;

    for (size_t i = 0; i < machine->count; i++) {
        uint64_t id = machine->gpus[i].unique_id;
        char uuid[32];

        snprintf(uuid, sizeof uuid, "GPU-%08lx%08lx", (unsigned long)(id >> 32),
                 (unsigned long)(id & 0xffffffff));
        if (id && rocload_match(pattern, uuid, 1)) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : machine->count;
}

/* The index of the GPU that the list's first item names; no index at all if that is bad. */
static size_t find_visible(const rocload_machine *machine, const char *list)
{
    const char *item = list + strspn(list, " \t");
    size_t length = strcspn(item, ", \t*");
    const char *rest = item + length + strspn(item + length, " \t");
    char pattern[32];

    if (length == 0 || length + 2 > sizeof pattern || (*rest && *rest != ','))
        return machine->count;
    if (strspn(item, "0123456789") == length)
        return (size_t)strtoul(item, NULL, 10);
    snprintf(pattern, sizeof pattern, "%.*s*", (int)length, item);
    return length > strlen("GPU-") ? find_by_uuid(machine, pattern) : machine->count;
}

/* Leaves the GPUs that `list` names, in its order: "1,0" or "GPU-4d7a,2". A bad item ends it, and
 * so does a repeated one, unless `skips_repeats`. */
static void keep_visible(rocload_machine *machine, const char *list, int skips_repeats)
{
    rocload_machine_gpu kept[ROCLOAD_MOST_NODES];
    unsigned char is_kept[ROCLOAD_MOST_NODES] = {0};
    size_t count = 0;

    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
        size_t index = find_visible(machine, list);

        if (index >= machine->count || (is_kept[index] && !skips_repeats))
            break;
        if (!is_kept[index])
            kept[count++] = machine->gpus[index];
        is_kept[index] = 1;
    }
    memcpy(machine->gpus, kept, count * sizeof *kept);
    machine->count = count;
}

/* The topology */

/* Lines of "key decimal", with a newline before the first too. */
struct node_properties {
    char text[4096 + 2];
};

/* A container may forbid a GPU's node. ROCm passes over it, as it does a CPU's. */
static void read_properties_file(unsigned node, struct node_properties *properties)
{
    char path[sizeof ROCLOAD_KFD_NODES + 32];
    rocload_os_file file;
    size_t size = 0;

    snprintf(path, sizeof path, "%s/%u/properties", ROCLOAD_KFD_NODES, node);
    if (!rocload_os_open(path, &file)) {
        size = rocload_os_read(&file, 0, properties->text + 1, sizeof properties->text - 2);
        rocload_os_close(&file);
    }
    properties->text[0] = '\n';
    properties->text[1 + size] = '\0';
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

/* Sets `version`, which is major, minor and step, if a variable gives one for the GPU's node. */
static rocload_status apply_override(rocload_machine *machine, rocload_machine_gpu *gpu,
                                     unsigned long *version)
{
    char name[sizeof ROCLOAD_OVERRIDE_VARIABLE + 16];
    const char *value;

    snprintf(name, sizeof name, ROCLOAD_OVERRIDE_VARIABLE "_%u", gpu->node);
    if (!getenv(name))
        name[strlen(ROCLOAD_OVERRIDE_VARIABLE)] = '\0';
    value = getenv(name);
    gpu->is_overridden = value != NULL;
    if (!value || parse_override(value, version))
        return ROCLOAD_OK;
    snprintf(machine->problem, sizeof machine->problem,
             "ROCm will find no GPU, since %s is \"%.64s\"; unset it, or write it as 10.3.0", name,
             value);
    return ROCLOAD_NO_GPU;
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

static rocload_status add_node(rocload_machine *machine, unsigned node)
{
    enum { STRICT_VERSION = 120500, REVISION_SHIFT = 22 };
    rocload_machine_gpu *gpu = &machine->gpus[machine->count];
    struct node_properties properties;
    uint64_t simds, per_unit, number, capability;
    unsigned long version[3];
    rocload_status status;

    read_properties_file(node, &properties);
    simds = node_property(&properties, "simd_count", 0);
    per_unit = node_property(&properties, "simd_per_cu", 0);
    number = node_property(&properties, "gfx_target_version", UINT64_MAX);
    capability = node_property(&properties, "capability", 0);
    if (simds == 0 || number == 0)
        return ROCLOAD_OK;
    memset(gpu, 0, sizeof *gpu);
    gpu->node = node;
    gpu->unique_id = node_property(&properties, "unique_id", 0);
    version[0] = (unsigned long)(number / 10000 % 100);
    version[1] = (unsigned long)(number / 100 % 100);
    version[2] = (unsigned long)(number % 100);
    status = apply_override(machine, gpu, version);
    if (status == ROCLOAD_OK && number == UINT64_MAX && !gpu->is_overridden) {
        snprintf(machine->problem, sizeof machine->problem,
                 "cannot tell which GPU node %u is: this kernel gives no gfx_target_version", node);
        return ROCLOAD_CANNOT_TELL;
    }
    snprintf(gpu->device.target.processor, ROCLOAD_PROCESSOR_MAX, "gfx%u%u%x%s",
             (unsigned)version[0] & 0xff, (unsigned)version[1] & 0xff, (unsigned)version[2] & 0xff,
             number == STRICT_VERSION && !gpu->is_overridden && !(capability >> REVISION_SHIFT & 15)
                 ? "-strict"
                 : "");
    set_features(&gpu->device.target, capability);
    /* From gfx10 on, HIP counts workgroup processors, each of two compute units. */
    gpu->device.compute_units = (unsigned)(per_unit ? simds / per_unit >> (version[0] >= 10) : 0);
    machine->count++;
    return status;
}

static void note_node(void *has_node, const char *name, rocload_os_kind kind)
{
    unsigned long node = strtoul(name, NULL, 10);

    (void)kind;
    if (!name[strspn(name, "0123456789")])
        ((unsigned char *)has_node)[node < ROCLOAD_MOST_NODES ? node : (size_t)ROCLOAD_MOST_NODES] =
            1;
}

static rocload_status filter_gpus(rocload_machine *machine, const char *variable, int is_hips)
{
    const char *list = getenv(variable);

    if (list && (*list || !is_hips))
        keep_visible(machine, list, is_hips);
    if (machine->count > 0)
        return ROCLOAD_OK;
    snprintf(machine->problem, sizeof machine->problem, "%s=\"%.128s\" hides every GPU", variable,
             list ? list : "");
    return ROCLOAD_NO_GPU;
}

static rocload_status filter_by_variables(rocload_machine *machine)
{
    const char *hips = getenv("HIP_VISIBLE_DEVICES");

    if (filter_gpus(machine, "ROCR_VISIBLE_DEVICES", 0) != ROCLOAD_OK)
        return ROCLOAD_NO_GPU;
    for (size_t i = 0; i < machine->count; i++)
        machine->gpus[i].ordinal = (unsigned)i;
    return filter_gpus(machine, hips && *hips ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES", 1);
}

rocload_status rocload_read_machine(rocload_machine *machine)
{
    unsigned char has_node[ROCLOAD_MOST_NODES + 1] = {0}; /* the last stands for all beyond */
    rocload_status status = ROCLOAD_OK;
    int is_listed = rocload_os_list(ROCLOAD_KFD_NODES, note_node, has_node);

    machine->count = 0;
    if (!is_listed || has_node[ROCLOAD_MOST_NODES]) {
        snprintf(machine->problem, sizeof machine->problem,
                 "cannot tell which GPUs there are (%.256s: %s); with no amdgpu driver there are "
                 "none, and under WSL name the target",
                 ROCLOAD_KFD_NODES, is_listed ? "too many nodes" : rocload_os_reason());
        return ROCLOAD_CANNOT_TELL;
    }
    for (unsigned node = 0; node < ROCLOAD_MOST_NODES && status == ROCLOAD_OK; node++)
        if (has_node[node])
            status = add_node(machine, node);
    if (status != ROCLOAD_OK || machine->count > 0)
        return status != ROCLOAD_OK ? status : filter_by_variables(machine);
    snprintf(machine->problem, sizeof machine->problem,
             "the amdgpu driver shows no GPU that this process may use");
    return ROCLOAD_NO_GPU;
}

rocload_kfd rocload_try_kfd(void)
{
    rocload_kfd kfd = {ROCLOAD_KFD_DEVICE, NULL, NULL};
    int descriptor = open(kfd.path, O_RDWR | O_CLOEXEC | O_NONBLOCK);

    if (descriptor >= 0) {
        close(descriptor);
        return kfd;
    }
    if (errno == EACCES)
        kfd.advice = "add this user to the group that owns " ROCLOAD_KFD_DEVICE
                     " (render or video), and log in again";
    else
        kfd.advice = "load the amdgpu driver (WSL needs none); in a container, pass "
                     "--device " ROCLOAD_KFD_DEVICE " --device /dev/dri";
    kfd.reason = rocload_os_reason();
    return kfd;
}
