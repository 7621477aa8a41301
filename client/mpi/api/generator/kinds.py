"""The kinds of parameter: their types, and how one value is checked and converted.

In a template, {0} is the value, {1} its name in quotes, and {2} the error class.
"""
from typing import Dict, NamedTuple


class Kind(NamedTuple):
    c: str
    core: str
    c_large: str = ""
    error_class: str = "ARG"
    check: str = ""  # of the program's value; negative if it is refused
    to_core: str = "{0}"
    to_c: str = "{0}"
    to_c_large: str = ""
    null: str = ""  # of a handle
    needs_comm: bool = False


NOT_NEGATIVE = "check_not_negative({0}, {1}, {2}, error)"
NOT_NULL = "check_pointer({0}, {1}, {2}, error)"


def count(c: str, c_large: str) -> Kind:
    return Kind(c, "size_t", c_large, "COUNT", NOT_NEGATIVE, "(size_t){0}",
                "count_to_int({0})" if c == "int" else "count_to_c({0})", "count_to_c({0})")


def rank(check: str, error_class: str = "RANK") -> Kind:
    return Kind("int", "int", "", error_class, check, "rank_from_c({0})", "rank_to_c({0})",
                needs_comm="comm" in check)


def tag(takes_any: str) -> Kind:
    return Kind("int", "int", "", "TAG", f"check_tag({{0}}, {takes_any}, error)",
                "tag_from_c({0})", "tag_to_c({0})")


def handle(name: str, c: str, error_class: str, null: str = "", qualifier: str = "") -> Kind:
    return Kind(c, f"{qualifier}struct {name} *", "", error_class, "", f"{name}_from_c({{0}})",
                f"{name}_to_c({{0}})", null=null or f"{c.upper()}_NULL")


KINDS: Dict[str, Kind] = {
    "int": Kind("int", "int"),
    "aint": Kind("MPI_Aint", "ptrdiff_t"),
    "offset": Kind("MPI_Offset", "int64_t"),
    "large": Kind("MPI_Count", "int64_t"),
    "double": Kind("double", "double"),
    "bool": Kind("int", "bool", to_core="{0} != 0"),
    "length": Kind("int", "int", check=NOT_NEGATIVE),
    "size": Kind("MPI_Aint", "size_t", "", "SIZE", NOT_NEGATIVE, "(size_t){0}", "(MPI_Aint){0}"),
    "count": count("int", "MPI_Count"),
    "large_count": count("MPI_Count", ""),
    "byte_count": count("MPI_Aint", "MPI_Count"),
    "index": Kind("int", "ptrdiff_t", "MPI_Count", to_c="index_to_int({0})", to_c_large="{0}"),
    "displacement": Kind("int", "ptrdiff_t", "MPI_Aint", to_c="index_to_int({0})",
                         to_c_large="{0}"),
    "extent": Kind("MPI_Aint", "ptrdiff_t", "MPI_Count"),
    "number": rank("check_number({0}, {1}, {2}, error)", "ARG"),
    "rank": rank("check_any_rank({0}, {1}, {2}, error)"),
    "dest": rank("check_peer({0}, comm, false, {2}, error)"),
    "source": rank("check_peer({0}, comm, true, {2}, error)"),
    "root": rank("check_root({0}, comm, {2}, error)", "ROOT"),
    "tag": tag("false"),
    "any_tag": tag("true"),
    "error_code": Kind("int", "int", check="check_code({0}, {2}, error)",
                       to_core="code_from_c({0})", to_c="code_to_c({0})"),
    "buffer": Kind("void *", "void *", "", "BUFFER", "check_not_in_place({0}, {1}, {2}, error)",
                   "buffer_from_c({0})"),
    "buffer_or_in_place": Kind("void *", "void *", to_core="buffer_from_c({0})"),
    "pointer": Kind("void *", "void *"),
    "send_buffer": Kind("void *", "void *", to_core="send_buffer_from_c({0})",
                        to_c="send_buffer_to_c({0})"),
    "string": Kind("char *", "char *", check=NOT_NULL),
    "weights": Kind("int", "int"),
    "status": Kind("MPI_Status", "struct status"),
    "comm": handle("comm", "MPI_Comm", "COMM"),
    "group": handle("group", "MPI_Group", "GROUP"),
    "datatype": handle("datatype", "MPI_Datatype", "TYPE", qualifier="const "),
    "op": handle("op", "MPI_Op", "OP", qualifier="const "),
    "info": handle("info", "MPI_Info", "INFO"),
    "errhandler": handle("errhandler", "MPI_Errhandler", "ERRHANDLER"),
    "request": handle("request", "MPI_Request", "REQUEST"),
    "message": handle("message", "MPI_Message", "REQUEST"),
    "win": handle("win", "MPI_Win", "WIN"),
    "file": handle("file", "MPI_File", "FILE"),
    "session": handle("session", "MPI_Session", "SESSION"),
    "keyval": handle("keyval", "int", "KEYVAL", "MPI_KEYVAL_INVALID"),
}

# An address that is passed by value, whichever way the data behind it goes.
ADDRESSES = ("buffer", "buffer_or_in_place", "string")
HAVE_HANDLERS = ("comm", "win", "file", "session")
# Of other kinds, the program may free a predefined object that it was given.
NEVER_FREED = ("comm", "datatype", "op", "info", "keyval")


def enumeration(name: str, error_class: str) -> Kind:
    return Kind("int", "int", "", error_class, f"check_{name}_in_c({{0}}, {{1}}, {{2}}, error)",
                f"{name}_from_c({{0}})", f"{name}_to_c({{0}})")


def callback(name: str) -> Kind:
    return Kind(f"{name} *" if name.startswith("MPIX_") else f"MPI_{name} *", "callback_fn *",
                check="check_function((callback_fn *){0}, {1}, {2}, error)",
                to_core="(callback_fn *){0}")
