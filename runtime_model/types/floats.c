#include "runtime_model/types/floats.h"

#include "runtime_model/memory/memory.h"

#include <math.h>

// x87's 80 bits and IEEE's 128 share a sign, a 15-bit exponent and a bias. The host's own long
// double may be neither.
static double widest_float(uint16_t sign_and_exponent, uint64_t significand) {
    int exponent = sign_and_exponent & 0x7fff;
    double magnitude = exponent < 0x7fff  ? ldexp((double)significand, exponent - 16383 - 63)
                       : significand << 1 ? (double)NAN
                                          : (double)INFINITY;
    return sign_and_exponent >> 15 ? -magnitude : magnitude;
}

double rm_decode_float(rm_cpu cpu, const uint8_t *bytes, uint64_t size) {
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
        return widest_float(rm_u16(bytes + 8), rm_u64(bytes));
    return widest_float(rm_u16(bytes + 14), UINT64_C(1) << 63 | rm_u64(bytes + 6) >> 1);
}
