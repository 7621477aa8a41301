"""The source of the modules mpi and mpi_f08."""
from typing import Dict, Iterator, List

from . import kinds
from .fortran_header import declare_constants, fill, type_text
from .fortran_signature import Dummy, Routine

HANDLES = [kind.c for kind in kinds.KINDS.values() if kind.null and kind.c != "int"]
# The name of each specific procedure of MPI_Sizeof ends in one of these.
SIZED = {"character": "CHARACTER", "logical": "LOGICAL",
         **{f"xint{bits}": f"INTEGER(int{bits})" for bits in (8, 16, 32, 64)},
         **{f"x{name}{bits}": f"{name.upper()}(real{bits})"
            for name in ("real", "complex") for bits in (32, 64, 128)}}

Declarations = Dict[str, str]  # by the name of the dummy argument, in their order


def procedure(prefix: str, name: str, dummies: Declarations, result: str = "") -> List[str]:
    """An interface body. That of a module procedure sees its module without an import."""
    word = "FUNCTION" if result else "SUBROUTINE"
    return [f"{prefix} {word} {name}( &".lstrip(), ", &\n".join(dummies) + ")",
            *["IMPORT"] * ("MODULE" not in prefix),
            *(f"{text} :: {dummy}" for dummy, text in dummies.items()),
            *[f"{result} :: {name}"] * bool(result), f"END {word}"]


def interface(generic: str, lines: List[str]) -> List[str]:
    return [f"INTERFACE {generic}".rstrip(), *lines, "END INTERFACE"]


def handle_types() -> Iterator[str]:
    for name in HANDLES:
        yield from (f"TYPE, BIND(C), PUBLIC :: {name}", "INTEGER(c_int) :: MPI_VAL", "END TYPE")
        operands = dict.fromkeys("xy", f"TYPE({name}), INTENT(IN)")
        for operator, suffix in (("==", "eq"), ("/=", "neq")):
            yield from interface(f"OPERATOR({operator})", procedure(
                "ELEMENTAL MODULE", f"{name}_{suffix}", operands, "LOGICAL"))


def sizeof() -> List[str]:
    return interface("MPI_Sizeof", [line for suffix, text in SIZED.items() for line in procedure(
        "MODULE", f"MPI_Sizeof_{suffix}", {"x": f"{text}, DIMENSION(..)",
                                           "size": "INTEGER, INTENT(OUT)",
                                           "ierror": "INTEGER, OPTIONAL, INTENT(OUT)"})])


def callback_types() -> Dict[str, Declarations]:
    address, pointer = type_text("address"), "TYPE(c_ptr), VALUE"
    datatype, state = {"datatype": "TYPE(MPI_Datatype)"}, {"extra_state": address}
    ierror = {"ierror": "INTEGER"}
    found = {
        "MPI_Grequest_query_function": {**state, "status": "TYPE(MPI_Status)", **ierror},
        "MPI_Grequest_free_function": {**state, **ierror},
        "MPI_Grequest_cancel_function": {**state, "complete": "LOGICAL", **ierror},
        "MPI_Datarep_extent_function": {**datatype, "extent": address, **state, **ierror}}
    for suffix, count in (("", "INTEGER"), ("_c", type_text("count"))):
        found[f"MPI_User_function{suffix}"] = {"invec": pointer, "inoutvec": pointer, "len": count,
                                               **datatype}
        found[f"MPI_Datarep_conversion_function{suffix}"] = {
            "userbuf": pointer, **datatype, "count": count, "filebuf": pointer,
            "position": type_text("offset"), **state, **ierror}
    for name in ("Comm", "File", "Session", "Win"):
        found[f"MPI_{name}_errhandler_function"] = {name.lower(): f"TYPE(MPI_{name})",
                                                    "error_code": "INTEGER"}
    for name, handle in (("Comm", "Comm"), ("Type", "Datatype"), ("Win", "Win")):
        key = {f"{name.lower()}_keyval": "INTEGER"}
        found[f"MPI_{name}_copy_attr_function"] = {
            f"old{name.lower()}": f"TYPE(MPI_{handle})", **key, **state,
            "attribute_val_in": address, "attribute_val_out": address, "flag": "LOGICAL", **ierror}
        found[f"MPI_{name}_delete_attr_function"] = {
            handle.lower(): f"TYPE(MPI_{handle})", **key, "attribute_val": address, **state,
            **ierror}
    return found


