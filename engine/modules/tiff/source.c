/* A file as libtiff sees it: read with pread, since a mapping would count twice in the resident size, and
 * with its messages kept instead of printed. */
#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void set_fault(source *self, const char *fault)
{
    if (!self->fault[0])
        snprintf(self->fault, sizeof self->fault, "%s", fault);
}

static tmsize_t read_bytes(thandle_t handle, void *buffer, tmsize_t wanted)
{
    source *self = handle;
    tmsize_t done = 0;
    while (done < wanted) {
        const uint64_t at = self->position + self->shift;
        const ssize_t got = at < self->size ? pread(self->descriptor, (char *)buffer + done,
                                                    (size_t)(wanted - done), (off_t)at)
                                            : 0;
        if (got < 0)
            set_fault(self, strerror(errno));
        self->is_truncated |= got == 0;
        if (got <= 0)
            break;
        done += got;
        self->position += (uint64_t)got;
    }
    self->bytes_read += (uint64_t)done;
    return done;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    source *self = handle;
    self->position = offset + (whence == SEEK_CUR ? self->position : whence == SEEK_END ? self->size : 0);
    return self->position;
}

static toff_t size_of(thandle_t handle)
{
    return ((source *)handle)->size;
}

static int close_descriptor(thandle_t handle)
{
    return close(((source *)handle)->descriptor);
}

__attribute__((format(printf, 4, 0))) static int keep_error(TIFF *tiff, void *handle, const char *origin,
                                                            const char *format, va_list arguments)
{
    (void)tiff, (void)origin;
    source *self = handle;
    if (!self->fault[0])
        vsnprintf(self->fault, sizeof self->fault, format, arguments);
    return 1;
}

/* Most warnings are of private tags. But the JPEG and fax codecs only warn as they make up missing pixels,
 * and the description holds the stack's shape. */
__attribute__((format(printf, 4, 0))) static int sift_warning(TIFF *tiff, void *handle, const char *origin,
                                                              const char *format, va_list arguments)
{
    (void)tiff;
    source *self = handle;
    char warning[sizeof self->fault];
    vsnprintf(warning, sizeof warning, format, arguments);
    const bool is_from_codec = origin && (strcmp(origin, "JPEGLib") == 0 || strncmp(origin, "Fax", 3) == 0);
    if (is_from_codec || strstr(warning, "\"ImageDescription\"; tag ignored")) {
        self->has_lost_data = true;
        set_fault(self, warning);
    }
    return 1;
}

bool source_open(source *self, const char *path)
{
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    *self = (source){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (self->descriptor < 0) {
        set_fault(self, strerror(errno));
        return false;
    }
    struct stat status;
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (options && fstat(self->descriptor, &status) == 0) {
        self->size = (uint64_t)status.st_size;
        TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, self);
        TIFFOpenOptionsSetWarningHandlerExtR(options, sift_warning, self);
        /* No mapping, the header alone, and strips as they are stored. Nothing is ever written. */
        self->tiff = TIFFClientOpenExt("TIFF", "rmhc", self, read_bytes, read_bytes, seek, close_descriptor,
                                       size_of, NULL, NULL, options);
    }
    if (!self->tiff) {
        set_fault(self, strerror(errno));
        close(self->descriptor);
    }
    TIFFOpenOptionsFree(options);
    return self->tiff != NULL;
}

void source_close(source *self)
{
    if (self->tiff)
        TIFFClose(self->tiff);
    self->tiff = NULL;
}

page_layout source_layout(source *self)
{
    TIFF *tiff = self->tiff;
    page_layout page = {.is_tiled = TIFFIsTiled(tiff), .photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t planar = PLANARCONFIG_CONTIG;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page.height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &page.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &page.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &page.compression);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planar);
    page.is_planar = planar == PLANARCONFIG_SEPARATE;
    page.chunk_width = page.width;
    if (page.is_tiled)
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page.chunk_width);
    TIFFGetFieldDefaulted(tiff, page.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                          &page.chunk_height);
    if (page.compression == COMPRESSION_JPEG && page.photometric == PHOTOMETRIC_YCBCR && !page.is_planar &&
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page.photometric = PHOTOMETRIC_RGB;
    return page;
}

int luaopen_clengine_tiff(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"count", module_count}, {"pages", module_pages}, {"read", module_read}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
