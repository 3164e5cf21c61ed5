import triton
import triton.language as tl


@triton.jit
def double(values, WIDTH: tl.constexpr):
    places = values + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tl.store(places, 2 * tl.load(places))
