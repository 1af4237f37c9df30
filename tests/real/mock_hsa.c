/* An HSA runtime with three GPUs, to link into a program. HIP first asks each GPU that it has
 * chosen for its name. This prints the GPU's number then, and fails, so that HIP goes on to the
 * next. */
#include <stdint.h>
#include <stdio.h>

enum { SUCCESS = 0, FAILURE = 0x1000, GPU = 1, GPU_COUNT = 3 };
enum { INFO_NAME = 0, INFO_DEVICE = 17, INFO_UUID = 0xa011, UUID_SIZE = 21 };

int hsa_init(void);
int hsa_system_get_major_extension_table(void);
int hsa_iterate_agents(int (*visit)(uint64_t, void *), void *context);
int hsa_agent_get_info(uint64_t agent, int attribute, void *value);

int hsa_init(void)
{
    return SUCCESS;
}

int hsa_system_get_major_extension_table(void)
{
    return SUCCESS;
}

int hsa_iterate_agents(int (*visit)(uint64_t, void *), void *context)
{
    for (uint64_t agent = 1; agent <= GPU_COUNT; agent++)
        visit(agent, context);
    return SUCCESS;
}

int hsa_agent_get_info(uint64_t agent, int attribute, void *value)
{
    static const char *const uuids[] = {"GPU-ab12000000000001", "GPU-XX", "GPU-ab34000000000002"};

    if (attribute == INFO_DEVICE)
        *(int *)value = GPU;
    else if (attribute == INFO_UUID)
        snprintf(value, UUID_SIZE, "%s", uuids[agent - 1]);
    else if (attribute == INFO_NAME)
        printf("%u\n", (unsigned)agent);
    return attribute == INFO_DEVICE || attribute == INFO_UUID ? SUCCESS : FAILURE;
}
