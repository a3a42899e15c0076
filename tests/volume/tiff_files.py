"""Writes TIFF files into the current folder. NAME.npy beside one has its true values, as t, c, z, y, x."""
import os
import struct

import numpy as np
import tifffile
from PIL import Image

random = np.random.default_rng(1)
GREY = dict(photometric="minisblack", metadata=None)


def noise(*shape, dtype="u2"):
    return random.integers(0 if np.dtype(dtype).kind == "u" else -100, 120, shape).astype(dtype)


def truth(name, values):
    np.save(name + ".npy", np.ascontiguousarray(values, "f4"))


def write(name, data, axes=None, **options):
    tifffile.imwrite(name, data, **options)
    truth(name, data.transpose(axes) if axes else data)


def edit(source, name, change):
    with open(source, "rb") as original, open(name, "wb") as edited:
        edited.write(change(original.read()))


def retag(source, name, page=0, **tags):
    edit(source, name, bytes)
    with tifffile.TiffFile(name, mode="r+b") as opened:
        for tag, value in tags.items():
            opened.pages[page].tags[tag].overwrite(value)


def pillow(name, images, **options):
    images[0].save(name, save_all=True, append_images=images[1:], **options)


def ome(name, data, pixels, inside="<TiffData/>", before="", after=""):
    size = f'SizeX="{data.shape[-1]}" SizeY="{data.shape[-2]}"'
    xml = f'{before}<OME UUID="urn:uuid:1"><Image><Pixels {size} {pixels}>{inside}</Pixels></Image>{after}</OME>'
    tifffile.imwrite(name, data, description=xml.encode(), **GREY)


for dtype in "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split():
    write(f"type_{dtype}.tif", noise(5, 7, 9, dtype=dtype), byteorder=">", rowsperstrip=3, **GREY)
write("plain.tif", noise(5, 7, 9), **GREY)
write("bits.tif", noise(5, 7, 11) > 60, **GREY)
write("tiles.tif", noise(3, 20, 37), tile=(16, 16), bigtiff=True, **GREY)
write("deflate.tif", noise(5, 20, 37), compression="zlib", predictor=True, rowsperstrip=8, **GREY)
write("threads.tif", noise(9, 256, 256), compression="zlib", **GREY)
write("rgb.tif", noise(5, 7, 9, 3), (3, 0, 1, 2), photometric="rgb")
write("planar.tif", noise(5, 3, 20, 18), (1, 0, 2, 3), photometric="rgb", planarconfig="separate", tile=(16, 16))
write("shaped.tif", noise(2, 5, 2, 7, 9), (0, 2, 1, 3, 4), photometric="minisblack", metadata={"axes": "TZCYX"})
write("white.tif", noise(5, 7, 9), photometric="miniswhite")
write("turned.tif", noise(5, 7, 9), extratags=[(274, "H", 1, 3)], **GREY)
write("centimetres.tif", noise(5, 7, 9), resolution=(2e4, 1e4), resolutionunit="CENTIMETER", **GREY)
write("lsm.tif", noise(5, 7, 9), extratags=[(34412, "B", 8, bytes(8), True)], **GREY)
table = np.zeros((3, 256), "u2")
table[0, 1] = 65535
write("palette.tif", noise(5, 7, 9, dtype="u1"), photometric="palette", colormap=table)

data = noise(5, 7, 9, 4, dtype="u1")
tifffile.imwrite("rgba.tif", data, photometric="rgb")
truth("rgba.tif", data.transpose(3, 0, 1, 2)[:3])
data = noise(5, 16, 24, dtype="u1")
for codec in "tiff_lzw", "packbits", "jpeg":
    pillow(codec + ".tif", [Image.fromarray(page) for page in data], compression=codec)
    with Image.open(codec + ".tif") as opened:
        truth(codec + ".tif", [opened.seek(page) or np.array(opened) for page in range(5)])
colours = Image.fromarray(noise(16, 24, 3, dtype="u1")).convert("YCbCr")
colours.save("ycbcr.tif", compression="jpeg")
with Image.open("ycbcr.tif") as opened:
    truth("ycbcr.tif", np.array(opened.convert("RGB")).transpose(2, 0, 1))
tifffile.imwrite("packed.tif", np.array([[0x12, 0x3A, 0xBC], [0xFF, 0xF0, 0x01]], "u1"), **GREY)
retag("packed.tif", "twelve_bits.tif", ImageWidth=2, BitsPerSample=12)
truth("twelve_bits.tif", [0x123, 0xABC, 0xFFF, 0x001])
with tifffile.TiffWriter("thumbnails.tif") as writer:
    for page in data:
        writer.write(page[::2, ::2], subfiletype=1, **GREY)
        writer.write(page, **GREY)
