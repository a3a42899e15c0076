"""Writes a stack, or times a library's loading of it. Usage: peers.py write KIND PATH SLICES, or peers.py load KIND PATH"""
import json
import sys
import time

import mrcfile
import nibabel
import numpy as np
import tifffile
import zarr

SIDE = 1024


def make(slices):
    """Waves under the noise of a camera, so that it compresses as a real stack does."""
    y, x = np.mgrid[:SIDE, :SIDE]
    waves = 2000 + 1500 * np.sin(x / 37) * np.cos(y / 51)
    random = np.random.default_rng(1)
    pictures = [(waves + random.normal(0, 30, waves.shape)).astype("u2") for _ in range(8)]
    stack = np.empty((slices, SIDE, SIDE), "u2")
    for z in range(slices):
        stack[z] = np.roll(pictures[z % 8], z, axis=1)
    return stack


def write_zarr(path, stack, **options):
    zarr.create_array(path, shape=stack.shape, dtype=stack.dtype, chunks=(32, 128, 128), **options)[:] = stack


def load_mrc(path):
    with mrcfile.open(path) as opened:
        return opened.data


def load_zarr(path):
    return zarr.open_array(path, mode="r")[:]


def load_mgh(path):
    return np.asanyarray(nibabel.load(path, mmap=False).dataobj)


BLOSC = {"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1}
KINDS = {
    "imagej": (tifffile, tifffile.imread, lambda path, stack: tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZYX"})),
    "ome": (tifffile, tifffile.imread, lambda path, stack: tifffile.imwrite(
        path, stack, bigtiff=True, tile=(256, 256), compression="zlib", compressionargs={"level": 1}, metadata={"axes": "ZYX"})),
    "blosc": (zarr, load_zarr, lambda path, stack: write_zarr(path, stack, zarr_format=2, compressors=BLOSC)),
    "shards": (zarr, load_zarr, lambda path, stack: write_zarr(path, stack, shards=(32, 512, 512))),
    "mgh": (nibabel, load_mgh, lambda path, stack: nibabel.MGHImage(stack.view("i2").T, np.eye(4)).to_filename(path)),
    "mrc": (mrcfile, load_mrc, lambda path, stack: mrcfile.write(path, stack, voxel_size=1)),
}

action, kind, path = sys.argv[1:4]
library, load, write = KINDS[kind]
if action == "write":
    write(path, make(int(sys.argv[4])))
else:
    started = time.perf_counter()
    loaded = load(path)
    print(json.dumps({"ms": 1000 * (time.perf_counter() - started), "voxels": loaded.size, "version": library.__version__}))
