/* Gives gcov's counters pages of their own, for counters.c to map a file over. */
SECTIONS {
    .counters : ALIGN(CONSTANT(MAXPAGESIZE)) {
        counters_begin = .;
        *(.bss.__gcov0.*)
        . = ALIGN(. + 1, CONSTANT(MAXPAGESIZE));
        counters_end = .;
    }
}
INSERT BEFORE .bss;
