"""The tasks of ours.lua in PyOpenCL, NumPy or CuPy.

Usage: peers.py pyopencl|numpy|cupy FILE REPEATS TASK...
"""
import json
import sys
import time

import numpy

peer, path, number = sys.argv[1], sys.argv[2], int(sys.argv[3])
source = numpy.fromfile(path, numpy.uint32)


def with_numpy():
    work = source.copy()
    tasks = {
        "sum": lambda: work.sum(dtype=numpy.uint64),
        "scan": lambda: numpy.cumsum(work, dtype=numpy.uint32, out=work),
        "sort": lambda: work.sort() or work,
    }
    return numpy.__version__, tasks, lambda: numpy.copyto(work, source), lambda: None


def with_cupy():
    import cupy

    work = cupy.asarray(source)
    tasks = {"sort": lambda: work.sort() or work}
    finish = cupy.cuda.runtime.deviceSynchronize
    return cupy.__version__, tasks, lambda: work.set(source) or finish(), finish


def with_pyopencl():
    import pyopencl
    import pyopencl.algorithm
    import pyopencl.array
    import pyopencl.scan
    import pyopencl.tools

    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    queue = pyopencl.CommandQueue(context)
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    work = pyopencl.array.to_device(queue, source, allocator=pool)
    scan = pyopencl.scan.InclusiveScanKernel(context, numpy.uint32, "a + b", neutral="0")
    sort = pyopencl.algorithm.RadixSort(context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    tasks = {
        "sum": lambda: pyopencl.array.sum(work, dtype=numpy.dtype(numpy.uint64)).get(),
        "scan": lambda: scan(work),
        "sort": lambda: sort(work, key_bits=32, allocator=pool)[0][0],
    }
    return pyopencl.VERSION_TEXT, tasks, lambda: work.set(source), queue.finish


def digest(answer):
    total = 0
    for value in numpy.atleast_1d(answer.get() if hasattr(answer, "get") else answer)[::1009].tolist():
        total = (total * 31 + value) & 0xFFFFFFFF
    return total


version, tasks, restore, finish = {"numpy": with_numpy, "cupy": with_cupy, "pyopencl": with_pyopencl}[peer]()
results = {"version": version}
for task in sys.argv[4:]:
    seconds = []
    for _ in range(number + 1):
        restore()
        start = time.perf_counter()
        answer = tasks[task]()
        finish()
        seconds.append(time.perf_counter() - start)
    results[task] = {"seconds": seconds[1:], "digest": digest(answer)}
print(json.dumps(results))
