/* Gives each rank of a host its share of the cores, for a CPU device.
 *
 * Unless it is told otherwise, Open MPI binds each rank of a small job to one core. PoCL then starts a thread
 * for every core of the host, and they all crowd that one. */
#include "module.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* PMIx, through which Open MPI's ranks talk to their launcher. Its standard fixes these layouts, and Open MPI
 * does not install its headers. */
typedef struct {
    char job[256];
    uint32_t rank;
} pmix_process;

typedef struct {
    uint16_t type;
    char *string;
} pmix_value;

__attribute__((weak, visibility("default"))) int PMIx_Get(const pmix_process *process, const char *key,
                                                          const void *options, size_t option_count,
                                                          pmix_value **value);

static bool job_setting_has(const char *key, const char *part)
{
    enum { PMIX_STRING = 3 };
    pmix_process every_rank = {.rank = UINT32_MAX - 1};
    const char *job = getenv("PMIX_NAMESPACE");
    pmix_value *value = NULL;
    if (!PMIx_Get || !job)
        return false;
    snprintf(every_rank.job, sizeof every_rank.job, "%s", job);
    if (PMIx_Get(&every_rank, key, NULL, 0, &value) != 0 || value->type != PMIX_STRING)
        return false;
    const bool has_part = strstr(value->string, part);
    free(value->string);
    free(value);
    return has_part;
}

/* Version 5 has its policies in PMIx, where only a binding that nobody chose is marked as optional. Version 4
 * passes on what was chosen in the environment. */
static bool is_bound_by_default(void)
{
    if (getenv("PRTE_LAUNCHED"))
        return job_setting_has("pmix.bindto", ":IF-SUPPORTED") &&
               (job_setting_has("pmix.mapby", "BYCORE") || job_setting_has("pmix.mapby", "BYNUMA"));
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
