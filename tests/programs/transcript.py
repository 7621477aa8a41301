#!/usr/bin/env python3
"""Runs the commands of a page of the manual as they are printed, and compares their output.

    transcript.py PAGE [HEADING COMMAND]...
    transcript.py --c-examples PAGE...

A block of kind `console` holds commands after "$ ", each followed by its output. All run in one
shell, in the current directory. A block after "Save this as `NAME`:" is written to that file.
Each COMMAND sets the scene for the section under HEADING.

With --c-examples, only those blocks run which follow a C example that begins with /* NAME.c */.
"""
import pathlib
import re
import shlex
import subprocess
import sys

PARTS = re.compile(r"^#+ (?P<heading>[^\n]*)$"
                   r"|(?:Save this as `(?P<file>[^`]+)`:\n\n)?"
                   r"^```(?P<kind>\w*)\n(?P<body>.*?)^```$", re.M | re.S)
C_EXAMPLE = re.compile(r"^```c\n/\* (\w+)\.c \*/\n(.*?)^```\n\n(```console\n.*?^```$)", re.M | re.S)
MAIN = """int main(int argc, char **argv) {
int rank, size;
MPI_Init(&argc, &argv);
MPI_Comm_rank(MPI_COMM_WORLD, &rank);
MPI_Comm_size(MPI_COMM_WORLD, &size);
%s
return MPI_Finalize();
}
"""

# What differs from one run to the next.
MEASURED = [
    (r"(init_ms=|^real |^user |^sys )[\d.]+", r"\1N"),
    (r"<?[\d.]+ m?s\b", "TIME"),
    (r" +TIME +TIME +TIME +\|.*", ""),
    (r"^(put|gets|channel|tree)  .*", lambda line: re.sub(r"\d+", "N", line.group())),
]


def steady(output):
    """The lines without their measurements, and sorted, since ranks print in any order."""
    for pattern, replacement in MEASURED:
        output = re.sub(pattern, replacement, output, flags=re.M)
    return sorted(output.splitlines())


def read_page(text, scenes):
    """Returns a script, and the commands in it with the output that the page shows."""
    script, steps = [], []
    for part in PARTS.finditer(text):
        if part["heading"]:
            script.append(scenes.pop(part["heading"], ""))
        elif part["file"]:
            script.append(f"printf %s {shlex.quote(part['body'])} >{shlex.quote(part['file'])}")
        elif part["kind"] == "console":
            for step in re.split(r"(?m)^\$ ", part["body"])[1:]:
                command, _, shown = step.partition("\n")
                record = f".step{len(steps)}"
                # The subshell hands the status on to a command that prints it.
                script.append(f"{{ {command}\n}} >{record} 2>&1\n"
                              f"status=$?; echo $status >{record}.status; (exit $status)")
                steps.append((command, shown, record))
        else:
            sys.exit(f"nothing runs or saves this block:\n{part['body']}")
    if scenes:
        sys.exit(f"the page has no such heading: {list(scenes)}")
    return "\n".join(script), steps


def check(text, scenes):
    script, steps = read_page(text, scenes)
    subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, check=False)
    following = [command for command, _, _ in steps[1:]] + [""]
    faults = []
    for (command, shown, record), next_command in zip(steps, following):
        output = pathlib.Path(record).read_text()
        status = int(pathlib.Path(record + ".status").read_text())
        if steady(output) != steady(shown) or (status and next_command != "echo $?"):
            faults.append(f"$ {command}\nThe page shows:\n{shown}"
                          f"It ended with {status}, and printed:\n{output}")
    if faults:
        sys.exit("\n".join(faults))
    return len(steps)


def check_c_examples(pages):
    examples = [each for page in pages for each in C_EXAMPLE.findall(page.read_text())]
    for name, code, commands in examples:
        code = code if "int main" in code else MAIN % code
        subprocess.run(["pando", "cc", "-Wall", "-Werror", "-o", name, "-x", "c", "-"], check=True,
                       input=f"#include <mpi.h>\n#include <stdio.h>\n{code}".encode())
        check(commands, {})
    return len(examples)


first, *rest = sys.argv[1:]
if first == "--c-examples":
    print(check_c_examples(map(pathlib.Path, rest)), "examples")
else:
    print(check(pathlib.Path(first).read_text(), dict(zip(rest[::2], rest[1::2]))), "commands")
