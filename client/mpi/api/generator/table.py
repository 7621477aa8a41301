"""Reads the table of functions. Nothing here knows a language or an ABI."""
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Optional, Set, Tuple

from . import kinds

MARKS = ("forms", "anytime", "unlocked", "tool", "small", "large", "also", "extension", "returns")
DIRECTIVES = ("include", "enum", "flags", "omit")
RESERVED = ("world", "error", "call", "form", "is_large", "stage", "i")
PARAMETER = re.compile(r"(?:(?P<direction>out|inout) )?(?P<kind>\w+)(?:<(?P<type>.+)>)?"
                       r"(?P<nullable>\?)?(?::(?P<class>\w+))?(?:\[(?P<length>.+)\])?"
                       r" (?P<name>\w+)")


class Fault(Exception):
    """Something wrong in the table."""


class Enumeration(NamedTuple):
    name: str
    is_flags: bool
    error_class: str
    members: List[Tuple[str, str]]  # the standard's name, and the core's
    includes: List[str]  # of its chapter


class Parameter(NamedTuple):
    name: str
    direction: str
    kind_name: str
    kind: kinds.Kind
    type: str  # what stands in angle brackets
    is_nullable: bool
    error_class: str
    length: str
    used: str
    if_empty: str = ""  # of a buffer or its datatype: true in C when their count is 0


class Step(NamedTuple):
    code: str
    condition: str


class Row(NamedTuple):
    name: str
    place: str
    parameters: List[Parameter]
    marks: Dict[str, List[str]]
    steps: List[Step]
    conditions: Dict[str, str]  # under which parameters are significant
    owner: str


class Chapter(NamedTuple):
    name: str
    includes: List[str]
    rows: List[Row]
    enumerations: List[Enumeration]  # those that it defines or uses


