"""Where limits come from, and what happens when they are wrong."""

import os

import pytest

from tests.shim.harness import GIB, INVALID_VALUE, MIB, OUT_OF_MEMORY, SUCCESS

LIMIT = "CUDA_DEVICE_MEMORY_LIMIT"


def assert_fails_with_one_line(process, *words):
    assert [process.call("cuInit", 0) for _ in range(2)] == [INVALID_VALUE] * 2
    assert process.make("cuMemAlloc_v2", MIB)[0] != SUCCESS
    (line,) = process.errors.splitlines()
    assert all(word in line for word in words), line
    assert process.finish() == 0


@pytest.mark.parametrize("text", ["1073741824", "1048576k", "1024m", "1024M", "1g", "1G"])
def test_a_size_may_have_a_binary_unit(node, text):
    assert node.standalone(**{LIMIT: text}).start().total() == GIB


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((LIMIT, text) for text in ("", "lots", "-1", "1.5g", "4gb", " 4g", "4t", "0x10", "1\n2", "9" * 30)),
        (LIMIT, "17179869184g"),
        (f"{LIMIT}_3", "1 g"),
        ("CUDA_DEVICE_SM_LIMIT", "30%"),
        ("CUDA_DEVICE_SM_LIMIT_0", "3k"),
        ("GPU_CORE_UTILIZATION_POLICY", "always"),
    ],
)
def test_a_malformed_variable_fails_initialisation(node, name, text):
    assert_fails_with_one_line(node.standalone(**{name: text}).spawn(), name, "malformed")


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:-4],
        lambda text: text.replace("version 1", "version 2"),
        lambda text: text.replace("default", "never"),
        lambda text: text.replace(str(GIB), "0"),
        lambda text: text.replace(str(GIB), "1g"),
        lambda text: text.replace("GPU-", ""),
        lambda text: text[: text.index("card")],
        lambda text: text + "\0" * 500,
        lambda text: text + text[text.index("card") :] * 16,
    ],
)
def test_a_malformed_limits_file_fails_initialisation(node, damage):
    container = node.container(GIB)
    limits = container.directory / "limits"
    limits.write_text(damage(limits.read_text()))

    assert_fails_with_one_line(container.spawn(), str(limits))
    assert "81559" not in container.run(node.nvidia_smi).stdout


@pytest.mark.parametrize(
    "damage",
    [
        lambda region: region.unlink(),
        lambda region: region.write_bytes(b"another version's file"),
        lambda region: region.write_bytes(b"\xff" * region.stat().st_size),
    ],
)
def test_an_unusable_region_fails_initialisation(node, damage):
    container = node.container(GIB)
    container.start().finish()
    damage(container.directory / "region")

    assert_fails_with_one_line(container.spawn(), str(container.directory / "region"))


def test_a_region_in_a_missing_directory_fails_initialisation(node):
    container = node.standalone(**{LIMIT: "1g", "CUDA_DEVICE_MEMORY_SHARED_CACHE": str(node.root / "no/cache")})

    assert_fails_with_one_line(container.spawn(), "no/cache", "No such file")


@pytest.mark.parametrize(("text", "total"), [("1g", GIB), ("8g", 2 * GIB), ("0", 2 * GIB)])
def test_the_environment_lowers_a_limit_and_never_raises_it(node, text, total):
    container = node.container(2 * GIB)
    elsewhere = {"CUDA_DEVICE_MEMORY_SHARED_CACHE": str(node.root / "elsewhere")}

    assert container.start(**{LIMIT: text}, **elsewhere).total() == total
    assert container.start().total() == 2 * GIB
    assert not (node.root / "elsewhere").exists()


@pytest.mark.parametrize("source", ["file", "variables"])
def test_a_child_with_an_empty_environment_stays_limited(node, source):
    container = node.container(2 * GIB) if source == "file" else node.standalone(**{LIMIT: "2g"})
    parent = container.start()
    assert parent.allocate(512 * MIB) == SUCCESS

    assert parent.child_allocates(256 * MIB, container.loader) == SUCCESS
    assert parent.child_allocates(768 * MIB, container.loader) == OUT_OF_MEMORY


def test_without_a_file_a_region_keeps_its_limits_while_it_is_in_use(node):
    container = node.standalone()
    first = container.start(**{LIMIT: "2g"})
    others = [container.start(), container.start(**{LIMIT: "4g"})]
    assert [process.total() for process in others] == [2 * GIB] * 2

    for process in (first, *others):
        process.kill()

    assert container.start(**{LIMIT: "4g"}).total() == 4 * GIB


@pytest.mark.parametrize("variables", [{}, {LIMIT: "0", "CUDA_DEVICE_SM_LIMIT": "100"}])
def test_with_no_limit_the_driver_is_left_alone(node, variables):
    container = node.standalone(**variables)
    process, outsider = container.start(), node.spawn()
    outsider.open()

    assert (process.free(), process.total()) == (outsider.free(), outsider.total())
    assert process.nvml_memory() == outsider.nvml_memory()
    assert os.listdir(container.directory) == ["libvgpu.so"]  # noqa: PTH208


def test_a_whole_card_shows_the_drivers_own_figures(node):
    outsider = node.spawn()
    process = node.container(outsider.nvml_memory()["total"]).start()
    outsider.open()

    assert (process.free(), process.total()) == (outsider.free(), outsider.total())


@pytest.mark.parametrize("source", ["file", "variables"])
@pytest.mark.parametrize("naming", ["index", "uuid"])
def test_accounts_follow_the_card_whatever_a_process_calls_it(node, source, naming):
    variables = {LIMIT: "2g", f"{LIMIT}_1": "1g"}
    container = node.container(cards={1: GIB, 0: 2 * GIB}) if source == "file" else node.standalone(**variables)
    names = ["0", "1"] if naming == "index" else node.uuids
    large, small = (container.start(CUDA_VISIBLE_DEVICES=name) for name in names)
    assert (large.total(), small.total()) == (2 * GIB, GIB)
    free = large.free()

    assert small.allocate(small.free()) == SUCCESS

    assert large.free() == free
    assert [large.nvml_memory(card)["free"] for card in (0, 1)] == [free, 0]
    assert container.spawn(CUDA_VISIBLE_DEVICES=f"{names[1]},{names[0]}").open(0) == OUT_OF_MEMORY


def test_virtual_memory_and_pools_are_charged_to_the_card_they_name(node):
    process = node.container(cards={0: 4 * GIB, 1: GIB}).start(0)

    codes = process.evaluate("""
from tests.shim.driver_calls import packed
pool = program.cuda.new.cuDeviceGetDefaultMemPool(1)
answer = [program.make("cuMemCreate", 2 << 30, packed("4i", 1, 0, 1, card, size=32), 0)[0] for card in (1, 0, 99, -1)]
answer.append(program.make("cuMemAllocFromPoolAsync", 1100 << 20, pool, None)[0])
""")

    assert codes[:2] == [OUT_OF_MEMORY, SUCCESS]
    assert SUCCESS not in codes[2:4]
    assert codes[4] == OUT_OF_MEMORY


def test_a_card_that_was_not_granted_gives_nothing(node):
    process = node.container(cards={0: GIB}).spawn()

    assert process.open(1) == OUT_OF_MEMORY
    assert "was not granted" in process.errors
    assert process.open(0) == SUCCESS
