/* Two- and three-dimensional images, and the samplers that read them. */
#ifndef CLE_IMAGE_H
#define CLE_IMAGE_H

#include "buffer.h"

typedef struct {
    const char *name;
    cl_channel_type code;
    const char *scalar; /* what the host stores */
    bool is_integer;    /* to a kernel, which then cannot filter it */
} cle_image_format;

/* Ends with a NULL name. */
extern const cle_image_format cle_image_formats[];

typedef struct {
    size_t offset[3], size[3];
} cle_box;

/* The caller fills in the members up to `kernel_access` before opening it. */
typedef struct {
    cle_object object;
    const cle_image_format *format;
    int channels; /* 1, 2 or 4 */
    int dimensions;
    size_t size[3];
    cle_access kernel_access;

    cle_context *context;
    const cle_type *pixel;
    cl_mem handle;
} cle_image;

typedef struct {
    cle_object object;
    cle_context *context;
    cl_sampler handle;
    bool is_linear;
} cle_sampler;

/* The host's type for one pixel. */
const cle_type *cle_image_pixel(const cle_image_format *format, int channels);

/* The type of the colour that a kernel reads and cle_image_fill takes: float4, int4 or uint4. */
const cle_type *cle_image_colour(const cle_image_format *format);

/* Zeroed, or a copy of `contents`. */
bool cle_image_open(cle_image *image, cle_context *context, cle_array *contents, cle_error *error);

/* Checks that a box lies within the image, and counts its pixels. */
bool cle_image_measure(const cle_image *image, const cle_box *box, size_t *pixels, cle_error *error);

/* `image_access` is CLE_READ to copy the box out of the image, CLE_WRITE to copy into it. The
 * other side holds exactly the box's pixels, rows first. */
bool cle_image_exchange_array(cle_image *image, const cle_box *box, cle_access image_access, cle_array *array,
                              cle_command *command, cle_error *error);
bool cle_image_exchange_buffer(cle_image *image, const cle_box *box, cle_access image_access,
                               cle_buffer *buffer, cle_command *command, cle_error *error);

bool cle_image_fill(cle_image *image, const cle_box *box, const void *colour, cle_command *command,
                    cle_error *error);

/* Copies the box `from` of `source` to `offset` in `target`. */
bool cle_image_copy(cle_image *target, const size_t offset[3], cle_image *source, const cle_box *from,
                    cle_command *command, cle_error *error);

/* The gate before making an image or a sampler. */
bool cle_check_has_images(const cle_context *context, cle_error *error);

bool cle_sampler_open(cle_sampler *sampler, cle_context *context, bool normalized,
                      cl_addressing_mode addressing, bool linear, cle_error *error);

#endif
