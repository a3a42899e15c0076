/* Gives each rank of a host its share of the cores, for a CPU device.
 *
 * Unless it is told otherwise, Open MPI binds each rank of a small job to one core. PoCL then starts a thread
 * for every core of the host, and they all crowd that one. */
#include "module.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_bound_by_default(void)
{
    static const char *const choices[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_rmaps_base_mapping_policy", "OMPI_MCA_orte_rankfile",      NULL};
    for (const char *const *choice = choices; *choice; choice++)
        if (getenv(*choice))
            return false;
    return getenv("OMPI_MCA_orte_bound_at_launch");
}

/* (ranks on this host) -> this rank's cores. It must come before the driver starts. */
int module_share_cores(lua_State *L)
{
    const int ranks = (int)module_check_integer(L, 1, "ranks", 1, INT_MAX);
    cpu_set_t own;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        return 0;
    /* The kernel cuts a request for every core down to those that the job may use. */
    CPU_ZERO(&allowed);
    for (int core = 0; core < CPU_SETSIZE; core++)
        CPU_SET(core, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);

    int share = CPU_COUNT(&allowed) > ranks ? CPU_COUNT(&allowed) / ranks : 1;
    if (CPU_COUNT(&own) >= share || !is_bound_by_default()) {
        sched_setaffinity(0, sizeof own, &own);
        share = CPU_COUNT(&own) < share ? CPU_COUNT(&own) : share;
    }
    char count[16];
    snprintf(count, sizeof count, "%d", share);
    /* The second is its name from PoCL 4 on. */
    if (!getenv("POCL_MAX_PTHREAD_COUNT") && !getenv("POCL_CPU_MAX_CU_COUNT")) {
        setenv("POCL_MAX_PTHREAD_COUNT", count, false);
        setenv("POCL_CPU_MAX_CU_COUNT", count, false);
    }
    lua_pushinteger(L, share);
    return 1;
}
