"""Every suite under Mesa's drivers, in a system whose card is a shim. scripts/real-drivers runs this."""

import itertools
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rows import (
    ROOT,
    Row,
    all_but_the_slowest,
    check_atomics_and_barriers,
    count,
    expect,
    finish,
    is_lacking,
    json_of,
    passes,
)

SYSTEM, CHIPS = Path(sys.argv[1]), sys.argv[2:]
DRIVER_FILES = {"rusticl": "rusticl.icd", "Clover": "mesa.icd"}
# Each row that fails starts a new process, so a run of all takes minutes.
ONE_OF_EACH_SUITE = {
    *("int/add", "float/add32", "occupancy/warps_32", "atomics/global_add", "binning/global_atomic"),
    *("reduce/sum", "sort/bitonic_simple", "memory/global_write", "launch/*", "matmul/naive", "search/*"),
}
NOT_ON_GCN_1 = ("int/mad_wide", "gpubench knows no such instruction on this device")
TWENTY_FOUR_BITS = {"int/mul24": "v_mul_u32_u24", "int/mad24": "v_mad_u32_u24"}
AUDITED = "" if "EVERY_ROW" in os.environ else all_but_the_slowest("")


def documented(driver: str) -> set[str]:
    """The benchmarks that docs/gcn.md lists as falling short under this driver."""
    lines = (ROOT / "docs/gcn.md").read_text().splitlines()
    cells = [line.split("|") for line in lines if line.startswith("| `")]
    own = [row[1] for row in cells if row[2].strip().startswith(driver)]
    return set(re.findall(r"`(\w+/\w+)`", " ".join(own)))


def gpubench(driver: str, chip: str, arguments: str) -> Row:
    environment = {
        "PATH": "/usr/bin",
        "AMDGPU_GPU_ID": chip,
        "OCL_ICD_VENDORS": f"/etc/OpenCL/vendors/{DRIVER_FILES[driver]}",
        "RUSTICL_ENABLE": "radeonsi",
        "RUSTICL_FEATURES": "fp64",
    }
    enter = [shutil.which("unshare") or "unshare", "--mount-proc", "--root", str(SYSTEM), "--wd=/tmp"]
    return json_of([*enter, "gpubench", *arguments.split()], environment)


def check_audits(driver: str, chip: str) -> set[str]:
    """Gives the int and float benchmarks that no form gets right."""
    rows, short = gpubench(driver, chip, f"inspect {AUDITED} --format json")["rows"], set()
    for row in rows:
        place = f"{driver}, {chip}, {row['id']}"
        is_unbuilt = is_lacking(row) or (row["reason"] or "").startswith(("it has no kernel", "the device holds"))
        expect(row["level"] == "machine" or is_unbuilt, f"{place} was not read: {row['reason']}")
        is_absent = row["id"] == "int/compare_alone" or (row["id"], row["reason"]) == NOT_ON_GCN_1
        if row["id"].startswith(("int/", "float/")) and not passes(row, row) and not is_absent:
            expect(row["id"] in documented(driver), f"{place} is not in docs/gcn.md: {row['reason']}")
            short.add(row["id"])
        if opcode := TWENTY_FOUR_BITS.get(row["id"]):
            is_right = row["verdict"] == "as-expected" and count(row, opcode) >= 0.97 * row["ops"]
            expect(is_right, f"{place} lacks {opcode}: {row['reason']}")
    check_atomics_and_barriers(f"{driver}, {chip}", rows)
    return short


def check_run(driver: str, chip: str, short: set[str], suites: str) -> None:
    for row in gpubench(driver, chip, f"run {suites} --quick -o -")["benchmarks"]:
        place, said = f"{driver}, {chip}, {row['id']}", " ".join([row["reason"] or "", *row.get("notes", [])])
        expect(row["status"] != "ok", f"{place} is ok, though nothing executes")
        expect("did not end" not in said, f"{place} timed out")
        if row["id"] in short:
            kinds = {finding["kind"] for finding in row["findings"]}
            is_flagged = bool(kinds & {"wrong-instruction", "driver-limited"}) or row["status"] == "skipped"
            expect(is_flagged, f"{place} is not flagged in a run: {said}")


def check(driver: str, chip: str) -> None:
    probe = gpubench(driver, chip, "inspect cl/probe.toml --filter probe/gpu --format json")["rows"][0]
    expect(probe["verdict"] == "as-expected", f"{driver}, {chip}, the clock probe: {probe['reason']}")
    short = check_audits(driver, chip)
    print(f"{driver} on {chip} falls short in: {', '.join(sorted(short)) or 'nothing'}", flush=True)
    chosen = " ".join(f"--filter {benchmark}" for benchmark in sorted(short | ONE_OF_EACH_SUITE))
    check_run(driver, chip, short, "" if "EVERY_ROW" in os.environ else chosen)


shutil.copytree(ROOT / "cl", SYSTEM / "tmp/cl", dirs_exist_ok=True)
# Mesa 25.2 dropped Clover.
drivers = [name for name, file in DRIVER_FILES.items() if (SYSTEM / "etc/OpenCL/vendors" / file).exists()]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    list(pool.map(lambda pair: check(*pair), itertools.product(drivers, CHIPS)))
finish()
