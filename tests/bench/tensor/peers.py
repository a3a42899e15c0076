"""usage: peers.py numpy|jax CASE REPEATS FOLDER
The cases of ours.lua, on the inputs that it has written. JAX compiles each as a whole."""
import glob
import json
import sys
import time

import numpy as np

peer, name, repeats, folder = sys.argv[1:]
if peer == "jax":
    import jax
    import jax.numpy as lib
else:
    lib = np


def laplacian(a):
    return sum(lib.roll(a, shift, axis) for axis in (0, 1) for shift in (1, -1)) - 4 * a


def gray_scott(u, v):
    reaction = u * v * v
    return u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u), v + 0.08 * laplacian(v) + reaction - 0.1 * v


def softmax(x):
    weights = lib.exp(x - lib.max(x, axis=1, keepdims=True))
    return weights / lib.sum(weights, axis=1, keepdims=True)


action = dict(
    formula=lambda x, y: lib.sqrt(x * x + y * y) * lib.exp(-x) + lib.sin(3 * y) * lib.log(1 + x),
    stencil=gray_scott,
    nearest=lambda points, centres: lib.argmin(lib.sum((points[:, None] - centres) ** 2, axis=2), axis=1),
    softmax=softmax,
    matmul=lib.matmul,
    fft=lib.fft.fft2,
    standardise=lambda x: (x - x.mean(0)) / x.std(0),
    symmetrise=lambda a: (a + a.T) / 2,
    lengths=lambda points: points / lib.sqrt((points * points).sum(1, keepdims=True)),
    cumsum=lambda a: a.cumsum(0).cumsum(1),
    sort=lambda a: lib.sort(a, axis=1),
    csv=lambda: np.loadtxt(f"{folder}/csv1.csv", delimiter=","),
)[name]
inputs = [lib.asarray(np.load(path)) for path in sorted(glob.glob(f"{glob.escape(folder)}/{name}?.npy"))]
if peer == "jax":
    compiled = jax.jit(action)

    def action(*arrays):
        return jax.block_until_ready(compiled(*arrays))


seconds = []
for _ in range(int(repeats) + 1):
    results = None
    started = time.perf_counter()
    results = action(*inputs)
    seconds.append(time.perf_counter() - started)
size = sum(float(np.abs(np.asarray(result)).mean(dtype="f8")) for result in (results if isinstance(results, tuple) else [results]))
print(json.dumps(dict(seconds=seconds[1:], size=size, version=sys.modules[peer].__version__)))
