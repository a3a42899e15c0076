"""Writes MGH and MRC files into the current folder, and prints what nibabel, mrcfile and gemmi find in them."""
import json
import sys

import gemmi
import mrcfile
import nibabel
import numpy as np

truths = {}


def ramp(shape, dtype):
    values = np.arange(np.prod(shape)) * 37 % 101
    return (values if np.dtype(dtype).kind == "u" else values - 50).astype(dtype).reshape(shape)


def note_mgh(name):
    image = nibabel.load(name)
    values = image.get_fdata().ravel("F").tolist()
    truths[name] = dict(dims=[int(n) for n in image.shape[:3]], affine=image.affine[:3].tolist(), values=values)


def note_mrc(name):
    with mrcfile.open(name) as stored:
        header, data = stored.header, stored.data
        cell = gemmi.UnitCell(*header.cella.item(), *header.cellb.item())
        steps = np.array(cell.orthogonalization_matrix.tolist()) / [header.mx, header.my, header.mz]
        steps = steps[:, [header.mapc - 1, header.mapr - 1, header.maps - 1]]
        start = steps @ [header.nxstart, header.nystart, header.nzstart]
        matrix = np.column_stack([steps, header.origin.item() if any(header.origin.item()) else start])
        truths[name] = dict(dims=data.shape[::-1][:3], affine=(matrix * 1e-7).tolist(), values=data.ravel().tolist())


OBLIQUE = np.array([[0, -2, 0.25, 10], [1.5, 0, 0, -20], [0, 0.5, 3, 30], [0, 0, 0, 1]])
for name, dtype, shape in [
    ("uint8.mgh", "u1", (5, 4, 3)),
    ("int16.mgz", "i2", (9, 8, 7)),
    ("int32.mgh.gz", "i4", (5, 4, 3)),
    ("frames.mgz", "f4", (5, 4, 3, 2)),
]:
    with nibabel.openers.ImageOpener(name, "wb") as target:
        target.write(nibabel.MGHImage(ramp(shape, dtype), OBLIQUE).to_bytes())
    if not name.endswith(".gz"):
        note_mgh(name)
    else:
        truths[name] = truths["uint8.mgh"] | dict(values=ramp(shape, dtype).ravel("F").tolist())

SKEWED = dict(cellb=(80, 95, 120), mx=10, my=12, mz=14, nxstart=-2, nystart=3, nzstart=7)
for name, dtype, shape, fields in [
    ("int8.mrc", "i1", (3, 4, 5), {}),
    ("big.rec", ">i2", (3, 4, 5), dict(origin=(10, -20, 30))),
    ("uint16.map.gz", "u2", (3, 4, 5), {}),
    ("float16.mrc", "f2", (3, 4, 5), {}),
    ("stack.mrcs", "f4", (2, 3, 4, 5), {}),
    ("skewed.ccp4", ">f4", (3, 4, 5), dict(SKEWED, mapc=3, mapr=1, maps=2)),
    ("mirrored.map", "f4", (3, 4, 5), dict(SKEWED, mapc=2, mapr=1, maps=3)),
]:
    with mrcfile.new(name, ramp(shape, dtype), compression="gzip" if name.endswith(".gz") else None) as made:
        made.voxel_size = (1.5, 2, 3)
        made.set_extended_header(np.ones(81, "u1"))
        for field, value in fields.items():
            made.header[field] = value
    note_mrc(name)

for name in sys.argv[1:]:
    (note_mgh if name.endswith(".mgz") else note_mrc)(name)
json.dump(truths, sys.stdout)
