"""Text in and out of files: any encoding in, and never half a file out."""

import math
import os
import shutil
import uuid
from pathlib import Path
from typing import Any, TypeAlias

from cloudfis import limits
from cloudfis.errors import FormatError

PathLike: TypeAlias = str | os.PathLike[str]

# Short files give little to go on, so only the commonest encodings may compete.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "cp1252", "cp1251"]


def read_text(path: PathLike, limit: limits.Limit = limits.FILE_BYTES) -> str:
    """A file's text, whatever its encoding, with no byte-order mark and with `\\n` line ends."""
    from charset_normalizer import from_bytes

    with open(path, "rb") as file:
        limit.check(os.fstat(file.fileno()).st_size, str(path))
        data = file.read(limit.most + 1)  # A pipe has no size until it is read.
    limit.check(len(data), str(path))
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = max(matches, key=_likelihood, default=None)
    if match is None:
        raise FormatError(f"{path} is not text in a known encoding; save it as UTF-8 text")
    return plain_lines(str(match))


def _likelihood(match: Any) -> tuple[bool, float, bool]:
    """The library's own order suits prose, and misreads files that are mostly numbers."""
    names = match.could_be_from_charset
    return "utf_8" in names and match.multi_byte_usage > 0, -match.chaos, "cp1252" in names


def plain_lines(text: str) -> str:
    """`text` with no byte-order mark and with `\\n` line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def write_atomic(path: PathLike, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8. If that fails, an earlier file of this name stays whole."""
    data = content.encode() if isinstance(content, str) else content
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or device cannot be replaced.
        Path(path).write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
