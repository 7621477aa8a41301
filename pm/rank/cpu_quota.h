/* The processor time that cgroups allow this process and its children. */
#ifndef PANDO_PM_RANK_CPU_QUOTA_H
#define PANDO_PM_RANK_CPU_QUOTA_H

/* In CPUs: the least quota of its cgroup and those above it, of version 1 or 2, as far as they are
 * mounted. INFINITY if there is none. `process` is /proc/self. */
double cpu_quota(const char *process);

#endif
