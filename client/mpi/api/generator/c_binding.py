"""Turns a chapter of the table into C functions, which are the same for every ABI."""
import re
from typing import List, Set

from . import c_header, kinds
from .c_arguments import must, passing
from .table import (Chapter, Enumeration, Fault, Parameter, Row, Step, closing, names_in, split)


def in_order(row: Row, parameters: List[Parameter]) -> List[Parameter]:
    """Whatever decides the error handler comes first, and each parameter after those it needs."""
    by_name = {parameter.name: parameter for parameter in parameters}
    ordered: List[Parameter] = []

    def place(name: str, waiting: Set[str]) -> None:
        parameter = by_name[name]
        if name in waiting:
            raise Fault(f"{row.place}: '{name}' depends on itself")
        needs = names_in(f"{parameter.length} {row.conditions.get(name, '')}")
        for other in by_name:
            if other in needs or (other == "comm" and parameter.kind.needs_comm
                                  and parameter.direction == "in"):
                place(other, waiting | {name})
        if parameter not in ordered:
            ordered.append(parameter)

    for name in sorted(by_name, key=lambda name: name not in names_in(owner_of(row))):
        place(name, set())
    return ordered


def owner_of(row: Row) -> str:
    candidates = [each.name for each in row.parameters if each.kind_name in kinds.HAVE_HANDLERS
                  and each.direction != "out" and not each.length]
    files = [each.name for each in row.parameters if each.kind_name == "file"]
    if row.owner or not candidates:
        return row.owner
    return f"file_or_default({files[0]})" if files else f"(struct object *){candidates[0]}"


def step_lines(row: Row, step: Step, number: int) -> List[str]:
    lines: List[str] = []
    code = step.code
    for each in row.parameters:
        code = code.replace(f"CALLER({each.name})", f"call_{each.type}")
    while True:
        found = re.search(r"\bDATA\(", code)
        if not found:
            break
        end = closing(code, found.end() - 1)
        buffer, count, datatype = split(code[found.end():end], ",")
        data = f"data_{number}_{len(lines)}"
        made = f"data_make(&{data}, {buffer}, {count}, {datatype}, error)"
        lines += [f"struct data {data} = data_of_bytes({buffer}, 0);",
                  must(f"{datatype} ? {made} : 0")]
        code = code[:found.start()] + data + code[end + 1:]
    assigned = re.match(r"[\w\s*]*?(\w+) = ", code)
    if code.endswith((";", "}")):
        lines += [code]
    elif assigned:
        lines += [f"{code};", f"if (UNLIKELY(!{assigned[1]})) goto done;"]
    else:
        lines += [must(code)]
    return [f"if ({step.condition}) {{", *lines, "}"] if step.condition else lines


def opening(row: Row, name: str) -> List[str]:
    begin = ("call_begin_unlocked" if "unlocked" in row.marks else
             "call_begin_anytime" if {"anytime", "tool"} & set(row.marks) else "call_begin")
    return ["struct call call;", f"{begin}(&call, {name});",
            "MAYBE_UNUSED struct world *const world = &library.world;",
            "MAYBE_UNUSED struct error *const error = &call.error;"]


def blame(row: Row) -> List[str]:
    """Finds and holds the owner of a failure, before any handle is freed."""
    lines = []
    for each in row.parameters:
        if each.kind_name == "request" and each.direction != "out":
            given = "&" * (each.direction == "in" and not each.length) + f"c_{each.name}"
            length = f"{each.name}_length" if each.length else "1"
            lines += [f"blame_requests(&call, {given}, {length});"]
        if each.kind_name == "group" and each.direction != "out":
            lines += [f"blame_group(&call, {each.name});"]
    return ["if (UNLIKELY(call.stage != SUCCEEDED)) {", *lines, "object_hold(call.owner);", "}"]


