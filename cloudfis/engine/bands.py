"""The centroid of straight-sided terms under min and max, for eight rows at once.

Between corners and crossings the terms keep one order. There, a level of the output set belongs
to the highest term that fired above that level. So each term adds a horizontal band, from the
greatest strength among the terms over it up to its own, and nothing depends on the row but those
two heights.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise

from cloudfis._native.compiler import inline, routine
from cloudfis._native.lanemath import clamp
from cloudfis._native.lanes import Lanes, least, most, splat
from cloudfis.engine.layout import Band, Plan, Stage, Work

Line = tuple[float, float, float, float]

# Where terms overlap more than this, sweeping each row's own envelope is quicker.
_MOST_BANDS_PER_TERM = 24


def lay_bands(outlines: Sequence[Sequence[Line]], first_consequent: int) -> list[Band] | None:
    """The bands of terms given as `(x0, x1, y0, y1)` lines; None if they overlap too much."""
    lines = sorted(
        (*line, consequent)
        for consequent, outline in enumerate(outlines, first_consequent)
        for line in outline
        if line[2] or line[3]
    )
    bands: list[Band] = []
    budget = _MOST_BANDS_PER_TERM * len(outlines)
    present: list[tuple[float, float, float, float, int]] = []
    upcoming = lines[::-1]
    for left, right in pairwise(sorted({x for line in lines for x in line[:2]})):
        present = [line for line in present if line[1] > left]
        while upcoming and upcoming[-1][0] <= left:
            present.append(upcoming.pop())
        ends = [(_at(line[:4], left), _at(line[:4], right)) for line in present]
        cuts = {left, right}
        for (a0, a1), (b0, b1) in combinations(ends, 2):
            if (a0 - b0) * (a1 - b1) < 0:
                cuts.add(min(left + (right - left) * (a0 - b0) / (a0 - b0 - a1 + b1), right))
            if len(bands) + len(ends) * (len(cuts) - 1) > budget:
                return None
        for start, stop in pairwise(sorted(cuts)):
            heights = [(_at(line[:4], start), _at(line[:4], stop), line[4]) for line in present]
            heights.sort(key=lambda ends: -ends[0] - ends[1])
            for rank, (y0, y1, consequent) in enumerate(heights):
                low_end, run = (start, stop - start) if y0 <= y1 else (stop, start - stop)
                bands.append(Band(consequent, rank == 0, low_end, run, min(y0, y1), max(y0, y1)))
    return bands


def _at(line: Line, x: float) -> float:
    x0, x1, y0, y1 = line
    return y0 + (y1 - y0) * ((x - x0) / (x1 - x0))


@inline
def _below(band: Band, steepness: float, level: Lanes) -> tuple[Lanes, Lanes]:
    """The area of a band's line clipped at `level`, and twice its moment, over a unit run."""
    base = least(level, band.low)
    rise = clamp(level, band.low, band.high) - band.low
    run = rise * steepness
    return base + rise * (1.0 - 0.5 * run), base + rise * (1.0 - run * run * (1.0 / 3.0))


@routine
def band_centroid(plan: Plan, work: Work, stage: Stage) -> Lanes:
    """The centroid from the merged heights; NaN in rows with no area."""
    area, moment, covered = splat(0.0), splat(0.0), splat(0.0)
    for index in range(stage.first, stage.last):
        band = plan.bands[index]
        steepness = 1.0 / most(band.high - band.low, 1e-300)
        level = work.heights[band.consequent]
        if band.is_highest:
            mass, lever = _below(band, steepness, level)
        else:
            level = most(level, covered)
            mass, lever = _below(band, steepness, level)
            hidden_mass, hidden_lever = _below(band, steepness, covered)
            mass, lever = mass - hidden_mass, lever - hidden_lever
        covered = level
        length = abs(band.run)
        area += length * mass
        moment += (length * band.low_end) * mass + (0.5 * length * band.run) * lever
    return moment / area
