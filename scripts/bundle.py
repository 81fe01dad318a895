"""Puts one built executable, with the licences, into an archive and a wheel. scripts/package runs this."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Crate = dict[str, Any]
WHEEL_PLATFORMS = {"linux": ["manylinux_2_17_{}", "manylinux2014_{}"], "windows": ["win_amd64"]}
LICENCES = ["LICENSE-MIT", "LICENSE-APACHE", "THIRD-PARTY.txt"]
NOT_CRATES = """The executable also holds Rust's standard library (MIT OR Apache-2.0), and Plotly.js,
Copyright Plotly, Inc. (MIT), which it writes into each report together with its notice."""


def crates(target: str) -> tuple[Crate, list[Crate]]:
    """gpubench, and the crates that it needs on this target."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    by_id = {crate["id"]: crate for crate in metadata["packages"]}
    needs = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    own = metadata["resolve"]["root"]
    found: set[str] = set()
    waiting = [own]
    while waiting:
        linked = {need["pkg"] for need in needs[waiting.pop()] if any(use["kind"] is None for use in need["dep_kinds"])}
        waiting += linked - found
        found |= linked
    return by_id[own], sorted((by_id[one] for one in found), key=lambda crate: crate["name"])


def third_party_notices(others: list[Crate]) -> str:
    """Lists the crates, and then gives each distinct licence text once, under those that ship it."""
    holders: dict[str, list[str]] = {}
    for crate in others:
        for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
            if file.is_file() and file.name.upper().startswith(
                ("LICEN", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")
            ):
                holders.setdefault(file.read_text("utf-8", "replace").strip(), []).append(crate["name"])
    listed = "\n".join(f"{crate['name']} {crate['version']}: {crate['license']}" for crate in others)
    texts = (f"{'=' * 80}\n{', '.join(names)}\n{'=' * 80}\n{text}" for text, names in holders.items())
    return "\n\n".join(["gpubench is built from these crates:", listed, NOT_CRATES, *texts]) + "\n"


def as_nobody(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def write_archive(system: str, contents: Path, folder: Path) -> None:
    if system == "windows":
        shutil.make_archive(str(folder / contents.name), "zip", contents.parent, contents.name)
        return
    with tarfile.open(folder / f"{contents.name}.tar.gz", "w:gz") as archive:
        archive.add(contents, contents.name, filter=as_nobody)


def write_wheel(system: str, processor: str, own: Crate, executable: Path, folder: Path) -> None:
    """The licences lie beside `executable`."""
    stem, tree = f"gpubench-{own['version']}", executable.parent.parent / "wheel"
    scripts, info = tree / f"{stem}.data/scripts", tree / f"{stem}.dist-info"
    for place, names in [(scripts, [executable.name]), (info / "licenses", LICENCES)]:
        place.mkdir(parents=True)
        for name in names:
            shutil.copy(executable.parent / name, place)
    metadata = [
        *("Metadata-Version: 2.4", "Name: gpubench", f"Version: {own['version']}", f"Summary: {own['description']}"),
        *(f"License-Expression: {own['license']}", *(f"License-File: {name}" for name in LICENCES)),
    ]
    tags = (f"Tag: py3-none-{platform.format(processor)}" for platform in WHEEL_PLATFORMS[system])
    (info / "METADATA").write_text("\n".join(metadata) + "\n")
    (info / "WHEEL").write_text(
        "\n".join(["Wheel-Version: 1.0", "Generator: gpubench", "Root-Is-Purelib: false", *tags]) + "\n"
    )
    subprocess.run(
        [sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", folder], check=True, stdout=subprocess.DEVNULL
    )


def main(system: str, target: str, built: Path, folder: Path) -> None:
    own, others = crates(target)
    processor = target.split("-")[0]
    with tempfile.TemporaryDirectory() as scratch:
        contents = Path(scratch, f"gpubench-{own['version']}-{system}-{processor}")
        contents.mkdir()
        for file in [built, ROOT / "LICENSE-MIT", ROOT / "LICENSE-APACHE"]:
            shutil.copy(file, contents)
        shutil.copy(ROOT / "scripts/package-readme.txt", contents / "README.txt")
        (contents / "THIRD-PARTY.txt").write_text(third_party_notices(others), "utf-8")
        write_archive(system, contents, folder)
        write_wheel(system, processor, own, contents / built.name, folder)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
