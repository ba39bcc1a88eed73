#include "runtime_model/types/floats.h"

#include "runtime_model/memory/memory.h"

#include <math.h>

// x87's 80 bits and IEEE's 128 share a sign, a 15-bit exponent and a bias.
enum { SIGN_BIT = 0x8000, EXPONENT_MASK = 0x7fff, EXPONENT_BIAS = 16383, FRACTION_BITS = 63 };
#define INTEGER_BIT (UINT64_C(1) << FRACTION_BITS)

// Decoded by hand, because the host's own long double may be in neither form.
static double decode_long_double(uint16_t sign_and_exponent, uint64_t significand) {
    int exponent = sign_and_exponent & EXPONENT_MASK;
    double magnitude;
    if (exponent != EXPONENT_MASK)
        magnitude = ldexp((double)significand, exponent - EXPONENT_BIAS - FRACTION_BITS);
    else if (significand & ~INTEGER_BIT)
        magnitude = (double)NAN;
    else
        magnitude = (double)INFINITY;
    return sign_and_exponent & SIGN_BIT ? -magnitude : magnitude;
}

// IEEE's 16 bits: a sign, 5 of exponent and 10 of fraction.
static double decode_half(uint16_t bits) {
    enum { HALF_FRACTION_BITS = 10, HALF_EXPONENT_MASK = 0x1f, HALF_BIAS = 15 };
    int exponent = bits >> HALF_FRACTION_BITS & HALF_EXPONENT_MASK;
    double fraction = ldexp((double)rm_field(bits, 0, HALF_FRACTION_BITS), -HALF_FRACTION_BITS);
    double magnitude;
    if (exponent == HALF_EXPONENT_MASK)
        magnitude = fraction > 0 ? (double)NAN : (double)INFINITY;
    else if (exponent == 0)
        magnitude = ldexp(fraction, 1 - HALF_BIAS);
    else
        magnitude = ldexp(1 + fraction, exponent - HALF_BIAS);
    return bits & SIGN_BIT ? -magnitude : magnitude;
}

double rm_decode_float(rm_cpu cpu, const uint8_t *bytes, uint64_t size) {
    if (size == sizeof(uint16_t))
        return decode_half(rm_u16(bytes));
    if (size == sizeof(float)) {
        float value;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    if (size == sizeof(double)) {
        double value;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    if (cpu == RM_CPU_X86_64)
        return decode_long_double(rm_u16(bytes + 8), rm_u64(bytes));
    // IEEE's form has 14 bytes of fraction, of which the top 63 bits are kept, and no integer bit.
    uint64_t fraction = rm_u64(bytes + 6) >> 1;
    return decode_long_double(rm_u16(bytes + 14), INTEGER_BIT | fraction);
}
