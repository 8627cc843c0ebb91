"""exp, log and log-gamma in plain arithmetic, which the compiler vectorises; libm's it cannot."""

import math

import numpy as np

from leafwise.runtime.compiled import kernel, subroutine

_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_MANTISSA = (1 << 52) - 1
_SINGLE_SQRT_HALF_BITS, _SINGLE_MANTISSA = 0x3F3504F3, (1 << 23) - 1
_ONE, _LOG_2, _LOG2_E = np.float32(1), np.float32(math.log(2)), np.float32(1 / math.log(2))
_LEAST_EXPONENT = np.float32(-50)  # far from the subnormal numbers, which are slow
_ATANH = tuple(np.float32(2 / k) for k in (1, 3, 5, 7, 9))
_EXP = tuple(np.float32(1 / math.factorial(k)) for k in range(8))


@kernel
def log(x: float) -> float:
    """Good to 1e-14 for positive x: split off the exponent, then sum atanh's series."""
    shifted = np.float64(x).view(np.int64) - _SQRT_HALF_BITS
    mantissa = np.int64((shifted & _MANTISSA) + _SQRT_HALF_BITS).view(np.float64)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    tail = 1 / 9 + z * (1 / 11 + z * (1 / 13 + z * (1 / 15)))
    series = 1.0 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * tail)))
    return np.float64(np.int32(shifted >> 52)) * 0.6931471805599453 + 2.0 * s * series


@kernel
def exp(x: float) -> float:
    """Good to 1e-12, within ±300: split off a power of two, then sum the series."""
    x = min(max(x, -300.0), 300.0)
    power = np.floor(x * 1.4426950408889634 + 0.5)
    r = x - power * 0.6931471805599453
    tail = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800))))
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * tail)))))
    return series * np.int64((np.int64(np.int32(power)) + 1023) << 52).view(np.float64)


@subroutine
def single_log(x: np.float32) -> np.float32:
    """`log` in single precision, of which twice as many fit in a vector."""
    shifted = np.int32(np.float32(x).view(np.int32) - _SINGLE_SQRT_HALF_BITS)
    mantissa = np.int32((shifted & _SINGLE_MANTISSA) + _SINGLE_SQRT_HALF_BITS).view(np.float32)
    s = (mantissa - _ONE) / (mantissa + _ONE)
    z = s * s
    series = _ATANH[0] + z * (_ATANH[1] + z * (_ATANH[2] + z * (_ATANH[3] + z * _ATANH[4])))
    return np.float32(np.int32(shifted >> 23)) * _LOG_2 + s * series


@subroutine
def single_exp(x: np.float32) -> np.float32:
    """`exp` in single precision, for x <= 0."""
    x = max(x, _LEAST_EXPONENT)
    power = np.floor(x * _LOG2_E + _EXP[2])
    r = x - power * _LOG_2
    tail = _EXP[4] + r * (_EXP[5] + r * (_EXP[6] + r * _EXP[7]))
    series = _ONE + r * (_ONE + r * (_EXP[2] + r * (_EXP[3] + r * tail)))
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@subroutine
def stirling(x: float) -> float:
    """log Γ(x), good to 1e-8 for x >= 5."""
    inverse = 1.0 / x
    square = inverse * inverse
    correction = inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260)))
    return (x - 0.5) * log(x) - x + 0.9189385332046727 + correction


@kernel
def log_gamma(x: float) -> float:
    return stirling(x + 5.0) - log(x * (x + 1.0) * (x + 2.0) * (x + 3.0) * (x + 4.0))
