"""The audits under each clang, and with Kepler's disassembler. scripts/other-compilers runs this."""

import os
import shutil
import sys

from rows import (
    ROOT,
    Row,
    all_but_the_slowest,
    audits,
    check_atomics_and_barriers,
    count,
    expect,
    finish,
    is_lacking,
    json_of,
    passes,
)

GCN = "gfx600,gfx601,gfx701,gfx803,gfx900,gfx906"
EVERY_TARGET = {
    15: f"{GCN},gfx908,gfx90a,gfx1010,gfx1030,gfx1100",
    19: f"{GCN},gfx908,gfx90a,gfx942,gfx1010,gfx1030,gfx1100,gfx1151,gfx1200",
    22: f"{GCN},gfx908,gfx90a,gfx942,gfx950,gfx1010,gfx1030,gfx1100,gfx1151,gfx1200",
}
USUAL_TARGETS = {15: "gfx600,gfx803,gfx906", 19: "gfx90a", 22: "gfx1100"}
FIRST_AND_LAST_GCN = ("gfx600", "gfx906")
MOST_LOOP_BYTES = 16 << 10

NVIDIA_ONLY = {"int/compare_alone"}
NOT_COMPILED_TO_PTX = {"float/sin", "float/exp2", "float/log2"}

OTHER_SUITES = "bits packed lanes matrix pipes control roofline"
# For each target, the rows of those suites that it has no instruction for.
MATRIX = "matrix/f16 matrix/bf16 matrix/int8 matrix/f64 matrix/tf32 matrix/fp8"
DOTS = "packed/dot4 packed/dot2 pipes/dot4"
ON_ALL_OF_AMD = "packed/fma_bf16x2 lanes/reduce"
LACKING = {
    "gfx600": f"{ON_ALL_OF_AMD} {MATRIX} {DOTS} packed/add16x2 bits/permute",
    "gfx803": f"{ON_ALL_OF_AMD} {MATRIX} {DOTS} packed/add16x2",
    "gfx906": f"{ON_ALL_OF_AMD} {MATRIX}",
    "gfx90a": f"{ON_ALL_OF_AMD} matrix/tf32 matrix/fp8",
    "gfx1100": f"{ON_ALL_OF_AMD} packed/dot2 matrix/f64 matrix/tf32 matrix/fp8",
    "sm_35": f"{MATRIX} {DOTS} packed/add16x2 packed/fma_bf16x2 lanes/reduce bits/logic3",
    "sm_90": "",
}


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


def check_every_form(place: str, row: Row) -> None:
    forms = {audit["form"] for audit in audits(row)}
    expect("portable" in forms or row["id"] == "int/add_carry", f"{place} has no portable form")
    for audit in audits(row):
        expect(passes(row, audit), f"{place} ({audit['form']}): {audit['reason']}")
        expect(audit["loop_bytes"] < MOST_LOOP_BYTES, f"{place} ({audit['form']}) has {audit['loop_bytes']} bytes")


def check_amd(version: int, targets: str) -> None:
    print(f"clang {version} for {targets}", flush=True)
    for row in inspect(version, f"int float --target {targets}"):
        place = f"clang {version}, {row['target']}, {row['id']}"
        is_absent = row["id"] in NVIDIA_ONLY or (row["id"] == "int/mad_wide" and row["target"].startswith("gfx6"))
        if row["id"] != "float/fma16" and not is_absent:
            expect(passes(row, row), f"{place}: {row['reason']}")
            if version == 15 and row["target"] in FIRST_AND_LAST_GCN:
                check_every_form(place, row)
        for audit in audits(row):
            expect(audit["verdict"] != "folded", f"{place} ({audit['form']}): {audit['reason']}")
    filters = "--filter atomics/global_m* --filter memory/barrier"
    rows = inspect(version, f"atomics memory {filters} --target gfx600")
    check_atomics_and_barriers(f"clang {version}", rows)


def check_loads(version: int) -> None:
    """A scalar load and a vector load go through different caches, so each chase must have the kind that it names."""
    print(f"the chases' loads under clang {version}", flush=True)
    names = ("latency", "scalar_latency", "constant_latency", "line_size", "tlb")
    filters = " ".join(f"--filter memory/{name}" for name in names)
    rows = inspect(version, f"memory {filters} --target gfx600,gfx803,gfx906")
    expect(len(rows) == 3 * len(names), f"clang {version} audited {len(rows)} chases")
    for row in rows:
        expect(row["verdict"] == "as-expected", f"clang {version}, {row['target']}, {row['id']}: {row['reason']}")


def check_kepler() -> None:
    print("sm_35 with no disassembler", flush=True)
    for row in inspect(15, "int float --target sm_35"):
        expect(row["verdict"] in ("as-expected", "not-checkable"), f"sm_35, {row['id']}: {row['reason']}")
    print("CUDA 11's nvdisasm for sm_35", flush=True)
    rows = inspect(15, "int float --target sm_35", str(ROOT / ".tools/cuda-11/usr/bin"))
    lacking = {"float/fma16", *NOT_COMPILED_TO_PTX}
    for row in (row for row in rows if row["id"] not in lacking):
        is_read = row["level"] == "machine" and passes(row, row)
        expect(is_read, f"sm_35, {row['id']}: {row['reason']}")
        if row["id"] == "int/mad32":
            expect(count(row, "IMAD") == row["ops"], f"sm_35, int/mad32: {row['instructions']}")


def check_hopper() -> None:
    """NVIDIA's driver has the same assembler, so a finding here makes `inspect` exit with 1 on a healthy card."""
    print("int float for sm_90", flush=True)
    for row in inspect(15, "int float --target sm_90"):
        is_right = row["verdict"] == "not-checkable" if row["id"] in NOT_COMPILED_TO_PTX else passes(row, row)
        expect(is_right, f"sm_90, {row['id']} is {row['verdict']}: {row['reason']}")


def check_other_suites(target: str) -> None:
    print(f"{OTHER_SUITES} for {target}", flush=True)
    cuda_11 = str(ROOT / ".tools/cuda-11/usr/bin") if target == "sm_35" else ""
    for row in inspect(15, f"{all_but_the_slowest(OTHER_SUITES)} --target {target}", cuda_11):
        is_right = is_lacking(row) if row["id"] in LACKING[target].split() else row["verdict"] == "as-expected"
        expect(is_right, f"{target}, {row['id']} is {row['verdict']}: {row['reason']}")


for clang_version, chips in (EVERY_TARGET if "--every-target" in sys.argv else USUAL_TARGETS).items():
    check_amd(clang_version, chips)
    check_loads(clang_version)
check_kepler()
check_hopper()
for chip in LACKING:
    check_other_suites(chip)
finish()
