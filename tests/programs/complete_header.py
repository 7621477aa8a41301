#!/usr/bin/env python3
"""Prints an mpi.h that includes another library's, and adds what only Pando's has.

    complete_header.py FOLDER_OF_OURS OPTION...     the options make cc find theirs

So a program takes all that it can from their header, and every check of it still runs.
"""
import re
import subprocess
import sys
from typing import Iterator, List, Set


def preprocessed(options: List[str]) -> str:
    return subprocess.run(["cc", "-E", "-dD", "-P", *options, "-x", "c", "-"], check=True,
                          input="#include <mpi.h>\n", text=True, stdout=subprocess.PIPE).stdout


def names_in(code: str) -> Set[str]:
    return set(re.findall(r"\b(?:P?MPIX?|OMPI|ompi_mpi)_\w+", code))


def additions(ours: str, known: Set[str]) -> Iterator[str]:
    for macro in re.finditer(r"^#define (\w+).*", ours, re.M):
        if names_in(macro[1]) - known:
            yield macro[0]
    code = re.sub(r"^#.*", "", ours, flags=re.M)
    for declaration in re.findall(r"(?:[^;{]|\{[^}]*\})+;", code):
        if names_in(declaration) - known:
            # It may name objects that Open MPI declares too, without const.
            yield declaration.strip().replace("extern const struct", "extern struct")


def main(folder: str, options: List[str]) -> None:
    print("#pragma once", "#include_next <mpi.h>", "#include <stdint.h>", "#define PANDO_MPI 1",
          *additions(preprocessed([f"-I{folder}"]), names_in(preprocessed(options))), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
