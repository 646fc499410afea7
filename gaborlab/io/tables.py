"""Text files and CSV tables, as editors and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import charset_normalizer

MAX_BYTES = 64 * 2**20
MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"

Row = dict[str, str]

_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]?,[0-9]{3}")  # as a pixel position, below 100,000


class NoHeaderError(ValueError):
    """A file is not the kind of table that was asked for."""


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with any line ends as newlines."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for text: split it.")
    text = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf
    ).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{path} is not plain text: save it as text or CSV, in UTF-8.")
    return re.sub(r"\r+\n?", "\n", unicodedata.normalize("NFC", str(text)))


def read_table(path: Path, required: Sequence[str]) -> dict[int, Row]:
    """The rows of a CSV file, by line number, below the header that has the `required` columns.

    Column names come in lower case with `_` for spaces. Cells stay text, so `007` is kept.
    """
    text = read_text(path)
    for separator in SEPARATORS:
        records = _records(text, separator, path)
        for _, (_, cells) in zip(range(MAX_TITLE_ROWS), records, strict=False):
            header = [as_key(cell) for cell in cells]
            if set(required) <= set(header):
                return _rows(header, records, path)
    raise NoHeaderError(
        f"{path} has no header row with the columns {' and '.join(required)}: add one, such as "
        f"'{','.join(required)}'. The file starts with {text[:60]!r}."
    )


def as_key(name: str) -> str:
    """One spelling for a name, however it was typed.

    >>> as_key("Left X"), as_key("# left-x")
    ('left_x', 'left_x')
    """
    return re.sub(r"[\s_-]+", "_", name.lower().lstrip("# "))


def as_cell(text: str) -> str:
    """Text that a spreadsheet shows as it is, and does not run as a formula.

    >>> as_cell("=1+1"), as_cell("chin")
    ("'=1+1", 'chin')
    """
    return f"'{text}" if str(text).lstrip().startswith(("=", "+", "-", "@")) else str(text)


def _records(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each record that is not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}. Check its quotes.") from error


def _rows(
    header: list[str], records: Iterator[tuple[int, list[str]]], path: Path
) -> dict[int, Row]:
    names = [name for name in header if name]
    if len(set(names)) < len(names):
        twice = max(names, key=names.count)
        raise ValueError(f"{path} has two columns named {twice!r}: rename one.")
    width = header.index(names[-1]) + 1
    rows = {}
    for line, cells in records:
        if any(cells[width:]):
            raise ValueError(
                f"{path}, line {line} has more cells than the header: name every column, and put "
                "quotes around a value that holds the separator, such as a decimal comma."
            )
        cells += [""] * (width - len(cells))
        rows[line] = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    return rows


def read_numbers(cells: Sequence[tuple[int, str]], path: Path) -> list[float]:
    """A file's coordinates from (line number, text), with decimal points or decimal commas.

    >>> read_numbers([(1, "12,5"), (1, "1,250")], Path("points.csv"))
    [12.5, 1.25]
    """
    numbers = []
    for line, text in cells:
        number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
        if not abs(number) < 1e9:
            raise ValueError(
                f"{path}, line {line}: {text[:40]!r} is not a coordinate. Write a plain number, "
                "such as 1234.5, with no unit or thousands separator."
            )
        numbers.append(number)
    commas = [(line, text) for line, text in cells if "," in text]
    if commas and all(_THOUSANDS.fullmatch(text) for _, text in commas):
        line, text = commas[0]
        raise ValueError(
            f"{path}, line {line}: the comma in {text!r} may mark decimals or thousands. Write "
            f"{text.replace(',', '.')} or {text.replace(',', '')}."
        )
    return numbers
