"""The names and prototypes that a row has in C, and mpi.h."""
import re
from typing import Iterator, List, NamedTuple, Tuple

from . import kinds
from .table import Chapter, Parameter, Row, read_parameter

FORM_INFO = read_parameter("info? info", {})
FORM_REQUEST = read_parameter("out request request", {})


class Form(NamedTuple):
    name: str
    kind: str  # the core's
    further: List[Parameter]


def sizes(row: Row) -> List[bool]:
    """For each form of the row's counts, whether it is the large one."""
    if "large" in row.marks:
        return [True]
    has_large = any(parameter.kind.c_large for parameter in row.parameters)
    return [False, True] if has_large and "small" not in row.marks else [False]


def forms(row: Row, is_large: bool) -> List[Form]:
    prefix, suffix = "MPIX_" if "extension" in row.marks else "MPI_", "_c" * is_large
    blocking = Form(f"{prefix}{row.name}{suffix}", "FORM_BLOCKING", [])
    if "forms" not in row.marks:
        return [blocking]
    return [blocking,
            Form(f"{prefix}I{row.name.lower()}{suffix}", "FORM_NONBLOCKING", [FORM_REQUEST]),
            Form(f"{prefix}{row.name}_init{suffix}", "FORM_PERSISTENT", [FORM_INFO, FORM_REQUEST])]


def other_names(row: Row, is_large: bool) -> List[str]:
    return [] if is_large else [f"MPI_{name}" for name in row.marks.get("also", [])]


def result_of(row: Row) -> Parameter:
    return read_parameter(f"{row.marks.get('returns', ['int'])[0]} result", {})


def declare(of_type: str, name: str) -> str:
    inner = re.search(r"(?<=\(\*)\)|\[", of_type)
    at = inner.start() if inner else len(of_type)
    return f"{of_type[:at].strip()} {name}{of_type[at:]}".replace("* ", "*")


def value_type(parameter: Parameter, is_large: bool) -> str:
    return parameter.kind.c_large if is_large and parameter.kind.c_large else parameter.kind.c


def argument_type(parameter: Parameter, is_large: bool) -> str:
    value, const = value_type(parameter, is_large), "const " * (parameter.direction == "in")
    if parameter.kind_name in kinds.ADDRESSES:
        return const + value
    if parameter.length or parameter.kind_name == "status":
        return f"{const}{value} *"
    return value if const or value == "void *" else f"{value} *"


def parameter_list(parameters: List[Parameter], is_large: bool, prefix: str = "") -> str:
    return ", ".join("..." if each.type == "..." else
                     declare(argument_type(each, is_large), prefix + each.name)
                     for each in parameters) or "void"


def functions(chapters: List[Chapter]) -> Iterator[Tuple[str, str, str]]:
    """Yields the name, result and parameters of each."""
    for row in (row for chapter in chapters for row in chapter.rows):
        for is_large in sizes(row):
            for form in forms(row, is_large):
                parameters = parameter_list(row.parameters + form.further, is_large)
                for name in [form.name] + other_names(row, is_large):
                    yield name, result_of(row).kind.c, parameters


def text(chapters: List[Chapter], template: str, callbacks: str) -> str:
    declared = sorted(functions(chapters))
    template = template.replace("@CALLBACKS@\n", callbacks)
    return template.replace("@PROTOTYPES@", "\n".join(
        f"{result} {prefix}{name}({parameters});"
        for prefix in ("", "P") for name, result, parameters in declared))
