"""Fortran's constants, which are derived from those of an ABI's mpi.h.in, and mpif.h."""
import re
from typing import Dict, Iterator, List, NamedTuple

from .fortran_signature import Routine

MARGIN = " " * 6  # fixed form starts in column 7
KINDS = {"address": "MPI_ADDRESS_KIND", "offset": "MPI_OFFSET_KIND", "count": "MPI_COUNT_KIND"}
DEFINITION = re.compile(r"^#define (MPI_(?!T_)\w+) "
                        r"\(?(?:\((MPI_\w+)\))?(-?[0-9]\w*|MPI_\w+)\)?$", re.MULTILINE)
# Each of C's predefined keys gives an address. The next number is Fortran's, and gives the value.
KEY = re.compile(r"MPI_(TAG_UB|HOST|IO|WTIME_IS_GLOBAL|UNIVERSE_SIZE|LASTUSEDCODE|APPNUM"
                 r"|WIN_(BASE|SIZE|DISP_UNIT|CREATE_FLAVOR|MODEL))")


class Constant(NamedTuple):
    value: int
    c_type: str = ""  # that of a cast


def constants(c_template: str) -> Dict[str, Constant]:
    found = {"MPI_INTEGER_KIND": Constant(4), **{name: Constant(8) for name in KINDS.values()}}
    for name, c_type, text in DEFINITION.findall(c_template):
        if text in found:
            found[name] = found[text]
            continue
        value = int(text, 0)
        if value >= 1 << 31:
            value -= 1 << 32
        if name.startswith("MPI_F_"):  # the size of a status, and its indices from 0
            name, value = name.replace("_F_", "_"), value + (name != "MPI_F_STATUS_SIZE")
        elif name.startswith("MPI_MAX_"):  # with no terminator
            value -= 1
        elif KEY.fullmatch(name):
            value += 1
        found[name] = Constant(value, c_type)
    return found


def declare_constants(c_template: str, is_f08: bool) -> Iterator[str]:
    for name, (value, c_type) in constants(c_template).items():
        if c_type == "MPI_Offset":
            yield f"{MARGIN}INTEGER(MPI_OFFSET_KIND) {name}"
            yield f"{MARGIN}PARAMETER ({name} = {value})"
        elif c_type and is_f08:
            yield f"{MARGIN}TYPE({c_type}), PARAMETER :: {name} = {c_type}({value})"
        else:
            yield f"{MARGIN}INTEGER, PARAMETER :: {name} = {value}"


def type_text(of_type: str) -> str:
    """Declares a type of fortran_signature. A double stays one under -fdefault-real-8."""
    if of_type in KINDS:
        return f"INTEGER({KINDS[of_type]})"
    return {"integer": "INTEGER", "logical": "LOGICAL", "double": "REAL(8)", "choice": "TYPE(*)",
            "character": "CHARACTER(*)"}.get(of_type, f"TYPE({of_type})")


def fill(template: str, parts: Dict[str, List[str]]) -> str:
    return re.sub(r"@(\w+)@", lambda found: "\n".join(parts[found[1]]), template)


def text(routines: List[Routine], template: str, c_template: str, sentinels: str) -> str:
    return fill(template, {
        "CONSTANTS": list(declare_constants(c_template, False)),
        "SENTINELS": sentinels.splitlines(),
        "FUNCTIONS": [f"{MARGIN}{type_text(each.result)}, EXTERNAL :: {prefix}{each.name.upper()}"
                      for each in routines if each.result for prefix in ("", "P")]})
