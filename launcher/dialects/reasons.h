/* What the tables of several launchers say alike. */
#ifndef PANDO_LAUNCHER_DIALECTS_REASONS_H
#define PANDO_LAUNCHER_DIALECTS_REASONS_H

#define IS_DEFAULT "that is the default"
#define WHOLE_LINES "lines are always passed on whole, and at once"
#define NO_SUCH_DAEMONS "it tunes that launcher's own daemons"
#define NO_GDB                                                                                 \
    "Pando starts no debugger; use 'pando status --stacks', or run 'xterm -e gdb PROGRAM' as " \
    "the program"
#define NO_TOTALVIEW "Pando starts no debugger; let it start Pando: totalview --args pando run ..."
#define NO_XTERM "Pando opens no windows; run 'xterm -e PROGRAM' as the program"
#define NO_NAME_SERVER \
    "Pando is its own name server; run 'pando boot', and the jobs of that tree share their names"
#define NO_CHECKPOINTS "Pando takes no checkpoints; let the program write its own"
#define NO_ARCHITECTURES "hosts are not chosen by their architecture; name them with -host"
#define NO_SPECIFICATION "that format is each launcher's own; use -configfile"

#endif
