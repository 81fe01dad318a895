"""The audits under each clang, and with Kepler's disassembler. scripts/other-compilers runs this."""

import os
import shutil
import sys

from rows import ROOT, Row, audits, check_atomics_and_barriers, count, expect, finish, json_of

GCN = "gfx600,gfx601,gfx701,gfx803,gfx900,gfx906"
EVERY_TARGET = {
    15: f"{GCN},gfx908,gfx90a,gfx1010,gfx1030,gfx1100",
    19: f"{GCN},gfx908,gfx90a,gfx942,gfx1010,gfx1030,gfx1100,gfx1151,gfx1200",
    22: f"{GCN},gfx908,gfx90a,gfx942,gfx950,gfx1010,gfx1030,gfx1100,gfx1151,gfx1200",
}
# scripts/test has gfx600 and gfx906 under clang 15.
USUAL_TARGETS = {15: "gfx701,gfx803,gfx1010", 19: "gfx600,gfx90a,gfx1100", 22: "gfx600,gfx1200"}


def inspect(version: int, arguments: str, more_tools: str = "") -> list[Row]:
    folder = ROOT / f".tools/llvm-{version}/usr/lib"
    tools = [str(folder / f"llvm-{version}/bin"), os.environ["PATH"], more_tools]
    environment = {
        **os.environ,
        "PATH": os.pathsep.join(filter(None, tools)),
        "LD_LIBRARY_PATH": str(folder / "x86_64-linux-gnu"),
    }
    clang = shutil.which(f"clang-{version}", path=environment["PATH"]) or f"clang-{version}"
    command = [str(ROOT / "target/debug/gpubench"), "inspect", "--format=json", "--clang", clang]
    rows = json_of(command + arguments.split(), environment)["rows"]
    named = {row["compiler"] for row in rows}
    expect(all(f"{name}".startswith(f"clang {version}.") for name in named), f"{named} compiled")
    return rows


def check_amd(version: int, targets: str) -> None:
    print(f"clang {version} for {targets}", flush=True)
    for row in inspect(version, f"int float --target {targets}"):
        place = f"clang {version}, {row['target']}, {row['id']}"
        if row["id"] != "float/fma16":
            expect(row["verdict"] == "as-expected", f"{place}: {row['reason']}")
        for audit in audits(row):
            expect(audit["verdict"] != "folded", f"{place} ({audit['form']}): {audit['reason']}")
    filters = "--filter atomics/global_m* --filter memory/barrier"
    rows = inspect(version, f"atomics memory {filters} --target gfx600")
    check_atomics_and_barriers(f"clang {version}", rows)


def check_kepler() -> None:
    print("CUDA 11's nvdisasm for sm_35", flush=True)
    rows = inspect(15, "int float --target sm_35", str(ROOT / ".tools/cuda-11/usr/bin"))
    lacking = {"float/fma16", "float/sin", "float/exp2", "float/log2"}
    for row in (row for row in rows if row["id"] not in lacking):
        is_read = row["level"] == "machine" and row["verdict"] == "as-expected"
        expect(is_read, f"sm_35, {row['id']}: {row['reason']}")
        if row["id"] == "int/mad32":
            expect(count(row, "IMAD") == row["ops"], f"sm_35, int/mad32: {row['instructions']}")


for clang_version, chips in (EVERY_TARGET if "--every-target" in sys.argv else USUAL_TARGETS).items():
    check_amd(clang_version, chips)
check_kepler()
finish()
