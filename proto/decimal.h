/* Numbers as decimal text, many times faster than printf. Each returns the end of its text. */
#ifndef PROTO_DECIMAL_H
#define PROTO_DECIMAL_H

#include <stdint.h>
#include <string.h>

/* Writes exactly `digits` digits, with zeros in front. */
static inline char *decimal_padded(char *out, uint64_t value, unsigned digits) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    unsigned left = digits;
    for (; left >= 2; left -= 2, value /= 100)
        memcpy(out + left - 2, pairs + 2 * (value % 100), 2);
    if (left == 1)
        out[0] = (char)('0' + value);
    return out + digits;
}

static inline uint64_t decimal_power(unsigned exponent) {
    uint64_t power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

static inline char *decimal_unsigned(char *out, uint64_t value) {
    unsigned digits = 1;
    for (uint64_t limit = 10; digits < 20 && value >= limit; limit *= 10)
        digits++;
    return decimal_padded(out, value, digits);
}

/* Writes `units` / 10^`decimals`. */
static inline char *decimal_fixed(char *out, int64_t units, unsigned decimals) {
    uint64_t size = units < 0 ? 0 - (uint64_t)units : (uint64_t)units;
    uint64_t one = decimal_power(decimals);
    *out = '-';
    out = decimal_unsigned(out + (units < 0), size / one);
    if (decimals == 0)
        return out;
    *out = '.';
    return decimal_padded(out + 1, size % one, decimals);
}

#endif
