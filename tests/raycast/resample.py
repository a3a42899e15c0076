"""SciPy's values in a slice. Reads a JSON request from standard input, and prints them row by row.

False lies outside the volume, and null so near its edge that rounding decides.
"""
import json
import sys

import numpy as np
from scipy import ndimage

request = json.load(sys.stdin)
voxels = np.array(request["values"]).reshape(request["dims"][::-1]).T
panel = request["panel"]
rows, columns = np.mgrid[: panel["box"][3], : panel["box"][2]].reshape(2, -1, 1)
places = np.array(panel["origin"]) + columns * panel["right"] + rows * panel["down"]
affine = np.array(request["affine"])
indices = np.linalg.solve(affine[:, :3], (places - affine[:, 3]).T)
values = ndimage.map_coordinates(voxels, indices, order=1, mode="constant", cval=np.nan)
last = np.array(request["dims"])[:, None] - 1
on_edge = (np.minimum(abs(indices), abs(indices - last)) < 2e-3).any(axis=0)
print(json.dumps([None if edge else False if np.isnan(value) else value for value, edge in zip(values, on_edge)]))
