/* The names in a folder, which Lua's own library cannot give. */
#include "module.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const char folder_class[] = "clengine.voxels.folder";

typedef struct {
    DIR *entries;
} folder;

static int close_folder(lua_State *L)
{
    folder *self = luaL_checkudata(L, 1, folder_class);
    if (self->entries)
        closedir(self->entries);
    self->entries = NULL;
    return 0;
}

/* A link to a folder is neither kind, since it may lead in a circle. A broken link is a file that will fail.
 */
static const char *kind_of(DIR *entries, const struct dirent *entry)
{
    const char *name = entry->d_name;
    struct stat status;
    if (entry->d_type == DT_REG)
        return "file";
    if (fstatat(dirfd(entries), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode))
        return "folder";
    return fstatat(dirfd(entries), name, &status, 0) != 0 || S_ISREG(status.st_mode) ? "file" : NULL;
}

/* voxels.list(path) -> "file" or "folder" by name, without hidden ones */
int module_list(lua_State *L)
{
    static const luaL_Reg methods[] = {{"__close", close_folder}, {"__gc", close_folder}, {NULL, NULL}};
    const char *path = luaL_checkstring(L, 1);
    folder *self = module_push_object(L, sizeof *self, folder_class, methods);
    lua_toclose(L, -1);
    self->entries = opendir(path);
    if (!self->entries)
        return module_fail(L, strerror(errno));
    lua_newtable(L);
    for (const struct dirent *entry = readdir(self->entries); entry; entry = readdir(self->entries)) {
        lua_pushstring(L, entry->d_name[0] == '.' ? NULL : kind_of(self->entries, entry));
        lua_setfield(L, -2, entry->d_name);
    }
    return 1;
}
