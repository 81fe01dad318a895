"""Starts gpubench.exe under Wine with a console of its own, and presses a key when it asks.

The argument is the highest exit code that is right. Under 2, the run must leave its three files.
"""

import os
import pty
import re
import sys
from pathlib import Path

child, terminal = pty.fork()
if child == 0:
    os.execvp("timeout", ["timeout", "--foreground", "1800", "wine", "gpubench.exe"])

shown, was_asked = b"", False
try:
    while text := os.read(terminal, 4096):
        shown += text
        # The console moves its cursor in place of some spaces.
        if not was_asked and b"anykey" in re.sub(rb"\x1b\[[\d;?]*\w|\s", b"", shown[-8192:]):
            was_asked = os.write(terminal, b"x") > 0
except OSError:
    pass  # Linux ends a terminal's output with an error.

code, highest = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), int(sys.argv[1])
assert was_asked and code <= highest, f"it ended with {code}: {shown[-2000:]!r}"
for ending in [".json", ".html", "-post.txt"] if highest < 2 else []:
    assert any(Path().glob(f"gpubench-*{ending}")), f"there is no {ending} file"