truth("thumbnails.tif", data)
with tifffile.TiffWriter("unequal.tif") as writer:
    writer.write(data[0], **GREY)
    writer.write(data[1, :8], **GREY)

ramp = np.arange(256, dtype="u1")
settings = dict(axes="TZCYX", spacing=2.5, unit="\\u00B5m", xorigin=4, Ranges=(1.0, 90.0, 5.0, 70.0))
settings["LUTs"] = [np.stack([ramp, 0 * ramp, ramp]), np.stack([0 * ramp, ramp, 0 * ramp])]
for name, options in {"imagej": {}, "imagej_one_ifd": dict(truncate=True, byteorder=">")}.items():
    options.update(imagej=True, resolution=(2, 4), metadata=settings)
    write(name + ".tif", noise(3, 5, 2, 7, 9), (0, 2, 1, 3, 4), **options)
calibration = dict(axes="ZYX", cf=0, c0=-32768, c1=2, min=10, max=20, unit="furlong")
tifffile.imwrite("calibrated.tif", noise(5, 7, 9), imagej=True, metadata=calibration)

for order in "TCZ", "TZC", "CTZ", "CZT", "ZTC", "ZCT":
    data = noise(*(dict(T=3, C=2, Z=5)[axis] for axis in order), 7, 9)
    settings = dict(axes=order + "YX", PhysicalSizeX=0.5, PhysicalSizeY=250, PhysicalSizeYUnit="nm", PhysicalSizeZ=2)
    settings["Channel"] = dict(Name=["a &amp; b", "DAPI"], Color=[-16776961, 65535])
    axes = [order.index(axis) for axis in "TCZ"] + [3, 4]
    write(order + ".ome.tif", data, axes, photometric="minisblack", metadata=settings)

data = noise(2, 7, 9)
ONE = 'DimensionOrder="XYZCT" SizeZ="2" SizeC="1" SizeT="1"'
TWO = ONE.replace('SizeC="1"', 'SizeC="2"')
ome("reversed.tif", data, ONE, '<TiffData IFD="1"/><TiffData IFD="0" FirstZ="1"/>')
truth("reversed.tif", data[::-1])
BLOCK = '<TiffData FirstC="%d" PlaneCount="2"><UUID FileName="%s">urn:uuid:%d</UUID></TiffData>'
ome("part.tif", data, TWO, '<Channel Name="a"/><Channel Name="b"/>' + BLOCK % (0, "a.tif", 2) + BLOCK % (1, "b.tif", 1))
ome("images.tif", data, ONE, after=f"<Image><Pixels {ONE}/></Image>")
ome("entity.tif", data, ONE, '<Channel Name="&a;"/>', before='<!DOCTYPE OME [<!ENTITY a "expanded">]>')
ome("promise.tif", data, TWO)

data = noise(12, 7, 9)
for folder, numbers in dict(slices=range(1, 13), gap=[1, 2, 4], mixed=[1, 2]).items():
    os.mkdir(folder)
    for number in numbers:
        tifffile.imwrite(f"{folder}/z{number}.tif", data[number - 1])
truth("slices", data)
tifffile.imwrite("mixed/z3.tif", data[0, :5])

tifffile.imwrite("cmyk.tif", noise(7, 9, 4, dtype="u1"), photometric="separated")
tifffile.imwrite("complex.tif", noise(7, 9, dtype="c8"))
edit("deflate.tif", "cut_page.tif", lambda whole: whole[:-20])
edit("plain.tif", "cut_chain.tif", lambda whole: whole[:-200])
edit("imagej_one_ifd.tif", "cut_imagej.tif", lambda whole: whole[:-200])
edit("deflate.tif", "damaged.tif", lambda whole: whole[:-60] + bytes(60))
retag("plain.tif", "codec.tif", 2, Compression=34712)
retag("threads.tif", "huge.tif", ImageWidth=1 << 30)
tifffile.imwrite("single.tif", data[0], **GREY)
with tifffile.TiffFile("single.tif") as opened:
    link = 10 + 12 * len(opened.pages[0].tags)
edit("single.tif", "loop.tif", lambda whole: whole[:link] + struct.pack("<I", 8) + whole[link + 4 :])
