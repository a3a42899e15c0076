"""The launches of ours.lua, in PyOpenCL's fastest form. Usage: pyopencl_driver.py queued|waited COUNT"""
import sys
import time

import numpy
import pyopencl as cl

per_wait, count = 1 if sys.argv[1] == "waited" else 100, int(sys.argv[2])
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
add = cl.Program(context, """kernel void add(global float *total, float share, int round) {
    total[get_global_id(0)] += share * (round & 1); }""").build().add
add.set_scalar_arg_dtypes([None, numpy.float32, numpy.int32])
result = numpy.zeros(1, numpy.float32)
total = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=result)
add(queue, (1,), None, total, 0.5, 1).wait()

start = time.perf_counter()
for launch in range(1, count + 1):
    add(queue, (1,), None, total, 0.5, launch)
    if launch % per_wait == 0:
        queue.finish()
cl.enqueue_copy(queue, result, total)
assert result[0] == 0.5 * (1 + (count + 1) // 2)
print((time.perf_counter() - start) / count)
