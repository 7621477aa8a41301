#!/usr/bin/env python3
"""Prints what a module file of gfortran declares, for tests to compare.

    read_module.py symbols FILE      what a program that uses it may ask the linker for
    read_module.py arguments FILE    each procedure with the names and types of its arguments
"""
import gzip
import re
import sys


def read_symbols(path):
    """The file is nested lists. The last but one has six items for each symbol."""
    with gzip.open(path, "rt") as file:
        text = file.read().partition("\n")[2]
    stack = [[]]
    for token in re.findall(r"'[^']*'|[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            stack[-2].append(stack.pop())
        else:
            stack[-1].append(token.strip("'"))
    items = stack[0][-2]
    return {items[at]: (*items[at + 1:at + 4], items[at + 5]) for at in range(0, len(items), 6)}


def is_procedure(attributes):
    return (attributes[0] == "PROCEDURE" and not {"DUMMY", "ABSTRACT", "INTRINSIC"} & {*attributes}
            and bool({"EXTERNAL", "MODULE_PROCEDURE", "MODULE-PROC"} & {*attributes}))


def linker_names(symbols):
    for name, module, label, (attributes, *_) in symbols.values():
        is_variable = attributes[0] == "VARIABLE" and not {"DUMMY", "IN_COMMON"} & {*attributes}
        if "mpi" not in module or name.startswith("__"):
            continue
        if is_variable or "MODULE_PROCEDURE" in attributes:
            yield label or f"__{module}_MOD_{name}"
        elif is_procedure(attributes):
            yield f"{name}_"


def describe(symbols, number):
    name, _, _, (attributes, _, of_type, *_) = symbols[number]
    if attributes[0] == "PROCEDURE":
        return f"{name}:procedure"
    if of_type[0] == "ASSUMED" or "NO_ARG_CHECK" in attributes:
        return f"{name}:choice"
    kind = symbols[of_type[1]][0] if of_type[0] == "DERIVED" else of_type[0] + of_type[1]
    return f"{name}:{kind.lower()}" + "[]" * ("DIMENSION" in attributes) + "?" * (
        "OPTIONAL" in attributes)


def arguments(symbols):
    for name, _, _, (attributes, *details) in symbols.values():
        if name.startswith("mpi") and is_procedure(attributes) and attributes[3] != "UNKNOWN":
            yield " ".join([name, *(describe(symbols, number) for number in details[4])])


if __name__ == "__main__":
    action = {"symbols": linker_names, "arguments": arguments}[sys.argv[1]]
    print(*sorted(set(action(read_symbols(sys.argv[2])))), sep="\n")
