import pytest
from cuda.bindings import driver as cu

pytest.register_assert_rewrite("tests.driver.calls")

from tests.driver.calls import kernel, launch, ok  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def _driver():
    ok(cu.cuInit(0))


@pytest.fixture
def context():
    primary = ok(cu.cuDevicePrimaryCtxRetain(0))
    ok(cu.cuCtxSetCurrent(primary))
    yield primary
    ok(cu.cuCtxSetCurrent(0))
    while cu.cuDevicePrimaryCtxRelease(0) == (cu.CUresult.CUDA_SUCCESS,):
        pass


@pytest.fixture
def stream(context):
    return ok(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING))


@pytest.fixture
def spin(context):
    """Launched once already, so that no test times its loading."""
    function = kernel("spin")
    ok(launch(function, 0))
    ok(cu.cuCtxSynchronize())
    return function
