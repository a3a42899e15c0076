"""Usage: psnr.py A.png B.png. Prints the peak signal-to-noise ratio of two pictures' colours, in dB."""

import math
import statistics
import sys

from PIL import Image, ImageChops, ImageStat

first, second = (Image.open(path).convert("RGB") for path in sys.argv[1:])
if first.size != second.size:
    sys.exit(f"the pictures differ in size: {first.size} and {second.size}")
if not first.getbbox() or not second.getbbox():
    sys.exit("a picture is all black")
mean_square = statistics.fmean(rms**2 for rms in ImageStat.Stat(ImageChops.difference(first, second)).rms)
print(10 * math.log10(255**2 / mean_square) if mean_square else "1e999")
