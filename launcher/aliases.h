/* The commands of other launchers and of an MPI, which are `pando` under other names. They have the
 * form of those in launcher/commands.h. */
#ifndef PANDO_LAUNCHER_ALIASES_H
#define PANDO_LAUNCHER_ALIASES_H

#include "common/error.h"

int command_mpdboot(char **words, struct error *error);
int command_mpdcheck(char **words, struct error *error);
int command_mpdcleanup(char **words, struct error *error);

int command_mpdtrace(char **words, struct error *error);
int command_mpdallexit(char **words, struct error *error);
int command_mpdexit(char **words, struct error *error);
int command_mpdlistjobs(char **words, struct error *error);
int command_mpdkilljob(char **words, struct error *error);
int command_mpdsigjob(char **words, struct error *error);
int command_mpdringtest(char **words, struct error *error);

int command_mpirun_rsh(char **words, struct error *error);

int command_mpicc_abi(char **words, struct error *error);
int command_mpicxx(char **words, struct error *error);
int command_mpicxx_abi(char **words, struct error *error);
int command_mpifort(char **words, struct error *error);

/* The words after -pmi_args, and the rank that this starts. */
int command_singleton(char **words, struct error *error);
int command_stand_in(char **words, struct error *error);
#define STAND_IN_COMMAND "--stand-in"

#endif
