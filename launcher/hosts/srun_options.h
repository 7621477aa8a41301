/* In an allocation, HYDRA_LAUNCHER_EXTRA_ARGS holds options for srun: Slurm puts one there itself,
 * from 23.11 on. ssh and its like would refuse them. */
#ifndef PANDO_LAUNCHER_HOSTS_SRUN_OPTIONS_H
#define PANDO_LAUNCHER_HOSTS_SRUN_OPTIONS_H

/* What is left of these words for `program`, which is not srun. The caller frees it. */
char *srun_options_strip(const char *words, const char *program);

#endif
