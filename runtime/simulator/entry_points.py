"""Derive libcuda's look-up table, per-thread forms and error names from NVIDIA's headers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

TYPEDEF = re.compile(r"\*PFN_(cu\w+?)_v(\d+)(_ptsz|_ptds)?\)\((.*?)\);", re.DOTALL)
DEFINITION = re.compile(r"^CUresult (cu\w+)\(", re.MULTILINE)
ERROR = re.compile(r"^ +(CUDA_SUCCESS|CUDA_ERROR_\w+) += \d+", re.MULTILINE)


@dataclass(frozen=True)
class EntryPoint:
    name: str
    since: int
    legacy_symbol: str
    per_thread_suffix: str
    parameters: str

    @property
    def symbol(self) -> str:
        return self.legacy_symbol + self.per_thread_suffix


def read_entry_points(headers: Path) -> Iterator[EntryPoint]:
    """cudaTypedefs.h has a type for each version of each function; the Nth version's symbol ends in _vN."""
    typedefs = TYPEDEF.findall((headers / "cudaTypedefs.h").read_text())
    versions = defaultdict(set)
    for name, since, suffix, _ in typedefs:
        if not suffix:
            versions[name].add(int(since))
    for name, since, suffix, parameters in typedefs:
        number = sum(version <= int(since) for version in versions[name])
        yield EntryPoint(name, int(since), f"{name}_v{number}" if number > 1 else name, suffix, parameters)


def per_thread_form(entry: EntryPoint) -> str:
    arguments = ", ".join(re.findall(r"(\w+)\s*(?:,|$)", entry.parameters))
    return f"EXPORT CUresult {entry.symbol}({entry.parameters}) {{ PER_THREAD({entry.legacy_symbol}({arguments})); }}"


def generate(headers: Path, sources: Iterable[Path], cuda_version: int) -> tuple[str, str]:
    """A C file and a linker version script for a driver that ends at `cuda_version`."""
    defined = {symbol for source in sources for symbol in DEFINITION.findall(source.read_text())}
    known = [entry for entry in read_entry_points(headers) if entry.since <= cuda_version]
    offered = [entry for entry in known if entry.legacy_symbol in defined]
    names = {entry.name for entry in offered}
    # A version that is not simulated stays in the table, so that a look-up never falls back to another signature.
    rows = [
        f'{{"{entry.name}", {entry.since}, {int(bool(entry.per_thread_suffix))}, '
        f"{f'(void *){entry.symbol}' if entry in offered else 'NULL'}}},"
        for entry in known
        if entry.name in names
    ]
    errors = [
        f'{{{name}, "{name}", "{name.removeprefix("CUDA_ERROR_").replace("_", " ").lower()}"}},'
        for name in ERROR.findall((headers / "cuda.h").read_text())
    ]
    code = [
        '#include "lookup.h"',
        f"const int driver_cuda_version = {cuda_version};",
        *(per_thread_form(entry) for entry in offered if entry.per_thread_suffix),
        *("const struct entry_point entry_points[] = {", *rows, "{0}};"),
        *("const struct error_text error_texts[] = {", *errors, "{0}};"),
    ]
    exports = "".join(f"{entry.symbol};\n" for entry in offered)
    return "\n".join(code) + "\n", f"{{ global: simulated*;\n{exports} local: *; }};\n"
