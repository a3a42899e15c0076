"""Usage: mpirun -np 2 python3 mpi4py_driver.py buffers|pickle BYTES REPEATS. Prints the best one-way seconds."""
import sys
import time

import mpi4py

mpi4py.rc.threads = False  # its fastest setting: Open MPI then takes no locks
from mpi4py import MPI  # noqa: E402

TRIALS, OUT, BACK = 3, 142, 242


def buffers(comm, size, repeats):
    message = [bytearray(b"x" * size), MPI.BYTE]
    send, receive = comm.Send, comm.Recv
    comm.Barrier()
    start = time.perf_counter()
    if comm.rank == 0:
        for _ in range(repeats):
            send(message, 1, OUT)
            receive(message, 1, BACK)
    else:
        for _ in range(repeats):
            receive(message, 0, OUT)
            send(message, 0, BACK)
    return time.perf_counter() - start


def pickle(comm, size, repeats):
    message = b"x" * size
    send, receive = comm.send, comm.recv
    comm.Barrier()
    start = time.perf_counter()
    if comm.rank == 0:
        for _ in range(repeats):
            send(message, 1, OUT)
            receive(None, 1, BACK)
    else:
        for _ in range(repeats):
            send(receive(None, 0, OUT), 0, BACK)
    return time.perf_counter() - start


def main(mode, size, repeats):
    trial = {"buffers": buffers, "pickle": pickle}[mode]
    best = min(trial(MPI.COMM_WORLD, int(size), int(repeats)) for _ in range(TRIALS))
    if MPI.COMM_WORLD.rank == 0:
        print(best / (2 * int(repeats)))


main(*sys.argv[1:])
