"""Says that it has begun, reads a host's name, and prints where a pool on that host works."""
import socket
import sys

from mpi4py.futures import MPIPoolExecutor


def square(number):
    return socket.gethostname(), number * number


if __name__ == "__main__":
    print("begun", flush=True)
    with MPIPoolExecutor(2, mpi_info={"host": sys.stdin.readline().strip()}) as pool:
        hosts, squares = zip(*pool.map(square, range(10)))
    print(*set(hosts), sum(squares))
