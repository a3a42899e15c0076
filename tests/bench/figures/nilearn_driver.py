"""Three slices of a statistical map over a scan. Usage: nilearn_driver.py SCAN MAP THRESHOLD OUTPUT"""
import json
import sys

import nilearn
from nilearn import plotting

scan, overlay, threshold, output = sys.argv[1:]
plotting.plot_stat_map(overlay, bg_img=scan, threshold=float(threshold), output_file=output)
print(json.dumps({"version": nilearn.__version__}))
