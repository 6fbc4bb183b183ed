"""Segment a colour image by cloud transform and synthesis. A reconstruction of the method.

python simulations/colour_segmentation.py [IMAGE] [--segments 5] [--method first_moment]

Each channel is cut into concepts. Every common combination of them is a colour, fitted as a
three-dimensional cloud. The nearest colours are synthesised until few enough remain, and each
pixel goes to the one that is most certain of it. Without an image, a synthetic one is used.
"""

import argparse

import numpy as np
from matplotlib import pyplot

from cloudfis import Cloud
from cloudfis.clouds import MultiCloud, POrderCloud, classify, cloud_transform, merge_concepts

METHODS = ("first_moment", "fourth_moment", "likelihood", "resampled", "partitioned", "p_order")
SAMPLED_PIXELS, FEWEST_PIXELS, MOST_COLOURS = 100_000, 40, 60
RAREST_SHARE = 0.003


def synthetic_image(side, rng):
    """Five noisy regions, and each pixel's true region."""
    y, x = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    regions = [
        (abs(x - 0.3) < 0.15) & (abs(y - 0.6) < 0.15),
        np.hypot(x - 0.75, y - 0.2) < 0.12,
        np.hypot(x - 0.7, 3 * (y - 0.85)) < 0.22,
        y > 0.62 + 0.05 * np.sin(7 * x),
    ]
    truth = np.select(regions, [1, 2, 3, 4], 0)
    colours = [[150, 195, 230], [180, 70, 55], [235, 205, 70], [40, 85, 160], [85, 150, 75]]
    noise = Cloud(0, 11, 2).drops(3 * side * side, rng)[0].reshape(side, side, 3)
    return np.clip(np.array(colours)[truth] + noise, 0, 255).round(), truth


def read_image(path):
    from PIL import Image, ImageOps  # Matplotlib depends on Pillow.

    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"), dtype=float)


def fitted_colour(pixels, method, rng):
    if method != "p_order":
        return MultiCloud.fit(pixels, method=method, rng=rng)
    fits = [POrderCloud.fit(channel, method="resampled", rng=rng) for channel in pixels.T]
    return MultiCloud(Cloud(f.ex, f.entropies[0], np.hypot(f.entropies[1], f.he)) for f in fits)


def segment(image, segments, method="first_moment", seed=0):
    """Each pixel's segment, and the segments' colours as clouds."""
    rng, pixels = np.random.default_rng(seed), image.reshape(-1, 3)
    sample = rng.choice(pixels, min(len(pixels), SAMPLED_PIXELS), replace=False)
    codes = 0
    for channel in sample.T:
        concepts = cloud_transform(channel)
        # A photograph's channel often has too few peaks to tell that many colours apart.
        if len(concepts) < (fewest := min(segments, 4, np.unique(channel).size)):
            concepts = cloud_transform(channel, fewest)
        codes = codes * len(concepts) + classify(concepts, channel)
    counts = np.bincount(codes)
    common = np.argsort(-counts)[:MOST_COLOURS]
    common = common[counts[common] >= max(FEWEST_PIXELS, RAREST_SHARE * len(sample))]
    members = [sample[codes == code] for code in common] or [sample]
    colours = merge_concepts([fitted_colour(m, method, rng) for m in members], segments)
    return classify(colours, image), colours


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("image", nargs="?")
    parser.add_argument("--segments", type=int, default=5)
    parser.add_argument("--method", choices=METHODS, default=METHODS[0])
    parser.add_argument("--side", type=int, default=400, help="of the synthetic image")
    options = parser.parse_args(arguments)
    if options.image:
        image, truth = read_image(options.image), None
    else:
        image, truth = synthetic_image(options.side, rng=0)
    labels, colours = segment(image, options.segments, options.method)

    for index, colour in enumerate(colours):
        numbers = "  ".join(f"({c.ex:5.1f}, {c.en:4.1f}, {c.he:3.1f})" for c in colour.axes)
        print(f"segment {index}: {np.mean(labels == index):5.1%} of pixels, RGB clouds {numbers}")
    if truth is not None:
        right = sum(np.bincount(truth[labels == label]).max() for label in np.unique(labels))
        print(f"{right / truth.size:.2%} of pixels lie in their segment's main true region")

    palette = np.array([[axis.ex for axis in colour.axes] for colour in colours])
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 4.6), layout="constrained")
    titles = "image" if options.image else "synthetic image", f"{len(colours)} segments"
    for ax, picture, title in zip(panels, (image, palette[labels]), titles, strict=True):
        ax.imshow(np.clip(picture / 255, 0, 1))
        ax.set_title(title)
        ax.set_axis_off()
    figure.savefig("colour_segmentation.png", dpi=130)
    print("wrote colour_segmentation.png")


if __name__ == "__main__":
    main()
