/* The functions of HIP that a program calls before main(), and so before it can bind them.
 *
 * For each source file with device code, clang makes a constructor that registers its fat binary,
 * kernels and variables, and an exit handler that unregisters them. These stand-ins record the
 * calls, and make them once HIP is there. The handle that the program holds is always theirs.
 *
 * The generated tables follow this in one file. They name only the stand-ins that they have stubs
 * for, so those are inline, which may go unused. */
#include "call.h"
#include "symbols.h"

#include <stdlib.h>
#include <string.h>

enum { HIP_ARGUMENTS = 9 }; /* the most that follow the first */

enum hip_function {
    HIP_REGISTER_FAT_BINARY,
    HIP_UNREGISTER_FAT_BINARY,
    HIP_REGISTER_FUNCTION,
    HIP_REGISTER_VAR,
    HIP_REGISTER_MANAGED_VAR,
    HIP_REGISTER_SURFACE,
    HIP_REGISTER_TEXTURE,
    HIP_GET_DEVICE_COUNT,
    HIP_FUNCTION_COUNT
};

static const char *const hip_function_names[HIP_FUNCTION_COUNT] = {
    "__hipRegisterFatBinary", "__hipUnregisterFatBinary", "__hipRegisterFunction",
    "__hipRegisterVar",       "__hipRegisterManagedVar",  "__hipRegisterSurface",
    "__hipRegisterTexture",   "hipGetDeviceCount"};

struct hip_call {
    struct hip_call *next;
    enum hip_function function;
    uintptr_t arguments[HIP_ARGUMENTS];
};

typedef struct rocload_fat_binary rocload_fat_binary;
struct rocload_fat_binary {
    rocload_fat_binary *next;
    struct hip_call *calls, **end_of_calls; /* that are still to be made */
    struct hip_call *managed;               /* the made ones that are for a managed variable */
    uintptr_t wrapper;
    int is_registered;
    uintptr_t handle; /* HIP's */
};

/* The lock guards the lists and `has_owner`, and only the owner touches the rest. */
static struct {
    rocload_fat_binary *binaries;
    int has_owner;
    int has_hip;                             /* from when it is bound until exit */
    uintptr_t functions[HIP_FUNCTION_COUNT]; /* each is 0 if HIP lacks it */
    uintptr_t has_lost_calls;                /* for want of memory; it is shared without either */
} startup;

/* Calling HIP */

/* In each ABI that has thunks, an integer or a pointer takes one register or one stack slot, and
 * arguments that a function does not declare do no harm. So one type serves for all. */
static uintptr_t call_hip(enum hip_function id, uintptr_t first, const uintptr_t *rest)
{
    typedef uintptr_t any_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                   uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    static const uintptr_t none[HIP_ARGUMENTS] = {0};
    any_function *function = (any_function *)startup.functions[id];
    const uintptr_t *a = rest ? rest : none;

    return function ? function(first, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]) : 0;
}

static int hip_has_no_device(void)
{
    int count = -1;

    return (int)call_hip(HIP_GET_DEVICE_COUNT, (uintptr_t)&count, NULL) != 0 || count == 0;
}

static void free_calls(struct hip_call *call)
{
    for (struct hip_call *next; call; call = next) {
        next = call->next;
        free(call);
    }
}

/* Takes over the calls. */
static void make_calls(rocload_fat_binary *binary, struct hip_call *call)
{
    if (!binary->is_registered)
        binary->handle = call_hip(HIP_REGISTER_FAT_BINARY, binary->wrapper, NULL);
    binary->is_registered = 1;
    for (struct hip_call *next; call; call = next) {
        int is_managed = call->function == HIP_REGISTER_MANAGED_VAR;

        next = call->next;
        /* With no GPU, HIP ends the process over a managed variable. It then stays on the host. */
        if (!is_managed || !hip_has_no_device())
            call_hip(call->function, binary->handle, call->arguments);
        if (is_managed) {
            call->next = binary->managed;
            binary->managed = call;
        } else {
            free(call);
        }
    }
}

/* HIP frees its copy of a managed variable, which the program's destructors may still read. */
static void move_to_host(const struct hip_call *call)
{
    void **pointer = (void **)call->arguments[0];
    void *value = (void *)call->arguments[1];

    if (*pointer && *pointer != value)
        memcpy(value, *pointer, call->arguments[3]);
    *pointer = value;
}

