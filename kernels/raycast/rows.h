/* For a kernel that shapes.by_rows launches. A GPU's work-items take neighbouring places of a row, so that
 * their accesses coalesce; a CPU's one work-item takes the whole row. */
#pragma once

#define ROW_Y ((int)get_global_id(1))
#define ROW_Z ((int)get_global_id(2))

/* This work-item's runs of `run` places in a row of `length`. */
#define ALONG_ROW(x, run, length) \
    for (int x = (int)get_global_id(0) * (run); x < (length); x += (int)get_global_size(0) * (run))
