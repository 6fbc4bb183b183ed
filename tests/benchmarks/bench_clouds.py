"""The cloud toolbox: generators, estimators, the transform and hesitant clustering."""

import numpy as np
from scipy import stats
from sklearn.mixture import GaussianMixture

from cloudfis import Cloud
from cloudfis.clouds import cloud_transform
from cloudfis.hesitant import HesitantTable
from simulations.colour_segmentation import segment, synthetic_image
from tests.benchmarks.harness import Result, duration, seconds

CLOUD = Cloud(20, 3, 0.9)


def ratio(name, first, second, rounds=7, **bounds):
    a, b = seconds(first, second, rounds=rounds)
    return Result(name, a / b, detail=f"{duration(a)} against {duration(b)}", **bounds)


def generators(count):
    rng = np.random.default_rng(0)
    yield ratio(
        f"{count:,} drops, over drawing their two normals",
        lambda: CLOUD.drops(count, rng),
        lambda: (rng.standard_normal(count), rng.standard_normal(count)),
        rounds=15,
        at_most=1.5,
    )


def fits(data, used):
    def cost(count):
        drops = CLOUD.drops(count, rng=0)[:used]
        return seconds(lambda: Cloud.fit(*drops), rounds=3)

    yield Result(f"default fit, 1,500 {data}", 1e3 * cost(1500), "ms", at_most=20)
    small, large = cost(200_000), cost(2_000_000)
    name = f"default fit, 2,000,000 {data} over 200,000"
    yield Result(name, large / small, at_most=15, detail=f"{duration(large)} for the larger")
    drops = CLOUD.drops(1500, rng=0)[:used]
    report = seconds(lambda: Cloud.fit_report(*drops), rounds=2)
    yield Result(f"fit_report, 1,500 {data}", 1e3 * report, "ms")


def run():
    for count in (1500, 100_000, 5_000_000):
        yield from generators(count)
    yield from fits("values", 1)
    yield from fits("values with certainties", 2)

    rng = np.random.default_rng(0)
    x = CLOUD.drops(1_000_000, rng)[0]
    yield ratio(
        "cdf of 1,000,000 values, over SciPy's for a plain normal",
        lambda: CLOUD.cdf(x),
        lambda: stats.norm.cdf(x, 20, 3),
        rounds=3,
    )
    mixed = rng.normal(rng.choice([0, 5, 11, 20], 100_000))
    yield ratio(
        "cloud transform of 100,000 values, times faster than scikit-learn's 1 to 9 components",
        lambda: [GaussianMixture(k, random_state=0).fit(mixed[:, None]) for k in range(1, 10)],
        lambda: cloud_transform(mixed),
        rounds=1,
        at_least=2,
    )

    rows = [[rng.random(rng.integers(1, 6)).tolist() for _ in range(8)] for _ in range(2000)]
    clustering = seconds(lambda: HesitantTable(rows).cluster().cut(0.8), rounds=2)
    yield Result("cluster 2,000 hesitant objects of 8 attributes", clustering, "s", at_most=3)
    image = synthetic_image(1000, rng)[0]
    segmenting = seconds(lambda: segment(image, 5), rounds=1)
    yield Result("segment a megapixel image", segmenting, "s", at_most=3)
