"""Ranks write interleaved columns of one HDF5 file together, and read each other's."""
import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
rows, columns = 256, 64 * world.size
with h5py.File("stripes.h5", "w", driver="mpio", comm=world) as file:
    table = file.create_dataset("table", (rows, columns), "i8")
    values = numpy.arange(rows * 64).reshape(rows, 64) * (world.rank + 1)
    with table.collective:
        table[:, world.rank::world.size] = values
with h5py.File("stripes.h5", "r", driver="mpio", comm=world) as file:
    part = int((file["table"][world.rank::world.size] * numpy.arange(columns)).sum())
total = world.reduce(part)
if world.rank == 0:
    print("answer", total)
