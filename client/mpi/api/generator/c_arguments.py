"""The C that takes one argument in, and gives it back.

The program's argument is c_NAME and the core's is NAME. A refusal goes to the label `done`.
"""
from typing import List, NamedTuple

from . import kinds
from .c_header import declare
from .table import Parameter


class Passing(NamedTuple):
    declare: List[str]
    take: List[str]
    give: List[str]


def must(expression: str) -> str:
    return f"if (UNLIKELY(({expression}) < 0)) goto done;"


def checked(parameter: Parameter, template: str, value: str) -> List[str]:
    filled = template.format(value, f'"{parameter.name}"', parameter.error_class)
    return [must(filled)] if template else []


def present(parameter: Parameter) -> List[str]:
    """Refuses a null pointer to a result or an array."""
    name = parameter.name
    empty = f"{name}_length > 0 && " * bool(parameter.length)
    return [] if parameter.is_nullable else [
        f'if (UNLIKELY({empty}!c_{name})) {{ refuse_null("{name}", ERR_ARG, error); goto done; }}']


def take_value(parameter: Parameter, core: str, c: str) -> List[str]:
    kind = parameter.kind
    convert = f"{core} = {kind.to_core.format(c)};"
    if kind.null:
        wrong = f"!{core}" + f" && {c} != {kind.null}" * parameter.is_nullable
        if parameter.direction == "inout":
            wrong = f"({wrong}) || handle_was_freed({core})"
        excuse = (f"if ({parameter.if_empty}) {core} = datatype_predefined(TYPE_UNSIGNED_CHAR); "
                  "else ") * bool(parameter.if_empty)
        return [convert, f"if (UNLIKELY({wrong})) {{ {excuse}{{ refuse_handle({c} == {kind.null}, "
                f"(uintptr_t){c}, OBJECT_{parameter.kind_name.upper()}, {parameter.error_class}, "
                "error); goto done; } }"]
    if parameter.if_empty:
        return [f"if (UNLIKELY({c} == MPI_IN_PLACE) && {parameter.if_empty}) {c} = NULL;",
                *checked(parameter, kind.check, c), convert]
    is_pointer = kind.c.endswith("*")
    return checked(parameter, "" if is_pointer and parameter.is_nullable else kind.check, c) + [
        convert]


def give_value(parameter: Parameter, core: str, c: str, is_large: bool) -> str:
    kind = parameter.kind
    if parameter.kind_name == "status":
        return f"status_to_c(&{core}, &{c});"
    if kind.null and parameter.direction == "inout":
        return f"if (!{core}) {{ handle_free({kind.to_core.format(c)}); {c} = {kind.null}; }}"
    if kind.null:
        core = f"handle_give({core}, call_has_results(&call))"
    template = kind.to_c_large if is_large and kind.to_c_large else kind.to_c
    return f"{c} = {template.format(core)};"


def when_given(parameter: Parameter) -> str:
    """The condition under which a result is written."""
    if parameter.direction == "inout" or parameter.kind_name == "status":
        return "call.stage != CHECKING"
    return "true" if parameter.kind.null else "call_has_results(&call)"


def status(parameter: Parameter) -> Passing:
    name = parameter.name
    declared = [f"struct status {name}_value = STATUS_BLANK, *{name} = &{name}_value;"]
    take = [f"if (UNLIKELY(!c_{name} && c_{name} != MPI_STATUS_IGNORE)) "
            f'{{ refuse_null("{name}", ERR_ARG, error); goto done; }}']
    if parameter.direction != "out":
        take = [must(f"check_status(c_{name}, error)"), f"*{name} = status_from_c(c_{name});"]
    give = [f"if ({when_given(parameter)} && {name} && c_{name} != MPI_STATUS_IGNORE) "
            f"status_to_c({name}, c_{name});"]
    return Passing(declared, take, give if parameter.direction != "in" else [])


def weights(parameter: Parameter) -> Passing:
    name = parameter.name
    check = f'check_weights(c_{name}, (ptrdiff_t)({parameter.length}), "{name}", error)'
    return Passing([f"int *{name} = NULL;"],
                   [must(check), f"{name} = weights_from_c(c_{name});"], [])


def array(parameter: Parameter, is_large: bool) -> Passing:
    name, kind, direction = parameter.name, parameter.kind, parameter.direction
    declared = [f"{declare(kind.core, '*' + name)} = NULL;", f"ptrdiff_t {name}_length = 0;"]
    length = f"(ptrdiff_t)({parameter.length})"
    is_status = parameter.kind_name == "status"
    if is_status:
        length = f"c_{name} == MPI_STATUSES_IGNORE ? 0 : {length}"
    elif parameter.is_nullable and not kind.null:
        length = f"c_{name} ? {length} : 0"
    take = [f"{name}_length = {length};"]
    take += present(parameter._replace(is_nullable=parameter.is_nullable and not kind.null))
    if parameter.kind_name == "int":
        return Passing(declared, take + [f"{name} = (int *)c_{name};"], [])
    take += [f"if ({name}_length > 0 && !({name} = call_allocate(&call, (size_t){name}_length, "
             f"sizeof({kind.core})))) goto done;"]
    each = ([f"{name}[i] = STATUS_BLANK;"] if is_status else
            take_value(parameter, f"{name}[i]", f"c_{name}[i]") if direction != "out" else [])
    if each:
        take += [f"for (ptrdiff_t i = 0; i < {name}_length; i++) {{ {' '.join(each)} }}"]
    used = f"i < {name}_length" + f" && i < (ptrdiff_t)({parameter.used})" * (
        parameter.used != parameter.length)
    given = "call.stage != CHECKING" if kind.null else when_given(parameter)
    give = [f"for (ptrdiff_t i = 0; {given} && {used}; i++) "
            f"{{ {give_value(parameter, f'{name}[i]', f'c_{name}[i]', is_large)} }}"]
    return Passing(declared, take, give if direction != "in" else [])


def passing(parameter: Parameter, is_large: bool) -> Passing:
    name, kind, direction = parameter.name, parameter.kind, parameter.direction
    if parameter.kind_name == "raw":
        local = declare(parameter.type.replace("[]", "*", 1), name)
        return Passing([] if parameter.type == "..." else [f"MAYBE_UNUSED {local} = c_{name};"],
                       [], [])
    if parameter.kind_name == "weights":
        return weights(parameter)
    if parameter.length:
        return array(parameter, is_large)
    if parameter.kind_name == "status":
        return status(parameter)
    const = "const " * (parameter.kind_name == "string" and direction == "in")
    declared = [f"MAYBE_UNUSED {const}{declare(kind.core, name)} = 0;"]
    if direction == "in" or parameter.kind_name in kinds.ADDRESSES:
        return Passing(declared, take_value(parameter, name, f"c_{name}"), [])
    place = f"*(void **)c_{name}" if kind.c == "void *" else f"*c_{name}"
    take = present(parameter._replace(is_nullable=parameter.is_nullable and not kind.null))
    if direction == "inout":
        take += [f"if (c_{name}) {{ {' '.join(take_value(parameter, name, place))} }}"]
    return Passing(declared, take, [f"if (c_{name} && {when_given(parameter)}) "
                                    f"{{ {give_value(parameter, name, place, is_large)} }}"])
