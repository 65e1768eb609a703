"""Pure-Python versions of the kernels' random numbers, for reference implementations."""

MASK = 2**64 - 1


def generate_random_bits(key, position):
    bits = (int(key) + (position + 1) * 0x9E3779B97F4A7C15) & MASK
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = ((bits ^ bits >> shift) * factor) & MASK
    return bits ^ bits >> 31


def scale_to_bound(bits, bound):
    return (bits >> 32) * bound >> 32
