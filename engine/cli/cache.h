#ifndef CLI_CACHE_H
#define CLI_CACHE_H

/* If the driver ends the process because its cache has no room, adds a line that says so, and gives status 1.
 */
void cli_report_full_cache(void);

#endif
