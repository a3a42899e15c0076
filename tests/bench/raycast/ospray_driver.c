// Renders an RAS NIfTI volume of uint8, int16 or float32 with OSPRay's SciVis renderer, from the flags of
// scripts/raycast.lua. The first view is written to the output file, and pays for OSPRay's set-up. With
// --frames, a timed turn follows. --occlusion N adds shadows and N samples of ambient occlusion. Objects live
// until the process ends.
#include <getopt.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <nifti2_io.h>
#include <ospray/ospray_util.h>
#include <ospray/version.h>
#include <png.h>

enum { LEVELS = 4096, MAX_KNOTS = 256 };

typedef struct {
    const char *volume, *output, *transfer;
    int width, height, frames, occlusion;
    double azimuth, elevation, distance, step;
    bool shading;
} settings;

typedef struct {
    double value, channels[4]; // red, green, blue, opacity per mm
} knot;

typedef struct {
    OSPWorld world;
    OSPLight light;
    OSPCamera camera;
    OSPRenderer renderer;
    OSPFrameBuffer frame;
    double centre[3], spacing[3];
} scene;

static _Noreturn void fail(const char *cause, const char *subject)
{
    fprintf(stderr, "ospray_driver: %s: %s\n", cause, subject);
    exit(1);
}

static void fail_in_ospray(void *unused, OSPError code, const char *message)
{
    (void)unused;
    (void)code;
    fail("OSPRay failed", message);
}

static settings parse_settings(int argc, char **argv)
{
    static const struct option flags[] = {
        {"transfer", required_argument, NULL, 't'}, {"size", required_argument, NULL, 'z'},
        {"azimuth", required_argument, NULL, 'a'},  {"elevation", required_argument, NULL, 'e'},
        {"distance", required_argument, NULL, 'd'}, {"step", required_argument, NULL, 's'},
        {"frames", required_argument, NULL, 'f'},   {"occlusion", required_argument, NULL, 'c'},
        {"no-shading", no_argument, NULL, 'n'},     {0},
    };
    settings given = {.step = 1, .shading = true};
    for (int flag; (flag = getopt_long(argc, argv, "o:", flags, NULL)) != -1;) {
        switch (flag) {
        case 'o': given.output = optarg; break;
        case 't': given.transfer = optarg; break;
        case 'z': sscanf(optarg, "%dx%d", &given.width, &given.height); break;
        case 'a': given.azimuth = atof(optarg); break;
        case 'e': given.elevation = atof(optarg); break;
        case 'd': given.distance = atof(optarg); break;
        case 's': given.step = atof(optarg); break;
        case 'f': given.frames = atoi(optarg); break;
        case 'c': given.occlusion = atoi(optarg); break;
        case 'n': given.shading = false; break;
        default: exit(2);
        }
    }
    given.volume = argv[optind];
    if (!given.volume || !given.output || !given.transfer || given.height < 1 || given.distance <= 0)
        fail("expected", "VOLUME -o FILE --transfer FILE --size WxH --distance MM");
    return given;
}

static int read_knots(const char *path, knot knots[MAX_KNOTS])
{
    FILE *file = fopen(path, "r");
    if (!file)
        fail("cannot read", path);
    int count = 0;
    for (char line[256]; count < MAX_KNOTS && fgets(line, sizeof line, file);) {
        double *channel = knots[count].channels;
        count += sscanf(line, "%lf %lf %lf %lf %lf", &knots[count].value, &channel[0], &channel[1],
                        &channel[2], &channel[3]) == 5;
    }
    fclose(file);
    if (count < 2)
        fail("fewer than two knots", path);
    return count;
}

