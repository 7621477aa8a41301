"""on_terminal.py COMMAND...: runs it with a raw terminal for its output, and copies that to ours.

With HOLD set, reads nothing until that file exists."""
import contextlib
import os
import pty
import subprocess
import sys
import time
import termios
import tty

master, slave = pty.openpty()
tty.setraw(slave)
termios.tcsetwinsize(slave, (50, 200))
with subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=slave) as command:
    os.close(slave)
    while not os.path.exists(os.environ.get("HOLD", "/")):
        time.sleep(0.02)
    with contextlib.suppress(OSError):  # a terminal's end of file
        while data := os.read(master, 1 << 16):
            sys.stdout.buffer.write(data)
sys.exit(command.returncode)
