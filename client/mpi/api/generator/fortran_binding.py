"""Turns the table into the C functions that gfortran calls.

Each converts its arguments with fortran/frame.h, and calls C's function of the same name: MPI_ from
mpi_, and PMPI_ from pmpi_. So a profiler in either language sees each call once.
"""
from typing import Callable, Dict, List, NamedTuple, Optional, Tuple

from . import fortran_signature, kinds
from .fortran_signature import Dummy, Routine
from .table import Chapter

C_TYPES = {"address": "MPI_Aint", "offset": "MPI_Offset", "count": "MPI_Count", "double": "double",
           "character": "char", "choice": "void", "c_ptr": "void *", "procedure": "callback_fn"}
SHAPE = "pando_fortran_shape(*comm)"
# What the table says in the core's terms, for the arrays of handles.
LENGTHS = {"comm->remote->size": f"{SHAPE}.peers", "source_count(comm)": f"{SHAPE}.sources",
           "destination_count(comm)": f"{SHAPE}.destinations"}
IS_ROOT = f"{SHAPE}.rank == *root"


class Passing(NamedTuple):
    """Of one argument: what C is given, and the statements before and after the call."""
    value: str
    before: Tuple[str, ...] = ()
    after: Tuple[str, ...] = ()


class Vendor(NamedTuple):
    has_descriptors: bool  # for mpi_f08's choice buffers
    has_large_counts: bool
    # The linker's names of a routine, for the program and for a profiler.
    names: Callable[[Routine], Tuple[List[str], List[str]]]


def converted(name: str, of_type: str, expression: str, *after: str) -> Passing:
    """Whatever may fail comes before the call."""
    return Passing(f"c_{name}", (f"{of_type} c_{name} = {expression};",), after)


def of_kind(routine: Routine, *names: str) -> List[Dummy]:
    return [each for each in routine.dummies if each.argument.kind in names]


def owner_of(routine: Routine, candidates: Tuple[str, ...]) -> str:
    """The kind and the handle of the first of those."""
    for each in of_kind(routine, *candidates):
        if each.intent != "OUT" and not each.shape:
            return f"OBJECT_{each.argument.kind.upper()}, *{each.name}"
    return "OBJECT_KINDS, 0"


def length_of(routine: Routine, dummy: Dummy) -> str:
    """0 where the array is not significant, and so may be anything."""
    length = dummy.argument.length.partition(":")[0]
    length = LENGTHS.get(length, f"*{length}")
    if dummy.name == "sendtypes":
        return f"c_sendbuf == MPI_IN_PLACE ? 0 : {length}"
    return f"{IS_ROOT} ? {length} : 0" if of_kind(routine, "argvs") else length


def pass_handle(routine: Routine, dummy: Dummy) -> Passing:
    name, kind_name = dummy.name, dummy.argument.kind.replace("_by_address", "")
    kind, prefix = kinds.KINDS[kind_name], kind_name.replace("datatype", "type").capitalize()
    if dummy.shape:
        return converted(name, f"{kind.c} *", f"HANDLES_IN({kind_name}s_in, &frame, {name}, "
                         f"{length_of(routine, dummy)}, {int(dummy.intent != 'IN')})")
    value = kind.null if dummy.intent == "OUT" else f"HANDLE_IN({prefix}, {kind.c}, *{name})"
    if dummy.intent == "IN":
        return Passing(value if kind_name == dummy.argument.kind else f"&({kind.c}){{{value}}}")
    return converted(name, kind.c, value, f"*{name} = HANDLE_OUT({prefix}, c_{name});")._replace(
        value=f"&c_{name}")


def typed_by(routine: Routine, buffer: Dummy) -> Optional[Tuple[Dummy, Dummy]]:
    """The count and datatype of a buffer, if another datatype could take their place."""
    later = [each for each in routine.dummies[routine.dummies.index(buffer) + 1:]
             if each.name != "partitions"]
    is_collective = "forms" in routine.marks and "cast" not in routine.name
    is_reduction = bool(of_kind(routine, "op")) and not of_kind(routine, "win")
    if (not is_collective and not is_reduction
            and [each.argument.kind.replace("large_", "") for each in later[:2]]
            == ["count", "datatype"]):
        return later[0], later[1]
    return None


def pass_section(routine: Routine, dummy: Dummy) -> Passing:
    name, typed = dummy.name, typed_by(routine, dummy)
    if dummy.argument.kind == "storage":
        return converted(name, "void *", f"section_whole(&frame, {name})")
    if typed:
        count, datatype = (each.name for each in typed)
        partitions = "*partitions" if "partitions" in [d.name for d in routine.dummies] else "1"
        return Passing(f"c_{name}", (
            f"MPI_Count c_{count} = *{count};",
            f"MPI_Datatype c_{datatype} = HANDLE_IN(Type, MPI_Datatype, *{datatype});",
            f"void *c_{name} = section_typed(&frame, {name}, {partitions}, &c_{count}, "
            f"&c_{datatype});"))
    # The atomic operations of a window take one element.
    if dummy.argument.kind == "address_of" or of_kind(routine, "win", "file"):
        return Passing(f"buffer_in({name}->base)")
    return converted(name, "void *", f"section_copied(&frame, {name}, {int(dummy.intent != 'IN')})")


