"""What programs import that were compiled with MPICH's or Open MPI's own modules: their names for
the routines, and what gfortran made of the modules' types, operators and constants."""
import re
from pathlib import Path
from typing import Dict, Iterable, List, Tuple

from .fortran_binding import Vendor
from .fortran_signature import Routine, symbol

API = Path(__file__).resolve().parent.parent
HANDLES = ("comm", "datatype", "errhandler", "file", "group", "info", "message", "op", "request",
           "session", "win")
SIZES = {"int8": 1, "int16": 2, "int32": 4, "int64": 8, "real32": 4, "real64": 8, "real128": 16,
         "complex32": 8, "complex64": 16, "complex128": 32}
OTHER_SIZES = {"character": 1, "logical": 4}
# Of `use mpi`, whose names for them changed after MPICH 4.0.
MPICH_SIZES = {"ch": 1, "cx": 8, "d": 8, "i": 4, "l": 4, "r": 4,
               "ch1": 1, "cx8": 8, "cx16": 16, "i1": 1, "i2": 2, "i4": 4, "i8": 8, "l4": 4,
               "r4": 4, "r8": 8}


def manglings(name: str) -> List[str]:
    """As gfortran has it by default, and with its options for fewer and more underscores."""
    return [symbol(name), name.lower(), symbol(name) + "_", name.upper()]


def legacy_names(names: List[str], routine: Routine) -> Tuple[List[str], List[str]]:
    names = names + [f"{routine.c_name}_cptr"] * ("cptr" in routine.marks)
    return ([each for name in names for each in manglings(name)],
            [each for name in names for each in manglings(f"P{name}")])


def mpich_names(routine: Routine) -> Tuple[List[str], List[str]]:
    if not routine.is_f08:
        return legacy_names([routine.c_name], routine)
    names = [symbol(routine.specific)]
    if routine.is_large:  # before 4.1
        names += [names[0].replace("_c_f08", "_f08") + "large_"]
    if routine.name.startswith("MPIX_Delete_error"):
        names += [names[0].replace("mpix_", "mpi_")]
    profiled = [f"p{names[0]}"] + ["p" + name.replace("_", "r_", 1) for name in names]
    if routine.name in ("MPI_Status_f2f08", "MPI_Status_f082f"):
        names += [f"__mpi_f08_types_MOD_{routine.name.lower()}"]
        profiled += [f"__mpi_f08_types_MOD_p{routine.name.lower()}"]
    return names, profiled


def openmpi_names(routine: Routine) -> Tuple[List[str], List[str]]:
    names = [routine.c_name]
    if "forms" in routine.marks and routine.c_name.endswith("_init"):  # extensions in 4.1
        names += [routine.c_name.replace("MPI_", "MPIX_")]
    if routine.is_f08:
        misspelt = ["MPI_Ineighbor_alltoallv_init"] * (names[0] == "MPI_Neighbor_alltoallv_init")
        return ([symbol(f"{name}_f08") for name in names],
                [symbol(f"P{name}_f08") for name in names + misspelt])
    # Its C library has these under further names.
    if routine.result and "extension" not in routine.marks:
        names += [f"{routine.c_name}_f90"]
    return legacy_names(names, routine)


def derived_type(module: str, name: str, size: str) -> str:
    """gfortran knows a dynamic type by a hash of its name."""
    unique, number = f"{module}_{name.capitalize()}", 0
    for letter in unique.encode():
        number = (number * 65599 + letter) % 2**32
    return f"DERIVED_TYPE({module}, {unique}, {number % 10**8}, {size});"


def derived_types(module: str, handles: Iterable[str]) -> List[str]:
    return [derived_type(module, name, "sizeof(int)") for name in handles] + [
        derived_type(module, "mpi_status", "sizeof(MPI_Status)")]


def operators(patterns: Iterable[str], unequal: str, handles: Iterable[str]) -> List[str]:
    return [f"EXPORT({pattern.format(handle, word)}, {function});" for pattern in patterns
            for handle in handles for word, function in (("eq", "are_equal"), (unequal, "differ"))]


def sizeofs(patterns: List[str], sizes: Dict[str, int]) -> List[str]:
    return [f"EXPORT({pattern.format(name)}, size_is_{size});" for pattern in patterns
            for name, size in sizes.items()]


def handle_constants(abi: str, values: Dict[str, int]) -> Dict[str, int]:
    """Reads them from C's header. `values` is for the objects that it names."""
    found: Dict[str, int] = {}
    of_handle = "|".join(name.capitalize() for name in HANDLES)
    for name, value in re.findall(r"#define MPI_(\w+) (.*)", (API / abi / "mpi.h.in").read_text()):
        cast = re.fullmatch(rf"\(\(MPI_(?:{of_handle})\)&?(\w+)\)", value)
        if cast and (cast[1][0].isdigit() or cast[1] in values):
            found[name.lower()] = values[cast[1]] if cast[1] in values else int(cast[1], 0)
        elif value[len("MPI_"):].lower() in found:
            found[name.lower()] = found[value[len("MPI_"):].lower()]
    return found


def mpich_objects() -> List[str]:
    types = [f"mpi_{name}" for name in HANDLES] + ["mpix_stream"]
    return [
        *derived_types("mpi_f08_types", types), *derived_types("mpi_constants", types),
        *operators([f"__mpi_f08_types_MOD_{{}}_{each}" for each in ("{}", "f08_{}_f", "f_{}_f08")],
                   "neq", types),
        *operators(["__mpi_constants_MOD_{}{}"], "neq", HANDLES + ("stream",)),
        *sizeofs(["__mpi_f08_types_MOD_mpi_sizeof_x{}"], SIZES),
        *sizeofs(["__mpi_f08_types_MOD_mpi_sizeof_{}"], OTHER_SIZES),
        *sizeofs([f"__mpi_sizeofs_MOD_mpi_sizeof_{{}}{each}" for each in ("", "v")], MPICH_SIZES),
        *(f"const int __mpi_f08_compile_constants_MOD_mpi_{name} = (int){value:#x};"
          for name, value in handle_constants("mpich", {}).items())]


def openmpi_objects() -> List[str]:
    numbers = re.findall(r"X\((ompi_\w+), \w+, (\d+)\)", (API / "openmpi/objects.c").read_text())
    constants = handle_constants("openmpi", {"ompi_mpi_2cplex": 26, "ompi_mpi_2dblcplex": 27,
                                             **{name: int(number) for name, number in numbers}})
    types, modules = [f"mpi_{name}" for name in HANDLES], ("mpi_f08_types", "mpi_types")
    shapes = ["scalar"] + [f"r{rank}" for rank in range(1, 16)]
    return [
        *(line for module in modules for line in derived_types(module, types)),
        *operators([f"__{module}_MOD_ompi_{{}}_op_{{}}" for module in modules], "ne", HANDLES),
        *sizeofs([f"{prefix}_sizeof_{{}}_{shape}_" for prefix in ("mpi", "pmpi")
                  for shape in shapes], {**SIZES, **OTHER_SIZES}),
        *(f"const int __mpi_f08_types_MOD_mpi_{name} = {value}, "
          f"ompi_f08_mpi_{re.sub('_t$', '', name)} = {value};"
          for name, value in constants.items())]


VENDORS = {"mpich": Vendor(True, True, mpich_names), "openmpi": Vendor(False, False, openmpi_names)}


def objects_text(abi: str) -> str:
    return "\n".join(["/* Generated by fortran_vendor.py. */",
                      '#include "client/mpi/api/fortran/modules.h"', "",
                      *(mpich_objects() if abi == "mpich" else openmpi_objects())]) + "\n"