// OSPRay wants evenly spaced entries, and in place of opacity an extinction coefficient: entries of at most
// 1, times the model's density scale.
static void set_transfer_function(OSPVolumetricModel model, const char *path)
{
    static float colours[LEVELS][3], extinctions[LEVELS];
    knot knots[MAX_KNOTS];
    const int count = read_knots(path, knots);
    const double first = knots[0].value, last = knots[count - 1].value;
    const int levels = (int)fmin(fmax(last - first + 1, 256), LEVELS);
    float density = 1;
    for (int level = 0, upper = 1; level < levels; level++) {
        const double value = first + (last - first) * level / (levels - 1);
        while (upper < count - 1 && knots[upper].value < value)
            upper++;
        const knot *low = &knots[upper - 1], *high = &knots[upper];
        const double weight = fmin(fmax((value - low->value) / (high->value - low->value), 0), 1);
        float mixed[4];
        for (int i = 0; i < 4; i++)
            mixed[i] = (float)((1 - weight) * low->channels[i] + weight * high->channels[i]);
        memcpy(colours[level], mixed, sizeof colours[level]);
        extinctions[level] = -log1pf(-fminf(mixed[3], 0.9999F));
        density = fmaxf(density, extinctions[level]);
    }
    for (int level = 0; level < levels; level++)
        extinctions[level] /= density;

    OSPTransferFunction function = ospNewTransferFunction("piecewiseLinear");
    ospSetObject(function, "color", ospNewSharedData1D(colours, OSP_VEC3F, levels));
    ospSetObject(function, "opacity", ospNewSharedData1D(extinctions, OSP_FLOAT, levels));
    ospSetParam(function, "value", OSP_BOX1F, (const float[]){(float)first, (float)last});
    ospCommit(function);
    ospSetObject(model, "transferFunction", function);
    ospSetFloat(model, "densityScale", density);
}

static void set_vector(OSPObject object, const char *name, const double vector[3])
{
    ospSetVec3f(object, name, (float)vector[0], (float)vector[1], (float)vector[2]);
}

static OSPVolume load_volume(const char *path, scene *view)
{
    const nifti_image *scan = nifti_image_read(path, true);
    if (!scan || (scan->datatype != DT_UINT8 && scan->datatype != DT_INT16 && scan->datatype != DT_FLOAT32))
        fail("not a NIfTI volume of uint8, int16 or float32", path);
    const OSPDataType type = scan->nbyper == 1 ? OSP_UCHAR : scan->nbyper == 2 ? OSP_SHORT : OSP_FLOAT;
    for (int axis = 0; axis < 3; axis++) {
        view->spacing[axis] = scan->pixdim[axis + 1];
        view->centre[axis] = (double)(scan->dim[axis + 1] - 1) * view->spacing[axis] / 2;
    }
    OSPVolume volume = ospNewVolume("structuredRegular");
    ospSetObject(volume, "data", ospNewSharedData3D(scan->data, type, scan->nx, scan->ny, scan->nz));
    set_vector(volume, "gridSpacing", view->spacing);
    ospSetUInt(volume, "filter", OSP_VOLUME_FILTER_LINEAR);
    ospCommit(volume);
    return volume;
}

static OSPInstance make_instance(OSPVolume volume, const settings *given)
{
    OSPVolumetricModel model = ospNewVolumetricModel(volume);
    set_transfer_function(model, given->transfer);
    ospSetFloat(model, "gradientShadingScale", given->shading ? 0.8F : 0); // the rest acts as ambient light
    ospCommit(model);
    OSPGroup group = ospNewGroup();
    ospSetObjectAsData(group, "volume", OSP_VOLUMETRIC_MODEL, model);
    ospCommit(group);
    OSPInstance instance = ospNewInstance(group);
    ospCommit(instance);
    return instance;
}

