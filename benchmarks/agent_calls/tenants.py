"""Starts processes that each hold a CUDA context on the next card, print their number and PID, and end with stdin."""

import ctypes
import os
import sys

count, cards = map(int, sys.argv[1:])
for number in range(count):
    if not os.fork():
        cuda = ctypes.CDLL("libcuda.so.1")
        failure = cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), number % cards)
        os.write(1, f"{number} {'failed' if failure else os.getpid()}\n".encode())
        os.read(0, 1)
        os._exit(0)
for _ in range(count):
    os.wait()