static void withdraw_binary(rocload_fat_binary *binary)
{
    if (binary->is_registered && !rocload_os_is_unloading_all()) {
        for (const struct hip_call *call = binary->managed; call; call = call->next)
            move_to_host(call);
        call_hip(HIP_UNREGISTER_FAT_BINARY, binary->handle, NULL);
    }
    binary->is_registered = 0;
}

/* One thread at a time owns HIP, and calls it. It holds no lock meanwhile, since HIP may use the
 * loader; and a constructor, which holds the loader's lock, never waits to be the owner. */

static int acquire_hip(int most_pauses)
{
    for (int pauses = 0;; pauses++) {
        int had_owner;

        rocload_os_hold_forks();
        rocload_os_lock();
        had_owner = startup.has_owner;
        startup.has_owner = 1;
        rocload_os_unlock();
        if (!had_owner)
            return 1;
        if (pauses < most_pauses)
            rocload_os_pause();
        rocload_os_release_forks();
        if (pauses == most_pauses)
            return 0;
    }
}

static rocload_fat_binary *first_with_work(void)
{
    rocload_fat_binary *binary = startup.has_hip ? startup.binaries : NULL;

    while (binary && binary->is_registered && !binary->calls)
        binary = binary->next;
    return binary;
}

/* First makes all calls that are waiting, even those that come in meanwhile. */
static void release_hip(void)
{
    rocload_os_lock();
    for (rocload_fat_binary *binary; (binary = first_with_work()) != NULL;) {
        struct hip_call *calls = binary->calls;

        binary->calls = NULL;
        binary->end_of_calls = &binary->calls;
        rocload_os_unlock();
        make_calls(binary, calls);
        rocload_os_lock();
    }
    startup.has_owner = 0;
    rocload_os_unlock();
    rocload_os_release_forks();
}

/* Binding */

/* Exit handlers run newest first, so HIP's destructors come before the program's own calls to
 * unregister. This one comes before both. */
static void leave_hip(void)
{
    if (!acquire_hip(ROCLOAD_OS_MOST_PAUSES))
        return;
    for (rocload_fat_binary *binary = startup.binaries; binary; binary = binary->next)
        withdraw_binary(binary);
    startup.has_hip = 0;
    release_hip();
}

/* Gives HIP all that is recorded, and from then on passes each call on at once. */
ROCLOAD_INLINE rocload_status rocload_hip_prepare(void *handle, rocload_error *error)
{
    int is_first;

    if (rocload_os_get(&startup.has_lost_calls))
        return rocload_set_error(error, ROCLOAD_LOAD_FAILED, error->request,
                                 "there was no memory to record this program's kernels");
    if (!acquire_hip(ROCLOAD_OS_MOST_PAUSES))
        return rocload_set_error(error, ROCLOAD_CONFLICT, error->request,
                                 "another thread is still registering this program's kernels");
    is_first = !startup.has_hip;
    startup.has_hip = 1;
    for (int id = 0; id < HIP_FUNCTION_COUNT; id++)
        startup.functions[id] = rocload_os_symbol(handle, hip_function_names[id]);
    release_hip();
    if (is_first)
        atexit(leave_hip);
    return ROCLOAD_OK;
}

/* Recording */

static void *allocate_record(size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        rocload_os_set(&startup.has_lost_calls, 1);
    return memory;
}

static void begin_recording(void)
{
    rocload_os_hold_forks();
    rocload_os_lock();
}

/* If another thread is the owner, that one makes the call. */
static void end_recording(void)
{
    rocload_os_unlock();
    if (acquire_hip(0))
        release_hip();
    rocload_os_release_forks();
}

/* The pointer that leads to `binary`; for NULL, the end of the list. */
static rocload_fat_binary **link_to_binary(const rocload_fat_binary *binary)
{
    rocload_fat_binary **link = &startup.binaries;

    while (*link != binary)
        link = &(*link)->next;
    return link;
}

static void record_call(rocload_fat_binary *binary, enum hip_function function,
                        const uintptr_t arguments[HIP_ARGUMENTS])
{
    struct hip_call *call = binary ? (struct hip_call *)allocate_record(sizeof *call) : NULL;

    if (!call)
        return;
    call->function = function;
    memcpy(call->arguments, arguments, sizeof call->arguments);
    begin_recording();
    *binary->end_of_calls = call;
    binary->end_of_calls = &call->next;
    end_recording();
}

