"""What a reader would see wrong in a drawn figure: text that overlaps, is cut off or is too small."""

import itertools
from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

SMALLEST_TYPE = 4.5  # points
SMALLEST_PLOT = 0.25  # inches, along its longer side


def faults(figure):
    inked = inked_texts(figure)
    page = figure.bbox.padded(1)
    found = [f"cut off: {text}" for text, _, box in inked if page.count_contains(box.vertices) < 5]
    found += [f"too small: {text}" for text, size, _ in inked if size < SMALLEST_TYPE]
    extents = [box.get_extents() for *_, box in inked]
    for one, other in itertools.combinations(range(len(inked)), 2):
        if extents[one].overlaps(extents[other]) and inked[one][2].intersects_path(inked[other][2]):
            found.append(f"overlap: {inked[one][0]} | {inked[other][0]}")
    for plot in figure.axes:
        if plot.get_label() != "<colorbar>" and max(plot.bbox.size) < SMALLEST_PLOT * figure.dpi:
            found.append("a plot is squeezed away")
    return found


def inked_texts(figure):
    """Each line of text that reaches the renderer, with its size and the outline of its ink."""
    inked = []

    def record(renderer, _context, x, y, text, font, angle, ismath=False, mtext=None):
        width, height, descent = renderer.get_text_width_height_descent(text, font, ismath)
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height), (0, 0)]) - (0, descent)
        placed = Affine2D().rotate_deg(angle).translate(x, renderer.height - y)
        if text.strip():
            inked.append((text, font.get_size_in_points(), Path(placed.transform(corners))))

    with mock.patch.object(RendererAgg, "draw_text", record):
        figure.canvas.draw()
    return inked
