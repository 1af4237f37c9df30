/* Has real rocBLAS and MIOpen read their data, as they do before their first kernel. This program's
 * own functions stand in for HIP's, and show them one gfx906. */
#include "rocload.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of hipDeviceProp_t since HIP 6 */
enum { PROPERTIES_SIZE = 1472, WARP_SIZE_AT = 308, UNITS_AT = 388, ARCH_NAME_AT = 1160 };

int hipGetDevicePropertiesR0600(char *properties, int device);
int hipGetDeviceCount(int *count);
int hipGetDevice(int *device);
int hipDeviceGetAttribute(int *value, int attribute, int device);
int hipModuleLoad(void **module, const char *path);

int hipGetDevicePropertiesR0600(char *properties, int device)
{
    static const char name[] = "gfx906:sramecc-:xnack-";
    const int sixty_four = 64;

    memset(properties, 0, PROPERTIES_SIZE);
    memcpy(properties + WARP_SIZE_AT, &sixty_four, sizeof sixty_four);
    memcpy(properties + UNITS_AT, &sixty_four, sizeof sixty_four);
    memcpy(properties + ARCH_NAME_AT, name, sizeof name);
    return device;
}

int hipGetDeviceCount(int *count)
{
    *count = 1;
    return 0;
}

int hipGetDevice(int *device)
{
    *device = 0;
    return 0;
}

int hipDeviceGetAttribute(int *value, int attribute, int device)
{
    (void)attribute;
    *value = 64;
    return device;
}

int hipModuleLoad(void **module, const char *path)
{
    *module = fopen(path, "rb");
    return !*module || fclose(*module) != 0;
}

static void find(const char *library, const char *name, void *function)
{
    rocload_error error;
    void *handle = rocload_open(library, NULL, &error);
    void *address = handle ? dlsym(handle, name) : NULL;

    if (!address) {
        fprintf(stderr, "%s\n", handle ? dlerror() : error.message);
        exit(1);
    }
    memcpy(function, &address, sizeof address);
}

/* Asks how many ways there are to do a 1 x 1 convolution. Returns 0 if every call succeeds. */
static int ask_miopen(void)
{
    enum { FLOAT = 1, CHANNELS = 64, SIDE = 56 };
    int (*new_handle)(void **, void *);
    int (*new_tensor)(void **);
    int (*new_convolution)(void **);
    int (*set_tensor)(void *, int, int, int, int, int);
    int (*count_solutions)(void *, void *, void *, void *, void *, size_t *);
    void *handle, *image, *filter, *convolution;
    size_t count;

    find("miopen", "miopenCreateWithStream", &new_handle);
    find("miopen", "miopenCreateTensorDescriptor", &new_tensor);
    find("miopen", "miopenCreateConvolutionDescriptor", &new_convolution);
    find("miopen", "miopenSet4dTensorDescriptor", &set_tensor);
    find("miopen", "miopenConvolutionForwardGetSolutionCount", &count_solutions);
    return new_handle(&handle, NULL) || new_tensor(&image) || new_tensor(&filter) ||
           new_convolution(&convolution) || set_tensor(image, FLOAT, 1, CHANNELS, SIDE, SIDE) ||
           set_tensor(filter, FLOAT, CHANNELS, CHANNELS, 1, 1) ||
           count_solutions(handle, filter, image, convolution, image, &count);
}

int main(void)
{
    int (*start_hip)(unsigned);
    void (*start_rocblas)(void);

    find("amdhip64", "hipInit", &start_hip);
    find("rocblas", "rocblas_initialize", &start_rocblas);
    start_hip(0); /* the real one, which finds no GPU */
    start_rocblas();
    return ask_miopen();
}
