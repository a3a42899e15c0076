/* The one file that is compiled for each product: the executable, the Lua module and the library. */
#include "embedded.h"

const char bind_module_folder[] = CLENGINE_MODULE_FOLDER;