def body(row: Row, parameters: List[Parameter], name: str, is_large: bool) -> List[str]:
    ordered = in_order(row, parameters)
    passings = [passing(parameter, is_large) for parameter in ordered]
    result = c_header.result_of(row)
    lines = opening(row, name) + [f"MAYBE_UNUSED const bool is_large = {str(is_large).lower()};"]
    lines += [line for each in passings for line in each.declare]
    if "returns" in row.marks:
        lines += [f"{c_header.declare(result.kind.core, 'result')} = 0;"]

    if any(parameter.kind_name == "file" for parameter in parameters):
        lines += ["call.owner = file_or_default(NULL);"]
    owner, untaken = owner_of(row), {parameter.name for parameter in ordered}
    for parameter, each in zip(ordered, passings):
        if owner and not names_in(owner) & untaken:
            lines, owner = lines + [f"call.owner = {owner};"], ""
        condition = row.conditions.get(parameter.name)
        lines += [f"if ({condition}) {{", *each.take, "}"] if condition else each.take
        untaken.remove(parameter.name)
    lines += [f"call.owner = {owner};"] * bool(owner)
    lines += [must(f"check_not_predefined({each.name}, {each.error_class}, error)")
              for each in parameters if each.kind_name in kinds.NEVER_FREED
              and any(step.code == f"{each.name} = NULL;" for step in row.steps)]

    lines += ["call.stage = WORKING;", "{"]
    if "forms" in row.marks:
        lines += ["const struct form form = {form_kind, info, &request};"]
    for number, step in enumerate(row.steps):
        lines += step_lines(row, step, number)
    lines += ["}", "call.stage = SUCCEEDED;", "done: MAYBE_UNUSED;"]

    lines += blame(row) + [line for each in passings for line in each.give]
    end = "call_end_tool(&call)" if "tool" in row.marks else "call_end(&call)"
    if "returns" in row.marks:
        return lines + [f"(void){end};", f"return {result.kind.to_c.format('result')};"]
    return lines + [f"return {end};"]


def definition(head: str, lines: List[str]) -> List[str]:
    return ["", head, "{", *(f"    {line}" for line in lines), "}"]


def row_lines(row: Row, is_large: bool) -> List[str]:
    forms = c_header.forms(row, is_large)
    result, lines = c_header.result_of(row).kind.c, []
    shared = f"any_{forms[0].name}"
    if len(forms) > 1:
        parameters = row.parameters + forms[-1].further
        lines += definition(f"static int {shared}(const char *function, int form_kind, "
                            f"{c_header.parameter_list(parameters, is_large, 'c_')})",
                            body(row, parameters, "function", is_large))
    for form in forms:
        parameters = row.parameters + form.further
        head = f"{result} (P{form.name})({c_header.parameter_list(parameters, is_large, 'c_')})"
        if len(forms) == 1:
            lines += definition(head, body(row, parameters, f'"{form.name}"', is_large))
        else:
            unused = ["MPI_INFO_NULL", "&(MPI_Request){MPI_REQUEST_NULL}"]
            given = ([f"c_{each.name}" for each in row.parameters] + unused[:2 - len(form.further)]
                     + [f"c_{each.name}" for each in form.further])
            lines += definition(head, [f'return {shared}("{form.name}", {form.kind}, '
                                       f'{", ".join(given)});'])
        for name in [form.name] + c_header.other_names(row, is_large):
            lines += [f"WEAK_ALIAS({name}, P{form.name});"]
            lines += [f"ALIAS(P{name}, P{form.name});"] * (name != form.name)
    return lines


def enumeration_lines(enumeration: Enumeration) -> List[str]:
    name, members = enumeration.name, enumeration.members

    def conversion(pairs: List[List[str]]) -> str:
        if enumeration.is_flags:
            return " | ".join(f"(value & {old} ? {new} : 0)" for old, new in pairs)
        return "".join(f"value == {old} ? {new} : " for old, new in pairs) + "MPI_UNDEFINED"

    known = (f"!(value & ~({' | '.join(c for c, _ in members)}))" if enumeration.is_flags
             else " || ".join(f"value == {c}" for c, _ in members))
    start = "MAYBE_UNUSED static int"
    return [
        *definition(f"{start} {name}_from_c(int value)",
                    [f"return {conversion([[c, core] for c, core in members])};"]),
        *definition(f"{start} {name}_to_c(int value)",
                    [f"return {conversion([[core, c] for c, core in members])};"]),
        *definition(f"{start} check_{name}_in_c(int value, const char *name, int class, "
                    "struct error *error)",
                    [f"return {known} ? 0 : refuse_choice(value, name, class, error);"])]


def chapter_text(chapter: Chapter) -> str:
    includes = {path for each in chapter.enumerations for path in each.includes}
    lines = [f"/* Generated from {chapter.name}.table. */",
             '#include "client/mpi/api/c/arguments.h"',
             *(f'#include "{path}"' for path in sorted(includes | set(chapter.includes)))]
    for enumeration in chapter.enumerations:
        lines += enumeration_lines(enumeration)
    for row in chapter.rows:
        for is_large in c_header.sizes(row):
            lines += row_lines(row, is_large)
    return "\n".join(lines) + "\n"
