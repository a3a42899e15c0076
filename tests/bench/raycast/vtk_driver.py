"""Renders an RAS NIfTI volume with VTK's fixed-point ray caster, from the flags of scripts/raycast.lua.

The first view is written to the output file, and pays for VTK's set-up. With --frames, a timed turn follows.
"""

import argparse
import json
import math
import os
import time

# Importing these two registers the OpenGL classes behind the window and the mapper.
import vtkmodules.vtkRenderingOpenGL2
import vtkmodules.vtkRenderingVolumeOpenGL2
from vtkmodules import vtkRenderingCore as rendering
from vtkmodules.vtkCommonCore import vtkVersion
from vtkmodules.vtkCommonDataModel import vtkPiecewiseFunction
from vtkmodules.vtkIOImage import vtkNIFTIImageReader, vtkPNGWriter
from vtkmodules.vtkRenderingVolume import vtkFixedPointVolumeRayCastMapper


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("volume")
    parser.add_argument("-o", dest="output", required=True)
    parser.add_argument("--transfer", required=True)
    parser.add_argument("--size", type=lambda text: [int(side) for side in text.split("x")], required=True)
    for flag in ("--azimuth", "--elevation", "--distance", "--step"):
        parser.add_argument(flag, type=float, required=True)
    parser.add_argument("--frames", type=int, default=0)
    parser.add_argument("--no-shading", action="store_true")
    return parser.parse_args()


def make_appearance(options):
    colour, opacity = rendering.vtkColorTransferFunction(), vtkPiecewiseFunction()
    with open(options.transfer, encoding="utf-8") as lines:
        for line in lines:
            if cells := line.partition("#")[0].split():
                value, red, green, blue, opacity_per_mm = map(float, cells)
                colour.AddRGBPoint(value, red, green, blue)
                opacity.AddPoint(value, opacity_per_mm)
    appearance = rendering.vtkVolumeProperty()
    appearance.SetColor(colour)
    appearance.SetScalarOpacity(opacity)
    appearance.SetScalarOpacityUnitDistance(1)
    appearance.SetInterpolationTypeToLinear()
    appearance.SetShade(not options.no_shading)
    appearance.SetAmbient(0.2)
    appearance.SetDiffuse(0.7)
    appearance.SetSpecular(0.3)
    appearance.SetSpecularPower(20)
    return appearance


def make_volume(options):
    reader = vtkNIFTIImageReader()
    reader.SetFileName(options.volume)
    reader.Update()
    scan = reader.GetOutput()

    # Left to itself, the mapper trades rays and samples for frame rate.
    mapper = vtkFixedPointVolumeRayCastMapper()
    mapper.SetInputData(scan)
    mapper.SetAutoAdjustSampleDistances(False)
    mapper.SetLockSampleDistanceToInputSpacing(False)
    mapper.SetImageSampleDistance(1)
    mapper.SetSampleDistance(options.step * min(scan.GetSpacing()))
    mapper.SetInteractiveSampleDistance(mapper.GetSampleDistance())
    mapper.SetNumberOfThreads(len(os.sched_getaffinity(0)))

    volume = rendering.vtkVolume()
    volume.SetMapper(mapper)
    volume.SetProperty(make_appearance(options))
    return volume


class Scene:
    def __init__(self, options):
        self.options = options
        self.volume = make_volume(options)
        self.renderer = rendering.vtkRenderer()
        self.renderer.AddVolume(self.volume)
        self.window = rendering.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(options.size)
        self.window.AddRenderer(self.renderer)

    def render(self, turns):
        """Draws the view that lies this part of a turn past the first, and returns the milliseconds it took."""
        azimuth = math.radians(self.options.azimuth + 360 * turns)
        elevation = math.radians(self.options.elevation)
        level = math.cos(elevation)
        outward = (level * math.sin(azimuth), level * math.cos(azimuth), math.sin(elevation))
        centre = self.volume.GetCenter()
        camera = self.renderer.GetActiveCamera()
        camera.SetViewAngle(30)
        camera.SetFocalPoint(centre)
        camera.SetPosition([middle + self.options.distance * out for middle, out in zip(centre, outward)])
        camera.SetViewUp(0, 0, 1)
        self.renderer.ResetCameraClippingRange()

        start = time.perf_counter()
        self.window.Render()
        self.window.WaitForCompletion()
        return 1000 * (time.perf_counter() - start)

    def write_png(self):
        pixels = rendering.vtkWindowToImageFilter()
        pixels.SetInput(self.window)
        pixels.SetShouldRerender(False)
        writer = vtkPNGWriter()
        writer.SetInputConnection(pixels.GetOutputPort())
        writer.SetFileName(self.options.output)
        writer.SetCompressionLevel(1)
        writer.Write()


def main():
    options = parse_options()
    scene = Scene(options)
    scene.render(0)
    scene.write_png()
    frame_ms = [scene.render(frame / options.frames) for frame in range(options.frames)]
    print(json.dumps({"version": vtkVersion.GetVTKVersion(), "frame_ms": frame_ms}))


main()
