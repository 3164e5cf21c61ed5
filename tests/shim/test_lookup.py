"""Every way to a symbol leads to the hook, and to the right version of it. tests/gpu runs this file too."""

from tests.shim.harness import GIB, OUT_OF_MEMORY

COMPARE_WITH_DRIVER = """
import re
class Place(ctypes.Structure):
    _fields_ = [("file", ctypes.c_char_p), ("base", c_void_p), ("name", ctypes.c_char_p), ("start", c_void_p)]

answer = {}
for name in {re.sub("_.*", "", export) for export in exports}:
    for version in (3020, 7000, 10010, 11030, 11040, 12000, 12050, 13000):
        for flags in (0, 1, 2):
            function, place = c_void_p(), Place()
            code = program.call("cuGetProcAddress_v2", name.encode(), byref(function), version, flags, None)
            ctypes.CDLL(None).dladdr(function, byref(place))
            answer[name, version, flags] = code, (place.name or b"").decode(), b"libvgpu" in (place.file or b"")
"""


def test_the_resolver_gives_the_hook_of_the_very_function_that_the_driver_chose(node):
    container = node.container(GIB)
    exports = [name for name in node.shim.exports() if name.startswith("cu")]

    driver = node.spawn().evaluate(COMPARE_WITH_DRIVER, exports=exports)
    shim = container.spawn().evaluate(COMPARE_WITH_DRIVER, exports=exports)

    assert shim == {query: (code, name, name in exports) for query, (code, name, _) in driver.items()}
    assert shim["cuLaunchKernel", 12000, 2] == (0, "cuLaunchKernel_ptsz", True)


def test_nvidias_python_bindings_are_limited(node):
    codes = (
        node.container(GIB)
        .start()
        .evaluate("""
from cuda.bindings import driver
answer = int(driver.cuMemAlloc(2 << 30)[0]), int(driver.cuMemAllocAsync(2 << 30, 0)[0]), driver.cuMemGetInfo()[2]
""")
    )

    assert codes == (OUT_OF_MEMORY, OUT_OF_MEMORY, GIB)
