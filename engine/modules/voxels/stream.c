/* Bytes from a file into arrays. zlib inflates a piece at a time; libdeflate is twice as fast or more, and
 * takes only a whole file. A file's fault is returned as nil and a reason, for the caller to word. */
#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { LARGEST_READ = 1 << 30, ZLIB_BUFFER = 1 << 17, MOVED_AT_ONCE = 1 << 21 };

static const char stream_class[] = "clengine.voxels.stream";

typedef struct {
    int descriptor; /* negative once closed */
    gzFile gzip;    /* owns the descriptor, if there is one */
} stream;

static int close_stream(lua_State *L)
{
    stream *self = luaL_checkudata(L, 1, stream_class);
    if (self->gzip)
        gzclose(self->gzip);
    else if (self->descriptor >= 0)
        close(self->descriptor);
    *self = (stream){.descriptor = -1};
    return 0;
}

static stream *check_open(lua_State *L)
{
    stream *self = luaL_checkudata(L, 1, stream_class);
    luaL_argcheck(L, self->descriptor >= 0, 1, "the stream is closed");
    return self;
}

/* NULL if the file has merely ended, as it should. */
static const char *fault_of(const stream *self, bool has_failed)
{
    int code = has_failed ? Z_ERRNO : Z_OK;
    if (self->gzip)
        gzerror(self->gzip, &code);
    switch (code) {
    case Z_OK: return NULL;
    case Z_ERRNO: return strerror(errno);
    case Z_MEM_ERROR: return strerror(ENOMEM);
    case Z_BUF_ERROR: return "the file is truncated: its gzip data end early";
    default: return "the file is damaged: its gzip data are invalid or fail their checksum";
    }
}

/* stream:read(array) -> the bytes read, which are fewer than it takes only at the end; and a fault, if one
 * ended it */
static int read_stream(lua_State *L)
{
    const clengine_array target = clengine_check_array(L, 2, CLENGINE_READ_WRITE);
    const stream *self = check_open(L);
    const size_t wanted = target.count * target.element_size;
    size_t done = 0;
    ssize_t got = 1;
    while (done < wanted && got > 0) {
        const unsigned piece = wanted - done < LARGEST_READ ? (unsigned)(wanted - done) : LARGEST_READ;
        char *room = (char *)target.data + done;
        got = self->gzip ? gzread(self->gzip, room, piece) : read(self->descriptor, room, piece);
        done += got > 0 ? (size_t)got : 0;
    }
    const char *fault = done < wanted ? fault_of(self, got < 0) : NULL;
    lua_pushinteger(L, (lua_Integer)done);
    lua_pushstring(L, fault);
    return 2;
}

/* stream:seek(offset from 0) -> true. Past the end, the next read finds nothing. */
static int seek_stream(lua_State *L)
{
    const stream *self = check_open(L);
    const off_t offset = luaL_checkinteger(L, 2);
    if ((self->gzip ? gzseek(self->gzip, offset, SEEK_SET) : lseek(self->descriptor, offset, SEEK_SET)) < 0) {
        const char *fault = fault_of(self, true);
        return module_fail(L, fault ? fault : strerror(EINVAL));
    }
    lua_pushboolean(L, true);
    return 1;
}

static stream *push_stream(lua_State *L)
{
    static const luaL_Reg methods[] = {{"read", read_stream},   {"seek", seek_stream},
                                       {"close", close_stream}, {"__close", close_stream},
                                       {"__gc", close_stream},  {NULL, NULL}};
    stream *self = module_push_object(L, sizeof *self, stream_class, methods);
    self->descriptor = -1;
    return self;
}

static bool starts_as_gzip(int descriptor)
{
    char magic[2];
    return pread(descriptor, magic, sizeof magic, 0) == sizeof magic &&
           memcmp(magic, "\x1f\x8b", sizeof magic) == 0;
}

static int refuse(lua_State *L, stream *self, const char *reason)
{
    close(self->descriptor);
    self->descriptor = -1;
    return module_fail(L, reason);
}

/* voxels.open(path, may_be_gzip) -> stream, the file's size, whether it is being inflated */
int module_open(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    const bool may_be_gzip = lua_toboolean(L, 2);
    stream *self = push_stream(L);
    /* Without O_NONBLOCK, a named pipe would wait for a writer before it could be refused. */
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (self->descriptor < 0)
        return module_fail(L, strerror(errno));
    if (fstat(self->descriptor, &status) != 0)
        return refuse(L, self, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse(L, self,
                      S_ISDIR(status.st_mode) ? "it is a folder, not a file" : "it is not a regular file");
    if (may_be_gzip && starts_as_gzip(self->descriptor)) {
        self->gzip = gzdopen(self->descriptor, "rb");
        if (!self->gzip)
            return refuse(L, self, strerror(ENOMEM));
        gzbuffer(self->gzip, ZLIB_BUFFER);
    }
    lua_pushinteger(L, status.st_size);
    lua_pushboolean(L, self->gzip != NULL);
    return 3;
}

/* voxels.inflate(source, target) -> whether the source starts with sound gzip or zlib data of the target's
 * size */
int module_inflate(lua_State *L)
{
    const clengine_array source = clengine_check_array(L, 1, CLENGINE_READ);
    const clengine_array target = clengine_check_array(L, 2, CLENGINE_READ_WRITE);
    const size_t bytes = source.count * source.element_size;
    const bool is_gzip = bytes > 0 && *(const char *)source.data == '\x1f';
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool is_done = inflater && (is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                                         inflater, source.data, bytes, target.data,
                                         target.count * target.element_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    lua_pushboolean(L, is_done);
    return 1;
}

/* voxels.move(target, source): copies the bytes and gives the source's pages back to the system on the way,
 * so that a new target and the source together are resident only once. The source's values are lost. */
int module_move(lua_State *L)
{
    const clengine_array target = clengine_check_array(L, 1, CLENGINE_READ_WRITE);
    const clengine_array source = clengine_check_array(L, 2, CLENGINE_READ_WRITE);
    const size_t bytes = target.count * target.element_size;
    luaL_argcheck(L, source.count * source.element_size == bytes, 2,
                  "expected as many bytes as the target has");
    for (size_t done = 0, piece; done < bytes; done += piece) {
        char *from = (char *)source.data + done;
        piece = MOVED_AT_ONCE - (uintptr_t)from % MOVED_AT_ONCE;
        piece = piece < bytes - done ? piece : bytes - done;
        memmove((char *)target.data + done, from, piece);
        if (piece == MOVED_AT_ONCE)
            madvise(from, piece, MADV_DONTNEED);
    }
    return 0;
}