def pass_string(routine: Routine, dummy: Dummy) -> Passing:
    name, kind = dummy.name, dummy.argument.kind
    text = f"&frame, {name}, {name}_length"
    if kind in ("argv", "argvs", "commands"):
        count = ", *count" * (kind != "argv")
        return converted(name, "char **" + "*" * (kind == "argvs"),
                         f"{IS_ROOT} ? {kind}_in({text}{count}) : NULL")
    if dummy.intent == "IN":
        return converted(name, "char *", f"string_in({text}, {int(kind == 'label')})")
    is_given = " && ".join(["code == MPI_SUCCESS"]
                           + [f"*{each.name}" for each in of_kind(routine, "bool")]
                           + ["has_room"] * len(of_kind(routine, "room")))
    return converted(name, "char *", f"string_room(&frame, {name}_length)",
                     f"if ({is_given}) string_out({name}, {name}_length, c_{name});")


def pass_room(routine: Routine, dummy: Dummy) -> Passing:
    name, string = dummy.name, routine.dummies[routine.dummies.index(dummy) + 1].name
    limit = f"(int)MIN(*{name}, (ptrdiff_t){string}_length)"
    if dummy.argument.kind == "limit":
        return Passing(limit)
    is_given = " && ".join(["code == MPI_SUCCESS"]
                           + [f"*{each.name}" for each in of_kind(routine, "bool")])
    return Passing(f"&c_{name}",
                   (f"bool has_room = *{name} > 0;", f"int c_{name} = {limit} + has_room;"),
                   (f"if ({is_given}) *{name} = c_{name} - 1;",))


def is_relayed(routine: Routine) -> bool:
    return any(each.interface.startswith(("MPI_Grequest", "MPI_Datarep"))
               for each in routine.dummies)


def pass_callback(routine: Routine, dummy: Dummy) -> Passing:
    name = dummy.name
    if is_relayed(routine):
        relay = f"relay_{name}" + "_c" * dummy.interface.endswith("_c")
        return Passing(f"is_no_conversion({name}) ? NULL : {relay}" if "conversion" in name
                       else relay)
    made = next(each for each in routine.dummies if each.intent == "OUT")
    kind = "keyval" if made.name.endswith("keyval") else made.argument.kind
    handle = (f"*{made.name}" if kind == "keyval"
              else f"HANDLE_OUT({kind.capitalize()}, c_{made.name})")
    adopt = (f"if (code == MPI_SUCCESS) pando_fortran_adopt(OBJECT_{kind.upper()}, {handle}, "
             f"{name}, {int('old' in routine.marks)});")
    is_needed = dummy == of_kind(routine, "callback")[0] and not routine.is_large
    return Passing(f"({dummy.interface} *){name}", (), (adopt,) * is_needed)


def pass_value(routine: Routine, dummy: Dummy) -> Passing:
    name = dummy.name
    if is_relayed(routine):
        functions = ", ".join(each.name for each in of_kind(routine, "callback"))
        return converted(name, "void *", f"closure_create(&frame, {functions}, {name})")
    if name == "extra_state":
        return Passing(f"(void *)(MPI_Aint)*{name}")
    attribute = (f"{owner_of(routine, ('comm', 'datatype', 'win'))}, "
                 f"keyval_in(*{routine.dummies[1].name})")
    if dummy.intent == "IN":
        return Passing(f"(void *)(MPI_Aint)*{name}", (), (
            f"if (code == MPI_SUCCESS) pando_fortran_mark_attribute({attribute}, "
            f"{int(dummy.type == 'integer')});",))
    return Passing(f"&c_{name}", (f"void *c_{name} = NULL;",), (
        f"if (code == MPI_SUCCESS && *flag) *{name} = "
        f"pando_fortran_attribute({attribute}, c_{name});",))


def pass_number(dummy: Dummy) -> Passing:
    name, kind = dummy.name, dummy.argument.kind
    if kind == "narrow" and dummy.shape:
        return converted(name, "MPI_Aint *", f"addresses_in(&frame, {name}, *count)")
    if kind == "narrow" and dummy.intent == "OUT":
        return Passing(f"&c_{name}", (f"MPI_Aint c_{name} = 0;",), (f"*{name} = (int)c_{name};",))
    if kind == "position" and dummy.shape:
        return Passing(name, ("*outcount = 0;",), (f"count_from_one({name}, *outcount);",))
    if kind == "position":
        return Passing(name, (f"*{name} = MPI_UNDEFINED;",), (f"*{name} += *{name} >= 0;",))
    if dummy.intent != "IN" or dummy.shape:
        return Passing(name)
    return Passing(f"keyval_in(*{name})" if name.endswith("keyval") else f"*{name}")


