"""The forms that a row has in Fortran: its dummy arguments, and its names for gfortran's linker.

The table says most of it, and fortran/differences.table the rest. A row that is left with a
parameter of no Fortran type, such as a `raw` one, is for C alone.
"""
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Optional, Set, Tuple

from . import c_header, kinds, table

DIFFERENCES = Path(__file__).resolve().parent.parent / "fortran/differences.table"
NUMBERS = {"int": "integer", "MPI_Aint": "address", "MPI_Offset": "offset", "MPI_Count": "count",
           "double": "double"}
# For the kinds whose C type does not tell: the type in mpif.h and in mpi_f08, and the shape.
TYPES: Dict[str, Tuple[str, str, str]] = {
    "bool": ("logical", "logical", ""),
    "string": ("character", "character", ""),
    "buffer": ("choice", "choice", ""),
    "buffer_or_in_place": ("choice", "choice", ""),
    "callback": ("procedure", "procedure", ""),
    "status": ("integer", "MPI_Status", ""),
    "weights": ("integer", "integer", "*"),
    # The rest are Fortran's alone.
    "label": ("character", "character", ""),  # keeps its leading blanks
    "logical": ("logical", "logical", ""),  # which C too takes by address
    "address_of": ("choice", "choice", ""),  # only its address matters
    "storage": ("choice", "choice", ""),  # contiguous memory that MPI keeps
    "base": ("address", "c_ptr", ""),
    "detached": ("choice", "c_ptr", ""),
    "value": ("address", "address", ""),  # `void *` in C
    "narrow_value": ("integer", "integer", ""),
    "narrow": ("integer", "integer", ""),  # MPI_Aint in C
    "position": ("integer", "integer", ""),  # an index, from 1
    "limit": ("integer", "integer", ""),  # of the string that follows
    "room": ("integer", "integer", ""),  # the same, to which C adds 1 for its terminator
    "ranges": ("integer", "integer", "3, *"),
    "errcodes": ("integer", "integer", "*"),
    "argv": ("character", "character", "*"),
    "commands": ("character", "character", "*"),
    "argvs": ("character", "character", "count, *"),
    "request_by_address": ("integer", "MPI_Request", ""),
    "status_array": ("integer", "integer", "MPI_STATUS_SIZE"),
    "status_type": ("MPI_Status", "MPI_Status", ""),
}
# The program may pass a constant such as MPI_STATUS_IGNORE for these, so they are never OUT.
WITHOUT_INTENT = ("status", "weights", "errcodes")


class Argument(NamedTuple):
    """A parameter, with the words of either table."""
    name: str
    direction: str
    kind: str
    callback: str  # the name of its type, without MPI_
    length: str


class Dummy(NamedTuple):
    name: str
    # integer, address, offset, count, double, logical, character, choice, c_ptr, procedure, or
    # the name of a derived type such as MPI_Comm
    type: str
    intent: str  # IN, OUT, INOUT or nothing
    shape: str  # what stands in its parentheses; nothing for a scalar or a choice
    is_asynchronous: bool
    interface: str  # of a procedure, such as MPI_User_function
    argument: Argument


class Routine(NamedTuple):
    name: str  # the generic one, which large counts share
    c_name: str
    dummies: List[Dummy]  # without ierror
    has_ierror: bool
    result: str  # the type of a function; nothing for a subroutine
    is_f08: bool
    is_large: bool
    marks: Set[str]
    c_parameters: List[str]  # with those that Fortran lacks

    @property
    def has_choice(self) -> bool:
        return any(dummy.type == "choice" for dummy in self.dummies)

    @property
    def specific(self) -> str:
        """The standard's name of the specific procedure, as MPI_Send_c_f08ts."""
        return self.c_name + ("_f08" + "ts" * self.has_choice if self.is_f08 else "")

    @property
    def is_ambiguous(self) -> bool:
        """Whether only addresses have become counts, so that no generic can tell the two apart."""
        return "ambiguous" in self.marks


class Difference(NamedTuple):
    pattern: str
    arguments: List[Argument]
    marks: Set[str]


def symbol(specific: str) -> str:
    return specific.lower() + "_"


def read_argument(text: str) -> Argument:
    found = re.fullmatch(table.PARAMETER, text)
    if not found:
        raise table.Fault(f"{DIFFERENCES.name}: '{text}' is no parameter")
    return Argument(found["name"], found["direction"] or "in", found["kind"], found["type"] or "",
                    found["length"] or "")