def callbacks() -> List[str]:
    types = callback_types()
    predefined = {"MPI_CONVERSION_FN_NULL": "MPI_Datarep_conversion_function",
                  "MPI_CONVERSION_FN_NULL_C": "MPI_Datarep_conversion_function_c"}
    for name in ("Comm", "Type", "Win"):
        for action, role in (("DUP", "copy"), ("NULL_COPY", "copy"), ("NULL_DELETE", "delete")):
            predefined[f"MPI_{name.upper()}_{action}_FN"] = f"MPI_{name}_{role}_attr_function"
    return ["ABSTRACT INTERFACE",
            *(line for name, dummies in types.items() for line in procedure("", name, dummies)),
            "END INTERFACE",
            *interface("", [line for name, of_type in predefined.items()
                            for line in procedure("MODULE", name, types[of_type])])]


def declare(dummy: Dummy, is_f08: bool) -> str:
    if dummy.type == "procedure":
        return f"PROCEDURE({dummy.interface})" if is_f08 else "EXTERNAL"
    shape = dummy.shape
    if dummy.type == "choice":
        shape = ".." if is_f08 else "*"
    words = [type_text(dummy.type)] + [f"DIMENSION({shape})"] * bool(shape)
    # Older programs pass one variable as both input and result, which OUT lets gfortran clobber.
    if dummy.intent == "IN" or (dummy.intent and is_f08):
        words.append(f"INTENT({dummy.intent})")
    # Only TARGET tells gfortran's optimizer that a later call may reach the argument.
    if dummy.is_asynchronous:
        words += ["ASYNCHRONOUS"] * is_f08 + ["TARGET"]
    return ", ".join(words)


def body(routine: Routine, name: str, prefix: str = "") -> List[str]:
    dummies = {each.name: declare(each, routine.is_f08) for each in routine.dummies}
    if routine.has_ierror:
        dummies["ierror"] = "INTEGER, OPTIONAL, INTENT(OUT)" if routine.is_f08 else "INTEGER"
    *lines, end = procedure(prefix, name, dummies, routine.result and type_text(routine.result))
    unchecked = [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {each.name}" for each in routine.dummies
                 if each.type == "choice" and not routine.is_f08]
    return lines + unchecked + [end]


def conversions(f08_routines: List[Routine]) -> List[str]:
    """Those of statuses, which both modules share. They precede MPI_STATUS_SIZE."""
    shared = [each._replace(dummies=[dummy._replace(shape="*" * bool(dummy.shape))
                                     for dummy in each.dummies])
              for each in f08_routines if "modules" in each.marks]
    names = [(each, prefix + each.name) for each in shared for prefix in ("", "P")]
    return [*interface("", [line for each, name in names for line in body(each, name, "MODULE")]),
            *(f"PUBLIC :: {name}" for _, name in names)]


def interfaces(routines: List[Routine]) -> Iterator[str]:
    """A PMPI_ procedure shares the interface of its twin, which halves what a compiler reads."""
    for routine in routines:
        if "modules" in routine.marks:
            continue
        if "cptr" not in routine.marks:
            yield from interface("", body(routine, routine.name))
            yield f"PROCEDURE({routine.name}) :: P{routine.name}"
            continue
        pointed = routine._replace(dummies=[
            each._replace(type="c_ptr") if each.name == "baseptr" else each
            for each in routine.dummies])
        for name in (routine.name, f"P{routine.name}"):
            yield from interface(name, body(routine, name) + body(pointed, f"{name}_cptr"))


def f08_interfaces(routines: List[Routine]) -> Iterator[str]:
    for routine in routines:
        if routine.is_ambiguous or "modules" in routine.marks:
            continue
        twin = routine.specific.replace("MPI_", "PMPIR_", 1)  # as MPICH has it
        yield from interface(routine.name, body(routine, routine.specific))
        yield f"PROCEDURE({routine.specific}), PRIVATE :: {twin}"
        yield from interface(f"P{routine.name}", [f"PROCEDURE {twin}"])


def text(routines: List[Routine], f08_routines: List[Routine], template: str, c_template: str,
         sentinels: str) -> str:
    return fill(template, {
        "HANDLE_TYPES": list(handle_types()), "SIZEOF": sizeof(), "CALLBACKS": callbacks(),
        "CONVERSIONS": conversions(f08_routines),
        "F08_CONSTANTS": list(declare_constants(c_template, True)),
        "F08_INTERFACES": list(f08_interfaces(f08_routines)),
        "CONSTANTS": list(declare_constants(c_template, False)),
        "SENTINELS": sentinels.splitlines(), "INTERFACES": list(interfaces(routines))})
