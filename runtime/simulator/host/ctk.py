"""`nvidia-ctk cdi generate`, with the flags of NVIDIA's program."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import cdi

CDI_NAME = re.compile(r"[A-Za-z]([\w.-]*[A-Za-z0-9])?", re.ASCII)
PLAIN_YAML = re.compile(r"[A-Za-z/-][\w./=-]*|\d+\.\d+\.\d+", re.ASCII)


def cdi_name(text: str) -> str:
    if not CDI_NAME.fullmatch(text):
        raise argparse.ArgumentTypeError(f"invalid CDI name {text!r}")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="nvidia-ctk cdi generate", allow_abbrev=False)
    parser.add_argument("machine_root", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--output", type=Path, help="default: standard output")
    parser.add_argument("--format", type=str.lower, choices=["json", "yaml"])
    parser.add_argument("--mode", "--discovery-mode", choices=["auto", "nvml"])
    parser.add_argument("--driver-root", default="")
    parser.add_argument("--dev-root", default="", help="default: the driver root")
    parser.add_argument("--device-name-strategy", action="append", choices=cdi.NAME_STRATEGIES)
    parser.add_argument("--nvidia-cdi-hook-path", "--nvidia-ctk-path", default="")
    parser.add_argument("--vendor", "--cdi-vendor", type=cdi_name, default="nvidia.com")
    parser.add_argument("--class", "--cdi-class", dest="device_class", type=cdi_name, default="gpu")
    return parser.parse_args()


def generator_options(arguments: argparse.Namespace) -> cdi.Options:
    driver_root = Path(arguments.driver_root or arguments.machine_root)
    return cdi.Options(
        driver_root=driver_root,
        dev_root=Path(arguments.dev_root or driver_root),
        kind=f"{arguments.vendor}/{arguments.device_class}",
        name_strategies=arguments.device_name_strategy or ["index", "uuid"],
        hook_path=arguments.machine_root / "usr/bin" / (arguments.nvidia_cdi_hook_path or "nvidia-cdi-hook"),
    )


def yaml_lines(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if item and not isinstance(item, str):
                yield f"{key}:"
                yield from (f"  {line}" for line in yaml_lines(item))
            else:
                yield f"{key}: {next(yaml_lines(item))}"
    elif isinstance(value, list) and value:
        for item in value:
            yield from (("  " if number else "- ") + line for number, line in enumerate(yaml_lines(item)))
    else:
        yield value if isinstance(value, str) and PLAIN_YAML.fullmatch(value) else json.dumps(value)


def write(spec: cdi.Spec, output: Path | None, chosen_format: str | None) -> None:
    is_json = chosen_format == "json" if chosen_format else output is not None and output.suffix == ".json"
    text = json.dumps(spec, separators=(",", ":")) if is_json else "\n".join(["---", *yaml_lines(spec), ""])
    if output is None:
        # NVIDIA's program prints by way of a temporary file, and so fails under a read-only root.
        tempfile.TemporaryFile(dir=os.environ.get("TMPDIR") or "/tmp").close()
        sys.stdout.write(text)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    draft = output.with_name(f"{output.name}.tmp")
    draft.write_text(text)
    draft.rename(output)


def main() -> None:
    arguments = parse_arguments()
    try:
        spec = cdi.generate(generator_options(arguments))
        write(spec, arguments.output, arguments.format)
    except (LookupError, OSError) as error:
        sys.exit(f'level=error msg="failed to generate CDI spec: {error}"')
    print(f'level=info msg="Generated CDI spec with version {spec["cdiVersion"]}"', file=sys.stderr)


if __name__ == "__main__":
    main()