static scene make_scene(const settings *given)
{
    // A distant light gives NaN pixels, so the light at the eye is a point.
    scene view = {.world = ospNewWorld(),
                  .light = ospNewLight(given->shading ? "sphere" : "ambient"),
                  .camera = ospNewCamera("perspective"),
                  .renderer = ospNewRenderer("scivis"),
                  .frame = ospNewFrameBuffer(given->width, given->height, OSP_FB_RGBA8, OSP_FB_COLOR)};
    ospSetBool(view.light, "visible", false);
    if (given->shading)
        ospSetFloat(view.light, "intensity", (float)(M_PI * given->distance * given->distance));
    ospCommit(view.light);

    OSPInstance instance = make_instance(load_volume(given->volume, &view), given);
    ospSetObjectAsData(view.world, "instance", OSP_INSTANCE, instance);
    static OSPLight lights[2];
    lights[0] = view.light, lights[1] = ospNewLight("ambient");
    ospSetFloat(lights[1], "intensity", 0.4f);
    ospSetBool(lights[1], "visible", false);
    ospCommit(lights[1]);
    ospSetObject(view.world, "light", ospNewSharedData1D(lights, OSP_LIGHT, given->occlusion ? 2 : 1));
    ospCommit(view.world);

    ospSetVec3f(view.camera, "up", 0, 0, 1);
    ospSetFloat(view.camera, "fovy", 30);
    ospSetFloat(view.camera, "aspect", (float)given->width / (float)given->height);

    ospSetInt(view.renderer, "pixelSamples", 1);
    ospSetUInt(view.renderer, "pixelFilter", OSP_PIXELFILTER_POINT);
    ospSetInt(view.renderer, "aoSamples", given->occlusion);
    ospSetFloat(view.renderer, "aoDistance", 20);
    ospSetBool(view.renderer, "shadows", given->occlusion > 0);
    ospSetVec4f(view.renderer, "backgroundColor", 0, 0, 0, 1);
    return view;
}

// At rate 1, OSPRay steps from one voxel plane to the next along the ray's main axis. This rate gives the
// central ray the step that the other renderers take.
static double sampling_rate(const scene *view, const double direction[3], double step)
{
    double plane_to_plane = INFINITY, smallest_spacing = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        plane_to_plane = fmin(plane_to_plane, view->spacing[axis] / fabs(direction[axis]));
        smallest_spacing = fmin(smallest_spacing, view->spacing[axis]);
    }
    return plane_to_plane / (step * smallest_spacing);
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// Draws the view that lies this part of a turn past the first, and returns the milliseconds it took.
static double render(const scene *view, const settings *given, double turns)
{
    const double azimuth = (given->azimuth + 360 * turns) * M_PI / 180;
    const double elevation = given->elevation * M_PI / 180;
    const double inward[3] = {-cos(elevation) * sin(azimuth), -cos(elevation) * cos(azimuth),
                              -sin(elevation)};
    double eye[3];
    for (int axis = 0; axis < 3; axis++)
        eye[axis] = view->centre[axis] - given->distance * inward[axis];
    set_vector(view->camera, "position", eye);
    set_vector(view->camera, "direction", inward);
    ospCommit(view->camera);
    ospSetFloat(view->renderer, "volumeSamplingRate", (float)sampling_rate(view, inward, given->step));
    ospCommit(view->renderer);
    if (given->shading) {
        set_vector(view->light, "position", eye);
        ospCommit(view->light);
        ospCommit(view->world);
    }

    const double start = milliseconds();
    ospRenderFrameBlocking(view->frame, view->renderer, view->camera, view->world);
    return milliseconds() - start;
}

static void write_png(const scene *view, const settings *given)
{
    png_image picture = {.version = PNG_IMAGE_VERSION,
                         .width = given->width,
                         .height = given->height,
                         .format = PNG_FORMAT_RGBA,
                         .flags = PNG_IMAGE_FLAG_FAST};
    const void *pixels = ospMapFrameBuffer(view->frame, OSP_FB_COLOR);
    const int bottom_up_stride = -4 * given->width;
    if (!png_image_write_to_file(&picture, given->output, false, pixels, bottom_up_stride, NULL))
        fail(picture.message, given->output);
    ospUnmapFrameBuffer(pixels, view->frame);
}

int main(int argc, char **argv)
{
    const settings given = parse_settings(argc, argv);
    if (ospInit(NULL, NULL) != OSP_NO_ERROR)
        fail("cannot start", "OSPRay");
    ospDeviceSetErrorCallback(ospGetCurrentDevice(), fail_in_ospray, NULL);

    const scene view = make_scene(&given);
    render(&view, &given, 0);
    write_png(&view, &given);
    printf("{\"version\": \"%s\", \"frame_ms\": [", OSPRAY_VERSION);
    for (int frame = 0; frame < given.frames; frame++)
        printf("%s%.3f", frame ? ", " : "", render(&view, &given, (double)frame / given.frames));
    puts("]}");
    ospShutdown();
    return 0;
}