/* Each stands in for __hipRegisterFatBinary and so on. An argument that is only passed on is a
 * word, whether HIP declares a pointer or an integer. */

ROCLOAD_INLINE rocload_fat_binary *rocload_hip_register_fat_binary(uintptr_t wrapper)
{
    rocload_fat_binary *binary = (rocload_fat_binary *)allocate_record(sizeof *binary);

    if (!binary)
        return NULL;
    binary->end_of_calls = &binary->calls;
    binary->wrapper = wrapper;
    begin_recording();
    *link_to_binary(NULL) = binary;
    end_recording();
    return binary;
}

ROCLOAD_INLINE void rocload_hip_unregister_fat_binary(rocload_fat_binary *binary)
{
    if (!binary || !acquire_hip(ROCLOAD_OS_MOST_PAUSES))
        return;
    rocload_os_lock();
    *link_to_binary(binary) = binary->next;
    rocload_os_unlock();
    withdraw_binary(binary);
    free_calls(binary->calls);
    free_calls(binary->managed);
    free(binary);
    release_hip();
}

ROCLOAD_INLINE void rocload_hip_register_function(rocload_fat_binary *binary, uintptr_t host,
                                                  uintptr_t device, uintptr_t name,
                                                  uintptr_t thread_limit, uintptr_t thread,
                                                  uintptr_t block, uintptr_t block_size,
                                                  uintptr_t grid_size, uintptr_t warp_size)
{
    const uintptr_t arguments[HIP_ARGUMENTS] = {host,  device,     name,      thread_limit, thread,
                                                block, block_size, grid_size, warp_size};

    record_call(binary, HIP_REGISTER_FUNCTION, arguments);
}

ROCLOAD_INLINE void rocload_hip_register_var(rocload_fat_binary *binary, uintptr_t host,
                                             uintptr_t host_name, uintptr_t name,
                                             uintptr_t is_extern, uintptr_t size,
                                             uintptr_t is_constant, uintptr_t is_global)
{
    const uintptr_t arguments[HIP_ARGUMENTS] = {host, host_name,   name,     is_extern,
                                                size, is_constant, is_global};

    record_call(binary, HIP_REGISTER_VAR, arguments);
}

/* The host reaches the variable through `pointer`. Until HIP sets that, the initial value serves as
 * the variable, and HIP then copies whatever it holds. */
ROCLOAD_INLINE void rocload_hip_register_managed_var(rocload_fat_binary *binary, void **pointer,
                                                     void *value, uintptr_t name, uintptr_t size,
                                                     uintptr_t alignment)
{
    const uintptr_t arguments[HIP_ARGUMENTS] = {(uintptr_t)pointer, (uintptr_t)value, name, size,
                                                alignment};

    *pointer = value;
    record_call(binary, HIP_REGISTER_MANAGED_VAR, arguments);
}

ROCLOAD_INLINE void rocload_hip_register_surface(rocload_fat_binary *binary, uintptr_t host,
                                                 uintptr_t host_name, uintptr_t name,
                                                 uintptr_t type, uintptr_t is_extern)
{
    const uintptr_t arguments[HIP_ARGUMENTS] = {host, host_name, name, type, is_extern};

    record_call(binary, HIP_REGISTER_SURFACE, arguments);
}

ROCLOAD_INLINE void rocload_hip_register_texture(rocload_fat_binary *binary, uintptr_t host,
                                                 uintptr_t host_name, uintptr_t name,
                                                 uintptr_t type, uintptr_t is_normalized,
                                                 uintptr_t is_extern)
{
    const uintptr_t arguments[HIP_ARGUMENTS] = {host, host_name,     name,
                                                type, is_normalized, is_extern};

    record_call(binary, HIP_REGISTER_TEXTURE, arguments);
}

/* For hipCreateChannelDesc, which the constructor of a texture<> calls. It only makes a struct of
 * its arguments, so it works unbound. */
typedef struct rocload_channel_desc {
    int x, y, z, w, kind;
} rocload_channel_desc;

ROCLOAD_INLINE rocload_channel_desc rocload_hip_create_channel_desc(int x, int y, int z, int w,
                                                                    int kind)
{
    const rocload_channel_desc desc = {x, y, z, w, kind};

    return desc;
}
