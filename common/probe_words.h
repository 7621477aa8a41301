/* What `pando check --network` and its job, pando-probe, say to each other.
 *
 * An order is a line "RANK WORD" on the standard input of rank 0. A report is a line on a rank's
 * standard output. Neither travels on the network that is being tested. */
#ifndef PANDO_COMMON_PROBE_WORDS_H
#define PANDO_COMMON_PROBE_WORDS_H

#define PROBE_PROGRAM "pando-probe"

/* These two go on with the partner's rank, a colon and the serial number of its probe. */
#define ORDER_CALL "call:"
#define ORDER_ANSWER "answer:"
/* Ends the probe, whatever it is doing, and starts another. */
#define ORDER_RESTART "restart"

#define REPORT_STARTED "started "    /* the new probe's serial number */
#define REPORT_READY "ready"         /* it has opened its transports */
#define REPORT_PORT "port "          /* transport, device, kind, port and speed, between tabs */
#define REPORT_NOTICE "notice "      /* text */
#define REPORT_CONNECTED "connected" /* the partner has been heard from */
#define REPORT_BUSY "busy"           /* the probe has had to wait for a core */
#define REPORT_MEASURED "measured "  /* nanoseconds of a round trip, and bytes a second */
#define REPORT_VERIFIED "verified"   /* all that the caller sent was intact */
#define REPORT_CORRUPT "corrupt "    /* text */
#define REPORT_FAILED "failed "      /* text */

#endif
