"""Writes Zarrs into the current folder: format 2 by zarr-python, and format 3 by hand from its specification."""
import itertools
import json
import os
import struct

import numcodecs
import numpy as np
import zarr


def ramp(shape, dtype="<u2"):
    return np.arange(1, np.prod(shape) + 1).reshape(shape).astype(dtype)


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return struct.pack("<I", crc ^ 0xFFFFFFFF)


assert crc32c(b"123456789") == struct.pack("<I", 0xE3069283)


def codec(name, **configuration):
    return {"name": name, "configuration": configuration}


def blocks(data, shape):
    """Each place in the grid with its padded block, or None for one that is all padding or fill."""
    for place in itertools.product(*(range(-(-size // side)) for size, side in zip(data.shape, shape))):
        part = data[tuple(slice(at * side, (at + 1) * side) for at, side in zip(place, shape))]
        block = np.pad(part, [(0, side - size) for size, side in zip(part.shape, shape)])
        yield place, block if block.any() else None


def shard(data, chunk_shape, codecs, index_codecs, index_location):
    index = np.full([size // side for size, side in zip(data.shape, chunk_shape)] + [2], 2**64 - 1, "u8")
    start, body = len(encode(index, index_codecs)) if index_location == "start" else 0, b""
    for place, block in reversed(list(blocks(data, chunk_shape))):
        if block is not None:
            stored = encode(block, codecs)
            index[place] = start + len(body), len(stored)
            body += stored
    return encode(index, index_codecs) + body if start else body + encode(index, index_codecs)


ENCODERS = {
    "transpose": lambda data, order: data.transpose(order),
    "bytes": lambda data, endian: data.astype(data.dtype.newbyteorder(endian)).tobytes(),
    "crc32c": lambda data: data + crc32c(data),
    "gzip": numcodecs.GZip().encode,
    "zstd": numcodecs.Zstd().encode,
    "blosc": numcodecs.Blosc().encode,
    "sharding_indexed": shard,
}


def encode(data, codecs):
    for one in codecs:
        data = ENCODERS[one["name"]](data, **one["configuration"])
    return data


def write(path, contents):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(contents)


def format_3(name, data, chunks, codecs, keys="default", separator="/", fill=0):
    metadata = {
        "zarr_format": 3, "node_type": "array", "shape": data.shape, "data_type": data.dtype.name, "fill_value": fill,
        "chunk_grid": codec("regular", chunk_shape=chunks), "chunk_key_encoding": codec(keys, separator=separator),
        "codecs": codecs,
    }
    write(name + "/zarr.json", json.dumps(metadata).encode())
    for place, block in blocks(data, chunks):
        if block is not None:
            write(name + "/" + separator.join(["c"] * (keys == "default") + list(map(str, place))), encode(block, codecs))


def format_2(name, data, chunks=(2, 4, 3), separator=".", compressor=numcodecs.Blosc(), **options):
    if not zarr.__version__.startswith("2."):
        options["zarr_format"] = 2
    zarr.create(data.shape, chunks=chunks, dtype=data.dtype, store=name, dimension_separator=separator,
                compressor=compressor, fill_value=0, **options)[...] = data


SHAPE = 5, 6, 7
LITTLE, BIG, CRC = codec("bytes", endian="little"), codec("bytes", endian="big"), codec("crc32c")

format_2("ramps/blosc", ramp(SHAPE))
format_2("ramps/gzip-big-endian", ramp(SHAPE, ">i2"), compressor=numcodecs.GZip(), separator="/")
format_2("ramps/zlib-fortran", ramp(SHAPE, "<f4"), compressor=numcodecs.Zlib(), order="F")
format_2("ramps/zstd-slices", ramp(SHAPE, ">f8"), (2, 6, 7), compressor=numcodecs.Zstd())
format_2("ramps/plain-rows", ramp(SHAPE, "u1"), (1, 4, 7), compressor=None)
format_2("ramps/half-oversize", ramp(SHAPE, "<f2"), (8, 8, 8))
format_3("ramps/transposed", ramp(SHAPE, "i4"), (2, 4, 3), [codec("transpose", order=[1, 2, 0]), BIG, codec("gzip"), CRC], separator=".")
format_3("ramps/v2-keys", ramp(SHAPE), (2, 4, 3), [LITTLE, CRC], keys="v2", separator=".")
format_3("ramps/shards", ramp(SHAPE), (4, 4, 6), [
    codec("sharding_indexed", chunk_shape=[2, 2, 3], codecs=[LITTLE, codec("zstd")], index_codecs=[LITTLE, CRC], index_location="end")])
format_3("ramps/shards-transposed", ramp(SHAPE), (4, 4, 6), [
    codec("transpose", order=[2, 0, 1]),
    codec("sharding_indexed", chunk_shape=[2, 1, 2], codecs=[codec("transpose", order=[1, 0, 2]), BIG, codec("blosc")],
          index_codecs=[BIG], index_location="start")])

one = np.zeros((2, 2, 2), "f4")
one[0, 0, 1] = 5
format_3("sparse", one, (1, 2, 2), [
    codec("sharding_indexed", chunk_shape=[1, 1, 2], codecs=[BIG], index_codecs=[LITTLE], index_location="end")], fill="NaN")
format_2("rgba", ramp((2, 5, 5, 4), "u1"), (1, 3, 5, 4))
format_2("five/0", ramp((2, 3, 4, 5, 3)), (1, 2, 3, 2, 2))
format_2("five/1", ramp((2, 2, 2, 3, 3)), (1, 2, 2, 3, 1))
