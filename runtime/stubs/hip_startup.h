/* The functions of HIP that a program calls before main(), and so before it can bind them.
 *
 * For each source file with device code, clang makes a constructor that registers its fat binary,
 * kernels and variables, and an exit handler that unregisters them. These stand-ins record the
 * calls, and make them once HIP is there. The handle that the program holds is always theirs. */
#ifndef ROCLOAD_HIP_STARTUP_H
#define ROCLOAD_HIP_STARTUP_H

#include "stub_table.h"

typedef struct rocload_fat_binary rocload_fat_binary;

/* Gives HIP all that is recorded, and from then on passes each call on at once. */
ROCLOAD_PRIVATE rocload_status rocload_hip_prepare(void *handle, rocload_error *error);

/* Each stands in for __hipRegisterFatBinary and so on. An argument that is only passed on is a
 * word, whether HIP declares a pointer or an integer. */
ROCLOAD_PRIVATE rocload_fat_binary *rocload_hip_register_fat_binary(uintptr_t wrapper);
ROCLOAD_PRIVATE void rocload_hip_unregister_fat_binary(rocload_fat_binary *binary);
ROCLOAD_PRIVATE void rocload_hip_register_function(rocload_fat_binary *binary, uintptr_t host,
                                                   uintptr_t device, uintptr_t name,
                                                   uintptr_t thread_limit, uintptr_t thread,
                                                   uintptr_t block, uintptr_t block_size,
                                                   uintptr_t grid_size, uintptr_t warp_size);
ROCLOAD_PRIVATE void rocload_hip_register_var(rocload_fat_binary *binary, uintptr_t host,
                                              uintptr_t host_name, uintptr_t name,
                                              uintptr_t is_extern, uintptr_t size,
                                              uintptr_t is_constant, uintptr_t is_global);
ROCLOAD_PRIVATE void rocload_hip_register_managed_var(rocload_fat_binary *binary, void **pointer,
                                                      void *value, uintptr_t name, uintptr_t size,
                                                      uintptr_t alignment);
ROCLOAD_PRIVATE void rocload_hip_register_surface(rocload_fat_binary *binary, uintptr_t host,
                                                  uintptr_t host_name, uintptr_t name,
                                                  uintptr_t type, uintptr_t is_extern);
ROCLOAD_PRIVATE void rocload_hip_register_texture(rocload_fat_binary *binary, uintptr_t host,
                                                  uintptr_t host_name, uintptr_t name,
                                                  uintptr_t type, uintptr_t is_normalized,
                                                  uintptr_t is_extern);

/* For hipCreateChannelDesc, which the constructor of a texture<> calls. It only makes a struct of
 * its arguments, so it works unbound. */
typedef struct rocload_channel_desc {
    int x, y, z, w, kind;
} rocload_channel_desc;
ROCLOAD_PRIVATE rocload_channel_desc rocload_hip_create_channel_desc(int x, int y, int z, int w,
                                                                     int kind);

#endif