def read_differences() -> Iterator[Difference]:
    for _, lines in table.entries(DIFFERENCES):
        pattern, _, rest = lines[0].partition("(")
        arguments, _, marks = rest.rpartition(")")
        yield Difference(pattern,
                         [read_argument(each) for each in table.split(arguments, ",") if each],
                         {mark[1:] for mark in marks.split()})


def type_of(argument: Argument, is_f08: bool, is_large: bool) -> str:
    """Nothing if Fortran has none."""
    if argument.kind in TYPES:
        return TYPES[argument.kind][is_f08]
    if argument.kind == "raw":
        return ""
    kind = kinds.KINDS.get(argument.kind, kinds.KINDS["int"])  # else it is an enumeration
    if kind.null and kind.c != "int":
        return kind.c if is_f08 else "integer"
    return NUMBERS.get(kind.c_large if is_large and kind.c_large else kind.c, "")


def shape_of(argument: Argument, is_f08: bool) -> str:
    if argument.kind == "status" and not is_f08:
        return "MPI_STATUS_SIZE" + ", *" * bool(argument.length)
    return "*" if argument.length else TYPES.get(argument.kind, ("", "", ""))[2]


def outlives_call(name: str, arguments: List[Argument]) -> bool:
    """Whether the call may use its buffers and arrays after it has returned."""
    return name.endswith(("_begin", "_end")) or any(
        (each.kind, each.direction) == ("request", "out") or each.name == "target_rank"
        for each in arguments)


def dummy_of(argument: Argument, is_f08: bool, is_large: bool, is_pending: bool) -> Dummy:
    of_type, intent = type_of(argument, is_f08, is_large), argument.direction.upper()
    if (of_type == "procedure" or (of_type == "choice" and intent != "IN")
            or (argument.kind in WITHOUT_INTENT and intent == "OUT")):
        intent = ""
    is_asynchronous = (argument.kind in ("address_of", "storage")
                       or (is_pending and (of_type == "choice" or bool(argument.length))))
    return Dummy(argument.name, of_type, intent, shape_of(argument, is_f08), is_asynchronous,
                 f"MPI_{argument.callback}" * (of_type == "procedure"), argument)


def routine_of(c_name: str, arguments: List[Argument], result: str, marks: Set[str],
               is_f08: bool) -> Optional[Routine]:
    is_large, is_pending = c_name.endswith("_c"), outlives_call(c_name, arguments)
    dummies = [dummy_of(each, is_f08, is_large, is_pending) for each in arguments
               if each.kind != "none"]
    if (not all(each.type and "MPIX" not in each.interface for each in dummies)
            or (is_f08 and "old" in marks) or (is_large and not is_f08)):
        return None
    has_callback = any(each.interface for each in dummies)
    if is_large and not has_callback and "large" not in marks and all(
            type_of(each.argument, True, False) in (each.type, "address") for each in dummies):
        marks = marks | {"ambiguous"}
    result = "" if "subroutine" in marks else result
    name = c_name[:-2] if is_large and not has_callback else c_name
    return Routine(name, c_name, dummies, not result and "no_ierror" not in marks, result, is_f08,
                   is_large, marks, [each.name for each in arguments])


def functions(chapters: List[table.Chapter]) -> Iterator[Tuple[str, List[Argument], str, Set[str]]]:
    """Yields the name in C, the arguments, the result and the marks of each."""
    differences = list(read_differences())
    for row in (row for chapter in chapters for row in chapter.rows):
        result = NUMBERS.get(c_header.result_of(row).kind.c) if "returns" in row.marks else ""
        if "tool" in row.marks or result is None:
            continue
        own = [each for each in differences if fnmatchcase(row.name, each.pattern)]
        changed = {argument.name: argument for each in own for argument in each.arguments}
        marks = set(row.marks).union(*(each.marks for each in own))
        for is_large in c_header.sizes(row):
            for form in c_header.forms(row, is_large):
                arguments = [changed.get(each.name) or Argument(
                    each.name, each.direction, each.kind_name, each.type, each.length)
                    for each in row.parameters + form.further]
                yield form.name, arguments, result, marks
    for each in differences:
        if "new" in each.marks:
            yield f"MPI_{each.pattern}", each.arguments, "", each.marks


def routines(chapters: List[table.Chapter], is_f08: bool) -> List[Routine]:
    """Those of mpi_f08, or those of mpif.h and `use mpi`."""
    found = (routine_of(*function, is_f08) for function in functions(chapters))
    return [routine for routine in found if routine]
