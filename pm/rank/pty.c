#include "pm/rank/pty.h"

#include <fcntl.h>
#include <stdlib.h>
#include <termios.h>

#include "common/basics.h"

/* Linux allows 4,096 by default, and gives out the lowest free number. Logins need some too. */
enum { MOST_IN_USE = 2048 };

static bool prepare(int master, const struct winsize *window)
{
    unsigned number;
    struct termios modes;
    if (ioctl(master, TIOCGPTN, &number) < 0 || number >= MOST_IN_USE || unlockpt(master) < 0 ||
        tcgetattr(master, &modes) < 0)
        return false;
    cfmakeraw(&modes);
    return tcsetattr(master, TCSANOW, &modes) == 0 && ioctl(master, TIOCSWINSZ, window) == 0;
}

bool pty_open(int ends[2], const struct winsize *window)
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ends[1] = ends[0] >= 0 && prepare(ends[0], window)
                  ? ioctl(ends[0], TIOCGPTPEER, O_WRONLY | O_NOCTTY | O_CLOEXEC)
                  : -1;
    if (ends[1] < 0)
        fd_close(&ends[0]);
    return ends[1] >= 0;
}
