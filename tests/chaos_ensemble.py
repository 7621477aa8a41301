"""A round of tests/chaos on a booted tree: jobs wait and run while hosts are added and drained, and
processes are killed or stalled.

It fails on a hang, on a failure with no reason given, on status 0 without a job's whole output, on
any failure if nothing was struck, on a slot that two ranks have, on slots that do not come back,
on a live daemon that stays out of the tree, and on whatever is left after the halt.
"""
import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DEADLINE, HOST_TIMEOUT, SLOTS = 60, 2, 2
# A rank locks one of its daemon's slots, and outlives a SIGTERM a little.
RANK = f"""trap 'sleep 0.05; exit 1' TERM
for slot in $(seq {SLOTS}) none; do exec 9>$PANDO_TMPDIR/slot.$PPID.$slot; flock -n 9 && break; done
sleep $0 9>&-; echo done"""


def marked(mark):
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"CHAOS={mark}\0".encode() in (process / "environ").read_bytes():
                found[int(process.name)] = (process / "comm").read_text().strip()
    return found


def until(condition, complaint):
    end = time.monotonic() + DEADLINE
    while not (result := condition()):
        assert time.monotonic() < end, complaint()
        time.sleep(0.05)
    return result


class Round:
    def __init__(self, dice, mark, base):
        self.dice, self.mark, self.base = dice, mark, Path(base)
        self.environment = os.environ | {"CHAOS": mark, "PANDO_TMPDIR": base}
        self.hosts = [f"n{i}" for i in range(dice.randint(2, 6))]
        self.story, self.struck = [], set()

    def pando(self, *words):
        result = subprocess.run(["pando", *words], stdin=subprocess.DEVNULL, capture_output=True,
                                text=True, env=self.environment, timeout=DEADLINE)
        shown = " ".join(word for word in words if word != RANK)
        self.story.append(f"{shown}: {result.returncode} {result.stderr.strip()}")
        assert result.returncode <= 0 or "pando: " in result.stderr, f"{shown} gave no reason"
        return result

    def nodes(self):
        result = self.pando("nodes", "--json")
        return json.loads(result.stdout)["nodes"] if result.returncode == 0 else None

    def run(self, alias, ranks, seconds):
        result = self.pando("run", "--name", "default", "--wait", "-a", alias, "-n", str(ranks),
                            "sh", "-c", RANK, str(seconds))
        assert result.returncode or result.stdout == "done\n" * ranks, f"{alias} lost output"
        if result.returncode == 0 or self.struck:
            return "ran" if result.returncode == 0 else "failed"
        assert "'pando kill'" in result.stderr or "for ever" in result.stderr, f"{alias} failed"
        return "withdrawn" if "'pando kill'" in result.stderr else "refused"

    def change(self, what, *words):
        result = self.pando(*words)
        return what if result.returncode == 0 else f"not {what}"

    def strike(self, choice, names, how, seconds):
        pids = sorted(pid for pid, name in marked(self.mark).items() if name in names)
        with contextlib.suppress(IndexError, ProcessLookupError):
            pid = pids[int(choice * len(pids))]
            self.struck.update(names)
            self.story.append(f"{how.name} to {names[0]} {pid}, for {seconds} s")
            os.kill(pid, how)
            if how == signal.SIGSTOP:
                time.sleep(seconds)
                os.kill(pid, signal.SIGCONT)
            return "stalled" if how == signal.SIGSTOP else "killed"
        return "nothing struck"

    def plan(self):
        """Each step has a moment, a function and its arguments."""
        dice, count = self.dice, self.dice.randint(4, 12)
        steps = [(self.run, f"job{i}", dice.choice([1, 1, 2, 2, 2, 3]), dice.choice([0, 0.1, 0.3]))
                 for i in range(count)]
        for _ in range(dice.randint(1, 3)):
            added = dice.choice([*self.hosts, "x", "x", "y", "z"])
            steps.append(dice.choice([
                (self.change, "added", "boot", "--add", "-host", f"{added}:{SLOTS}"),
                (self.change, "drained", "halt", "--drain", dice.choice(self.hosts[2:] + ["x"])),
                (self.change, "signalled", "kill", f"job{dice.randrange(count)}")]))
        for _ in range(dice.choice([0, 1, 1, 2, 3])):
            steps.append((self.strike, dice.random(), *dice.choice([
                (["pandod"], signal.SIGSTOP, dice.choice([0.2, HOST_TIMEOUT + 1])),
                (["pandod"], signal.SIGSTOP, HOST_TIMEOUT + 0.5),
                (["pandod", "pando-keeper"], signal.SIGKILL, 0),
                (["pando"], signal.SIGKILL, 0), (["sh"], signal.SIGKILL, 0)])))
        return [(dice.uniform(0, 0.5), *step) for step in steps]

    def has_healed(self):
        nodes = self.nodes()
        daemons = {pid for pid, name in marked(self.mark).items() if name == "pandod"}
        return not daemons or (nodes is not None and
                               {node["pid"] for node in nodes if node["state"] == "up"} == daemons)

    def check_end(self):
        until(self.has_healed, lambda: f"{marked(self.mark)} are not {self.nodes()}")
        if (nodes := self.nodes()) is None:
            assert "pando-keeper" in self.struck, "the tree has gone, with no daemon killed"
            return
        self.struck.clear()
        if slots := sum(node["slots"] for node in nodes if node["state"] == "up"):
            assert self.run("all", slots, 0.05) == "ran", "the slots have not come back"
        assert json.loads(self.pando("jobs", "--json").stdout)["waiting"] == []
        assert self.pando("halt").returncode == 0, "the halt failed"

    def play(self):
        assert self.pando("boot", "--launcher", "local", "--fanout", str(self.dice.randint(1, 3)),
                          "--host-timeout", str(HOST_TIMEOUT), "-host",
                          ",".join(f"{host}:{SLOTS}" for host in self.hosts)).returncode == 0
        steps = self.plan()
        with ThreadPoolExecutor(len(steps)) as pool:
            outcomes = list(pool.map(lambda step: time.sleep(step[0]) or step[1](*step[2:]), steps))
        # The ranks of a daemon that has died have another parent, and so the wrong slots.
        counts_slots = "pando-keeper" not in self.struck
        self.check_end()
        assert not (counts_slots and list(self.base.glob("slot.*.none"))), "a slot had two ranks"
        until(lambda: not marked(self.mark), lambda: f"left {marked(self.mark)}")
        return outcomes


def play_ensemble(dice, mark):
    """Returns what became of each step."""
    with tempfile.TemporaryDirectory() as base:
        game = Round(dice, mark, base)
        try:
            return game.play()
        except (AssertionError, subprocess.TimeoutExpired) as fault:
            for pid in marked(mark):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            raise AssertionError("\n".join([str(fault), *game.story[:60]])) from None
