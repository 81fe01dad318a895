"""What the two checks beside this file share."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
Row = dict[str, Any]
TWO_MIXES = {"pipes/logic_and_shift", "pipes/logic_and_fp32"}
# Each compiler has its own sequence for these rows, so their suites expect no instruction.
NO_EXPECTED_INSTRUCTION = {
    *(f"int/{name}" for name in ("rem32", "idiv32", "div_constant", "div64", "rem64")),
    *(f"int/{name}" for name in ("shift64", "compare64", "uniform_add")),
    *(f"float/{name}" for name in ("div64", "sqrt64", "min_max", "to_int", "to_double")),
    *(f"float/{name}" for name in ("denormal", "denormal_flushed")),
}
failures: list[str] = []


def expect(holds: bool, message: str) -> None:
    if not holds:
        failures.append(message)
        print(f"FAILED: {message}", flush=True)


def finish() -> None:
    sys.exit(f"{len(failures)} checks failed" if failures else 0)


def json_of(command: list[str], environment: dict[str, str]) -> Row:
    """A finding exits with 1, and anything else is an error."""
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if ran.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} ended with {ran.returncode}:\n{ran.stderr}")
    return json.loads(ran.stdout)


def all_but_the_slowest(suites: str) -> str:
    """Arguments for these suites, with two of their many mixes and without the longest loops."""
    listed = json_of([str(ROOT / "target/debug/gpubench"), "list", "--format=json", *suites.split()], {})["rows"]
    is_slow = lambda name: name == "control/loop_size" or (name.startswith("pipes/") and "_and_" in name)
    kept = [row["id"] for row in listed if not is_slow(row["id"]) or row["id"] in TWO_MIXES]
    return " ".join([suites, *(f"--filter {name}" for name in kept)])


def is_lacking(row: Row) -> bool:
    """Whether no form of the row is for this device."""
    starts = ("it needs", "it takes", "it is written only", "it is not written", "one of its two", "there is no such")
    reason = row["reason"] or ""
    return reason.startswith((*starts, "gpubench knows no such")) or "does not compile it to the right" in reason


def passes(row: Row, audit: Row) -> bool:
    """Whether this audit of the row shows all that its suite asks for."""
    if row["id"] in NO_EXPECTED_INSTRUCTION and audit["verdict"] == "not-checkable":
        return bool(audit["reason"].startswith("the loop is long enough"))
    return bool(audit["verdict"] == "as-expected")


def count(audit: Row, part: str) -> int:
    return sum(number for opcode, number in audit["instructions"].items() if part in opcode)


def audits(row: Row) -> list[Row]:
    return [row, *row["forms"]]


def check_atomics_and_barriers(place: str, rows: list[Row]) -> None:
    for row in rows:
        if row["id"].startswith("atomics/global_m") and row["level"]:
            expect(count(row, "cmpswap") == 0, f"{place}: {row['id']} is a compare-and-swap loop")
        if row["id"] == "memory/barrier":
            for audit in audits(row):
                found = count(audit, "s_barrier") - count(audit, "s_barrier_wait")
                expect(found == 64, f"{place}: the {audit['form']} loop has {found} barriers")