def depths(text: str) -> Iterator[Tuple[int, int]]:
    """Yields each position outside a string, and how many brackets are open after it."""
    depth = 0
    for token in re.finditer(r'"(?:\\.|[^"\\])*"|.', text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        yield token.start(), depth


def split(text: str, separator: str) -> List[str]:
    """Splits where no bracket is open."""
    parts, start = [], 0
    for at, depth in depths(text):
        if depth == 0 and text.startswith(separator, at):
            parts.append(text[start:at].strip())
            start = at + len(separator)
    return parts + [text[start:].strip()]


def closing(text: str, opening: int) -> int:
    return next(opening + at for at, depth in depths(text[opening:]) if depth == 0)


def names_in(code: str) -> Set[str]:
    """The identifiers, without the names of members."""
    return set(re.findall(r"(?<![\w.])(?<!->)[A-Za-z_]\w*", code))


def entries(path: Path) -> List[Tuple[str, List[str]]]:
    """Each unindented line with its place and the lines below it, joined within brackets."""
    found: List[Tuple[str, List[str]]] = []
    is_open = False
    for number, line in enumerate(path.read_text().splitlines(), 1):
        text = line.strip()
        if not text or text.startswith("#"):
            continue
        if is_open:
            found[-1][1][-1] += " " + text
        elif line[0].isspace() and found:
            found[-1][1].append(text)
        else:
            found.append((f"{path.name}:{number}", [text]))
        is_open = list(depths(found[-1][1][-1]))[-1][1] > 0
    return found


def matches(name: str, patterns: List[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def entries_with_taken(path: Path) -> List[Tuple[str, List[str]]]:
    """A line `take FILE PATTERN...` stands for those rows of another ABI's table."""
    found = []
    for place, lines in entries(path):
        words = " ".join(lines).split()
        if words[0] == "take":
            found += [entry for entry in entries(path.parent.parent / words[1])
                      if matches(entry[1][0].partition("(")[0], words[2:])]
        else:
            found.append((place, lines))
    return found


def without(rows: List[Row], omitted: List[str]) -> Iterator[Row]:
    """A row lasts as long as one of its names does."""
    for row in rows:
        names = [name for name in [row.name, *row.marks.get("also", [])]
                 if not matches(name, omitted)]
        marks = {mark: values for mark, values in row.marks.items() if mark != "also"}
        if len(names) > 1:
            marks["also"] = names[1:]
        if names:
            yield row._replace(name=names[0], marks=marks)


def read_enumeration(words: List[str], includes: List[str]) -> Enumeration:
    name, _, error_class = words[1].partition(":")
    pairs = [(word.partition("=")[0], word.rpartition("=")[2]) for word in words[2:]]
    members = [(c if c.startswith("MPIX_") else f"MPI_{c}", core) for c, core in pairs]
    return Enumeration(name, words[0] == "flags", error_class or "ARG", members, includes)


def read_parameter(text: str, enumerations: Dict[str, Enumeration]) -> Parameter:
    found = re.fullmatch(PARAMETER, text)
    if not found:
        raise Fault(f"'{text}' is no parameter")
    name, of_type = found["kind"], found["type"] or ""
    kind: Optional[kinds.Kind] = kinds.KINDS.get(name)
    if name == "raw":
        kind = kinds.Kind(of_type, of_type)
    elif name == "callback":
        kind = kinds.callback(of_type)
    elif name in enumerations:
        kind = kinds.enumeration(name, enumerations[name].error_class)
    if not kind:
        raise Fault(f"'{name}' is no kind of parameter")
    length, *used = split(found["length"] or "", ":")
    if used and "?" in length and len(split(length, "?")) > 1:
        raise Fault(f"put the conditional in the length of '{found['name']}' in parentheses")
    return Parameter(found["name"], found["direction"] or "in", name, kind, of_type,
                     bool(found["nullable"]), f"ERR_{found['class'] or kind.error_class}",
                     length, used[0] if used else length)


def with_emptiness(parameters: List[Parameter]) -> List[Parameter]:
    """A buffer goes with the next count, and a datatype that follows a buffer with the last."""
    counts = [at for at, each in enumerate(parameters)
              if each.kind_name in ("count", "large_count") and each.direction == "in"]
    result, follows_buffer = [], False
    for at, each in enumerate(parameters):
        follows_buffer |= each.kind_name in ("buffer", "buffer_or_in_place")
        earlier = [parameters[other] for other in counts if other < at]
        later = [parameters[other] for other in counts if other > at]
        empty = ""
        if each.kind_name == "buffer" and later and not later[0].length:
            empty = f"!c_{later[0].name}"
        elif each.kind_name == "datatype" and follows_buffer and earlier:
            name = earlier[-1].name
            empty = (f"!c_{name}" if not earlier[-1].length else f"!{name}[i]" if each.length
                     else f"are_all_zero({name}, {name}_length)")
        result.append(each._replace(if_empty=empty))
    return result


def drop_replaced(chapters: List[Chapter]) -> None:
    """An ABI's tables come last, and a row of theirs replaces the standard's of the same name."""
    def key(row: Row) -> Tuple[str, bool]:
        return row.name, "extension" in row.marks

    home = {key(row): chapter for chapter in chapters for row in chapter.rows}
    for chapter in chapters:
        chapter.rows[:] = [row for row in chapter.rows if home[key(row)] is chapter]


def read_marks(words: List[str]) -> Dict[str, List[str]]:
    marks: Dict[str, List[str]] = {}
    for word in words:
        mark, _, value = word.strip().partition(":")
        if mark not in MARKS:
            raise Fault(f"'+{mark}' is no mark")
        marks.setdefault(mark, []).append(value)
    return marks


def read_step(line: str) -> Step:
    code, *condition = split(line, " if ")
    if not condition or code.endswith("else"):
        return Step(line, "")
    return Step(code + ";" * condition[0].endswith(";"), condition[0].rstrip(";"))


def read_row(place: str, lines: List[str], enumerations: Dict[str, Enumeration]) -> Row:
    name, bracket, _ = lines[0].partition("(")
    if not bracket:
        raise Fault(f"'{lines[0]}' is no row")
    end = closing(lines[0], len(name))
    parameters = with_emptiness([read_parameter(text, enumerations)
                                 for text in split(lines[0][len(name) + 1:end], ",") if text])
    names = [parameter.name for parameter in parameters]
    marks, steps, conditions, owner = lines[0][end + 1:], [], {}, ""
    for line in lines[1:]:
        if line.startswith("when "):
            condition, _, significant = line[len("when "):].rpartition(":")
            conditions.update({each: condition for each in significant.replace(",", " ").split()})
        elif line.startswith("raise on "):
            owner = line[len("raise on "):]
        elif re.match(r"\+\w", line):
            marks += line
        else:
            steps.append(read_step(line))
    for each in set(conditions) - set(names):
        raise Fault(f"'{each}' is no parameter of {name}")
    for each in set(RESERVED) & set(names):
        raise Fault(f"'{each}' cannot be the name of a parameter")
    return Row(name, place, parameters, read_marks(marks.split("+")[1:]), steps, conditions, owner)


def read(paths: List[Path]) -> List[Chapter]:
    texts = {path.stem: entries_with_taken(path) for path in paths}
    chapters = [Chapter(name, [], [], []) for name in texts]
    enumerations: Dict[str, Enumeration] = {}
    omitted: List[str] = []
    for chapter in chapters:
        for _, lines in texts[chapter.name]:
            words = " ".join(lines).split()
            if words[0] == "include":
                chapter.includes.append(words[1])
            elif words[0] == "omit":
                omitted += words[1:]
            elif words[0] in ("enum", "flags"):
                chapter.enumerations.append(read_enumeration(words, chapter.includes))
        enumerations.update({each.name: each for each in chapter.enumerations})
    for chapter in chapters:
        for place, lines in texts[chapter.name]:
            try:
                if lines[0].split()[0] not in DIRECTIVES:
                    chapter.rows.append(read_row(place, lines, enumerations))
            except Fault as fault:
                raise Fault(f"{place}: {fault}") from None
        chapter.rows[:] = without(chapter.rows, omitted)
        used = {parameter.kind_name for row in chapter.rows for parameter in row.parameters}
        chapter.enumerations.extend([each for name, each in enumerations.items()
                                     if name in used and each not in chapter.enumerations])
    drop_replaced(chapters)
    return chapters
