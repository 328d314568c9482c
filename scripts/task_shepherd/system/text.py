"""Reading what people and agents wrote."""

from pathlib import Path

from task_shepherd.errors import BadInput


def read_text(path: Path, limit: int) -> str:
    """UTF-8 text without a BOM and with LF line ends, of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            return decode(file.read(limit + 1), str(path), limit)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None


def decode(data: bytes, source: str, limit: int) -> str:
    if len(data) > limit:
        raise BadInput(f"{source}: larger than the limit of {limit / 2**20:g} MB. Shorten it.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source}:{line}: not UTF-8 text. Save the file as UTF-8.") from None