def passing(routine: Routine, dummy: Dummy, has_descriptors: bool) -> Passing:
    name, kind = dummy.name, dummy.argument.kind
    plain = {"weights": f"weights_in({name})", "ranges": f"(int (*)[3]){name}",
             "errcodes": f"IS_ERRCODES_IGNORE({name}) ? MPI_ERRCODES_IGNORE : {name}",
             "status_array": name, "status_type": f"(MPI_F08_status *){name}",
             "logical": name, "base": name}
    if kind in plain:
        return Passing(plain[kind])
    if kind == "detached":
        given = f"if (code == MPI_SUCCESS) *{name} = buffer_out(c_{name});"
        return Passing(f"&c_{name}", (f"void *c_{name} = NULL;",), (given,) * routine.is_f08)
    if dummy.type == "choice":
        return (pass_section(routine, dummy) if has_descriptors
                else converted(name, "void *", f"buffer_in({name})"))
    if kind == "status":
        length = length_of(routine, dummy) if dummy.argument.length else "1"
        return converted(name, "MPI_Status *", f"statuses_in(&frame, {name}, {length})")
    if kind in ("limit", "room"):
        return pass_room(routine, dummy)
    if kind in ("value", "narrow_value"):
        return pass_value(routine, dummy)
    if dummy.type in ("character", "procedure"):
        return (pass_string if dummy.type == "character" else pass_callback)(routine, dummy)
    if fortran_signature.type_of(dummy.argument, True, False).startswith("MPI_"):
        return pass_handle(routine, dummy)
    return pass_number(dummy)


def parameter_list(routine: Routine, has_descriptors: bool) -> str:
    """gfortran passes the lengths of strings last. A handle's type is a struct of one int."""
    def c_type(dummy: Dummy) -> str:
        if dummy.type == "choice" and has_descriptors:
            return "struct descriptor"
        return "void" if dummy.argument.kind == "base" else C_TYPES.get(dummy.type, "int")

    return ", ".join([f"{c_type(each)} *{each.name}" for each in routine.dummies]
                     + ["int *ierror"] * routine.has_ierror
                     + [f"size_t {each.name}_length" for each in routine.dummies
                        if each.type == "character"]) or "void"


def body(routine: Routine, has_descriptors: bool) -> List[str]:
    """With @ for the P of a profiler's names."""
    if "no_call" in routine.marks:
        return []
    passings = {each.name: passing(routine, each, has_descriptors) for each in routine.dummies}
    for buffer in routine.dummies if has_descriptors else []:
        for each in (buffer.type == "choice" and typed_by(routine, buffer)) or ():
            passings[each.name] = Passing(f"c_{each.name}")
    values = ", ".join(passings[name].value if name in passings else "0"
                       for name in routine.c_parameters)
    call = f"@{routine.c_name}({values})"
    before = [line for each in passings.values() for line in each.before]
    after = [line for each in passings.values() for line in each.after]
    if not routine.has_ierror:
        return [*before, f"return {call};" if routine.result else f"(void){call};"]
    if not any("&frame" in line for line in before):
        return [*before, f"int code = {call};", *after, "give_code(code, ierror);"]
    if any("section_copied" in line for line in before) and of_kind(routine, "request"):
        after += ["if (code == MPI_SUCCESS) section_follow(&frame, *request);"]
    owner = owner_of(routine, kinds.HAVE_HANDLERS)
    return ["struct frame frame = {0};", *before,
            f'int code = frame.failure ? pando_fortran_fail("{routine.c_name}", {owner}, '
            f"frame.failure, frame.reason) : {call};", *after, "frame_end(&frame, code, ierror);"]


def text(chapters: List[Chapter], vendor: Vendor) -> str:
    """Routines that differ in name alone, as most of mpi_f08's do from mpif.h's, share code."""
    lines = ["/* Generated from the table. */",
             *(f'#include "client/mpi/api/fortran/{name}.h"' for name in ("callbacks", "section"))]
    defined: Dict[str, str] = {}
    for routine in (each for is_f08 in (False, True)
                    for each in fortran_signature.routines(chapters, is_f08)
                    if vendor.has_large_counts or not each.is_large):
        has_descriptors = routine.is_f08 and vendor.has_descriptors
        statements = "".join(f"    {line}\n" for line in body(routine, has_descriptors))
        result = C_TYPES.get(routine.result, "int" if routine.result else "void")
        for prefix, names in zip(("", "P"), vendor.names(routine)):
            rest = (f"({parameter_list(routine, has_descriptors)})\n"
                    f"{{\n{statements.replace('@', prefix)}}}")
            if rest not in defined:
                defined[rest] = names.pop(0)
                lines += ["", f"{result} {defined[rest]}{rest}"]
            lines += [f"EXPORT({name}, {defined[rest]});" for name in names]
    return "\n".join(lines) + "\n"
