"""Elementary functions on lanes, good to a few units in the last place."""

import math

from cloudfis._native.compiler import inline
from cloudfis._native.lanes import Lanes, least, merge_bits, most, shift_bits, where

# Floats from here to twice this are whole numbers, held in the low bits of the pattern.
INTEGER_SCALE = 2.0**52
_LN2_HIGH = 0.693145751953125  # Few enough bits that its multiples are exact.
_LN2_LOW = 1.4286068203094173e-06
_EXP = tuple(1 / math.factorial(power) for power in range(13))
_ATANH = tuple(2 / (2 * power + 1) for power in range(11))
_SMALLEST_EXPONENT = -708.0
_SMALLEST_NORMAL = 2.3e-308


@inline
def clamp(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """`x` held within bounds; `low` for NaN. Works on numbers too."""
    return least(most(x, low), high)


@inline
def exp(x: Lanes) -> Lanes:
    """e to the `x`: zero where that underflows, and finite where it overflows."""
    bounded = least(most(x, _SMALLEST_EXPONENT), 709.0)
    biased = bounded * 1.4426950408889634 + (INTEGER_SCALE + 1023)
    doublings = biased - (INTEGER_SCALE + 1023)
    r = bounded - doublings * _LN2_HIGH - doublings * _LN2_LOW
    r2, c = r * r, _EXP
    even = c[2] + r2 * (c[4] + r2 * (c[6] + r2 * (c[8] + r2 * (c[10] + r2 * c[12]))))
    odd = c[3] + r2 * (c[5] + r2 * (c[7] + r2 * (c[9] + r2 * c[11])))
    series = 1.0 + (r + r2 * (even + r * odd))
    return where(x > _SMALLEST_EXPONENT, series * shift_bits(biased, 52), 0.0)


@inline
def log(x: Lanes) -> Lanes:
    """The natural logarithm; minus infinity at and below zero."""
    bounded = least(x, 1e307)
    biased = merge_bits(shift_bits(bounded * 1.4142135623730951, -52), INTEGER_SCALE)
    doublings = biased - (INTEGER_SCALE + 1023)
    mantissa = bounded * shift_bits((INTEGER_SCALE + 1023) - doublings, 52)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2, c = s * s, _ATANH
    s4 = s2 * s2
    even = c[0] + s4 * (c[2] + s4 * (c[4] + s4 * (c[6] + s4 * (c[8] + s4 * c[10]))))
    odd = c[1] + s4 * (c[3] + s4 * (c[5] + s4 * (c[7] + s4 * c[9])))
    result = doublings * _LN2_HIGH + (doublings * _LN2_LOW + s * (even + s2 * odd))
    return where(x > _SMALLEST_NORMAL, result, -math.inf)
