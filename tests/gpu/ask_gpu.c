/* ask_gpu NAME [TARGET]: prints the status, the library and the message of rocload_check_gpu().
 * ask_gpu: prints the status and the message of rocload_list_gpus(), and a line for each GPU. */
#include "rocload_gpu.h"

#include <stdio.h>

static int list_gpus(void)
{
    enum { CAPACITY = 12 };
    rocload_gpu gpus[CAPACITY];
    rocload_error error;
    size_t count;
    rocload_status status = rocload_list_gpus(gpus, CAPACITY, &count, &error);

    printf("%s\n%s\n", rocload_status_name(status), error.message);
    for (size_t i = 0; i < count && i < CAPACITY; i++)
        printf("%s %u %u %s\n", gpus[i].target, gpus[i].node, gpus[i].compute_units,
               gpus[i].real_processor);
    return status != error.status;
}

int main(int argc, char **argv)
{
    rocload_error error;
    rocload_status status;

    if (argc < 2)
        return list_gpus();
    status = rocload_check_gpu(argv[1], argv[2], NULL, &error);
    printf("%s\n%s\n%s\n", rocload_status_name(status), error.library ? error.library : "",
           error.message);
    return status != error.status || status != rocload_check_gpu(argv[1], argv[2], NULL, NULL);
}
