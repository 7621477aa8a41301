"""Types at an interactive bash on a pseudo-terminal: terminal.py SCENE, with pando on PATH."""
import os
import pty
import select
import sys
import time
from pathlib import Path

DEADLINE_S = 30


class Terminal:
    def __init__(self):
        self.shell, self.fd = pty.fork()
        if self.shell == 0:
            os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "PS1": "$ "})
        self.screen = ""

    def type(self, text):
        os.write(self.fd, text.encode())

    def until(self, what, condition):
        end = time.monotonic() + DEADLINE_S
        while not condition():
            if time.monotonic() > end:
                sys.exit(f"never saw {what}; the screen shows:\n{self.screen}")
            if select.select([self.fd], [], [], 0.02)[0]:
                self.screen += os.read(self.fd, 4096).decode()

    def expect(self, text):
        self.until(repr(text), lambda: text in self.screen)
        self.screen = self.screen.partition(text)[2]

    def close(self):
        self.expect("$ ")
        self.type("exit\n")
        os.waitpid(self.shell, 0)


def states():
    stats = (Path(f"/proc/{pid}/stat").read_text() for pid in Path("pids").read_text().split())
    return [stat.rpartition(")")[2].split()[0] for stat in stats]


def prompt(terminal):
    terminal.type("""pando run sh -c 'printf "N%s= " ""; read n; echo "twice $((2 * n))"'\n""")
    terminal.expect("N= ")
    terminal.type("21\n")
    terminal.expect("twice 42")


def suspend(terminal):
    terminal.type("pando run --launcher local -host a,b sh -c "
                  "'echo $$ >>pids; echo up-$PMI_RANK; exec sleep 600'\n")
    terminal.until("both ranks", lambda: "up-0" in terminal.screen and "up-1" in terminal.screen)
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.until("stopped ranks", lambda: states() == ["T", "T"])
    terminal.type("fg\n")
    terminal.until("resumed ranks", lambda: states() == ["S", "S"])
    terminal.type("\x03")
    terminal.expect("pando: the job was ended by SIGINT")
    terminal.type("echo status-$?\n")
    terminal.expect("status-130")


def background(terminal):
    terminal.type("pando run sh -c 'echo up-$PMI_RANK; read word; echo got-$word' &\n")
    terminal.expect("up-0")
    terminal.type("echo for-the-$((1 + 1))nd; jobs\n")
    terminal.expect("for-the-2nd")
    terminal.expect("Running")
    terminal.type("echo turn-$((1 + 1)); fg\n")
    terminal.expect("turn-2")
    terminal.type("this\n")
    terminal.expect("got-this")


def script(terminal):
    terminal.type("""bash -c "pando run sh -c 'echo up-\\$PMI_RANK; sleep 600'; touch next"\n""")
    terminal.expect("up-0")
    terminal.type("\x03")
    terminal.expect("ended by SIGINT")
    terminal.expect("$ ")
    assert not Path("next").exists()
    terminal.type("\n")


def main():
    terminal = Terminal()
    scenes = {scene.__name__: scene for scene in (prompt, suspend, background, script)}
    scenes[sys.argv[1]](terminal)
    terminal.close()


main()
