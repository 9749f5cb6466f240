"""Tells by a file's first line whether cutting it at line ends would spoil its records."""

import json
import re
from collections.abc import Iterable

# gzip, zstd, and UTF-16 in both byte orders.
SIGNATURES = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xff\xfe", b"\xfe\xff")
# The binary's default record limit.
LONGEST_LINE = 64 << 20
LEADING_SPACE = re.compile(rb"(\s|\xef\xbb\xbf)*")
ARRAY_OF_RECORDS = re.compile(rb"\[\s*([{\]]|\[\s*\[)")
# A label, and perhaps the start of its matrix.
LABEL = re.compile(r"(?i)((input|output|expected):?|(input:\s*)?[\w.-]+\s*=)\s*(\[.*)?")


def can_split(blocks: Iterable[bytes]) -> bool:
    """In doubt, no: reading a file whole is always right."""
    head = b""
    for block in blocks:
        head = LEADING_SPACE.sub(b"", head + block, count=1)
        if head.startswith(SIGNATURES) or ARRAY_OF_RECORDS.match(head):
            return False
        if b"\n" in head or len(head) > LONGEST_LINE:
            break
    line = head.partition(b"\n")[0].decode(errors="replace").rstrip()
    if not line.startswith(("{", "[")):
        return line.endswith("]]") or not LABEL.fullmatch(line)
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
