"""Tables of numbers, one sample a row, from text files, .npy files and arrays.

Whatever is left out of a file (a title, a header, a comment, a column of row numbers) is listed in the
table's notes. Anything else that is not a number is refused, with its row.
"""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wickery.errors import WickeryError

LARGEST_FILE = 500 * 2**20

BLANK = ' \t\xa0,;"'  # all that a row without content may hold
NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,3})?|\d{1,99}/[1-9]\d{0,99})")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
MISSING = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|true|false|[-?.]+|#[a-z/0]+[!?]|#n/a", re.I)
COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)|```)")
COLUMN_NAME = re.compile(r"[^\W\d]_?\d*")
ROW_NUMBER_NAMES = {"", "id", "index", "row", "sample", "unnamed: 0"}


@dataclass(frozen=True, eq=False)
class Table:
    values: NDArray[np.float64]
    source: str
    notes: tuple[str, ...] = ()
    typed: tuple[tuple[str, ...], ...] = ()  # the numbers as they were written, where floats lose digits

    @cached_property
    def exact(self) -> tuple[tuple[Fraction, ...], ...]:
        """The entries as fractions. A decimal is exact, so 0.2 is 1/5."""
        return tuple(tuple(Fraction(str(cell)) for cell in row) for row in self.typed or self.values.tolist())


Source = Table | str | os.PathLike[str] | ArrayLike


class Row(NamedTuple):
    line: int
    cells: list[str]


def as_table(source: Source, what: str = "inputs") -> Table:
    """A table from a file's name or from an array. A flat array has one number a sample."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(source)
    try:
        array = np.asarray(source)
    except (ValueError, TypeError):
        raise WickeryError(f"The rows of the {what} differ in length.") from None
    return _from_array(array, f"the {what}")


def read_table(path: str | os.PathLike[str]) -> Table:
    file = Path(path)
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise WickeryError(f"{file} is larger than the limit of {LARGEST_FILE >> 20} MB.")
        if file.suffix.lower() == ".npy":
            return _from_array(_load(file), str(file))
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise WickeryError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise WickeryError(
            f"{file}, row {line}: this is not UTF-8 text.", fix="Save the table as CSV in UTF-8, or as .npy."
        ) from None
    return _from_text(text, str(file))


def _load(file: Path) -> NDArray[np.generic]:
    try:
        # Mapping checks the stated shape against the file's size before any memory is set aside.
        return np.array(np.lib.format.open_memmap(file, mode="r"))
    except (ValueError, EOFError, OverflowError) as error:
        raise WickeryError(
            f"{file} is not a .npy array of numbers: {error}", fix="Write it with numpy.save."
        ) from None


def _from_array(array: NDArray[np.generic], source: str) -> Table:
    if array.ndim not in (1, 2) or not array.size:
        raise WickeryError(
            f"The shape of {source} is {array.shape}.",
            fix="Give a table with one sample a row, such as x.reshape(len(x), -1).",
        )
    array = array.reshape(len(array), -1)
    if array.dtype.kind in "OU":  # fractions, which stay exact
        rows = [Row(line, [str(cell) for cell in row]) for line, row in enumerate(array.tolist(), 1)]
        return _from_rows(rows, source, [])
    if array.dtype.kind not in "biuf":
        raise WickeryError(f"The entries of {source} are {array.dtype}, not real numbers.")
    return _finite(Table(array.astype(np.float64), source), lambda row: f"sample {row}")


def _finite(table: Table, name: Callable[[int], str]) -> Table:
    for row, column in np.argwhere(~np.isfinite(table.values))[:1]:
        raise WickeryError(
            f"{table.source}, {name(row)}, column {column + 1}: "
            f"{table.values[row, column]} is not a finite number."
        )
    table.values.setflags(write=False)
    return table


def _from_text(text: str, source: str) -> Table:
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip(BLANK)]
    notes = [_left_out(n, line) for n, line in lines if COMMENT.match(line)]
    lines = [(n, line) for n, line in lines if not COMMENT.match(line)]
    separator = _separator([line for _, line in lines[-20:]])
    rows = [Row(n, _cells(line, separator, f"{source}, row {n}")) for n, line in lines]

    start = next((i for i, row in enumerate(rows) if _is_sample(row)), None)
    if start is None:
        damaged = [row for row in rows if any(_looks_numeric(cell) for cell in row.cells)]
        for row in damaged[-1:]:
            _check_numbers(next(other for other in damaged if len(other.cells) == len(row.cells)), source)
        raise WickeryError(f"{source} has no row of numbers.", fix="Write one sample a row.")
    above, rows = rows[:start], rows[start:]
    header = _header(above, rows[0], source)
    notes += [_left_out(*lines[i]) for i in range(start)]

    if header and header.cells[0].lower() in ROW_NUMBER_NAMES and _counts([row.cells[0] for row in rows]):
        rows = [Row(row.line, row.cells[1:]) for row in rows]
        notes.append("column 1 was left out: it numbers the rows")
    if not header:
        notes += _numbered_columns(rows, source)
    if separator == ",":
        _check_split_numbers(rows, source)
    return _from_rows(rows, source, notes + _gaps(text, header, rows, source))


def _gaps(text: str, header: Row | None, rows: list[Row], source: str) -> list[str]:
    """A row of empty cells may be a missing sample. In a table of one column, so may a blank line."""
    notes, lone = [], len(rows[0].cells) == 1
    start = header.line if header else 0
    for number, line in enumerate(text.split("\n")[start:], start + 1):
        if lone and line.strip() == '""':  # how pandas and Python's csv write a missing value there
            _check_numbers(Row(number, [""]), source)
        if rows[0].line < number < rows[-1].line and not line.strip(BLANK) and (lone or line.strip()):
            notes.append(f"row {number} was left out: it is empty")
    return notes


def _left_out(number: int, line: str) -> str:
    return f"row {number} was left out: {_quoted(line.strip())}"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def _separator(lines: list[str]) -> str:
    """Commas may be decimal marks and spaces may be padding, so each yields to the marks before it."""
    numeric = [line for line in lines if re.match(r'[\s"]*[-+\N{MINUS SIGN}]?[.,]?\d', line)] or lines
    bare = [re.sub(r'"[^"]*"', "0", re.sub(r",\s+", ",", line.strip())) for line in numeric]
    return next((mark for mark in ";\t," if any(mark in line for line in bare)), " ")


def _cells(line: str, separator: str, where: str) -> list[str]:
    line = line.replace("\N{MINUS SIGN}", "-")
    if separator == " ":
        line = " ".join(re.split("[ \t]+", line.strip()))
    try:
        cells = [c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise WickeryError(f"{where}: {error}.") from None
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_sample(row: Row) -> bool:
    return bool(row.cells) and all(map(NUMBER.fullmatch, row.cells))


def _looks_numeric(cell: str) -> bool:
    return bool(re.match(r"[-+(\[$~<>]*\s*[.,]?\d", cell) or MISSING.fullmatch(cell))


def _header(above: list[Row], first: Row, source: str) -> Row | None:
    """The row that names the columns. Refuses a row above the table that may be a damaged sample."""
    header, columns = None, len(first.cells)
    for row in reversed(above):
        names = [cell for cell in row.cells if cell] or [""]
        numeric = any(_looks_numeric(cell) or re.search(r"\s[-+]?\d+[.,]\d+$", cell) for cell in names)
        numbered = row.cells[:1] == [""] and _counts(row.cells[1:])  # pandas, with its default names
        if len(row.cells) == columns and (numbered or not numeric):
            header = header or row
        elif _looks_numeric(names[0]) or (numeric and not header and _like_a_sample(row, columns)):
            _check_numbers(row, source)
    last = above[-1] if above else first
    if not header and len(last.cells) != columns and all(COLUMN_NAME.fullmatch(c) for c in last.cells):
        raise WickeryError(
            f"{source}, row {first.line}: it has {columns} numbers, "
            f"but the header in row {last.line} has {len(last.cells)} names.",
            fix="Give each column one name and one number a row, with a point for decimals.",
        )
    return header


def _like_a_sample(row: Row, columns: int) -> bool:
    """A title such as "Inputs of run 3" has another length than the samples, and words before its number."""
    early = any(map(_looks_numeric, row.cells[:2])) or "." in row.cells[-1]
    return len(row.cells) == columns or (len(row.cells) > columns and early)


def _counts(cells: list[str]) -> bool:
    return bool(cells) and any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))


def _numbered_columns(rows: list[Row], source: str) -> list[str]:
    """pandas heads its columns 0, 1, 2, … by default, and writes a point in every float below them."""
    first, *rest = rows
    if first.cells != [str(i) for i in range(len(first.cells))] or not rest:
        return []
    if any(cell.lstrip("-").isdigit() for row in rest for cell in row.cells):
        return []
    if len(first.cells) < 3:
        return [f"row {first.line} was read as a sample, though it could be a header of column numbers"]
    raise WickeryError(
        f"{source}, row {first.line}: 0, 1, 2, ... could be a sample or the numbers of the columns.",
        fix="If it is a header, delete it. If it is a sample, write its first number as 0.0.",
    )


def _check_split_numbers(rows: list[Row], source: str) -> None:
    """Nobody writes 05 or 000 for a number, so the comma before it was part of one."""
    for row in rows:
        for before, cell in zip(row.cells, row.cells[1:]):
            if cell[:1] == "0" and cell[1:2].isdigit() and before.lstrip("+-").isdigit():
                raise WickeryError(
                    f"{source}, row {row.line}: {_quoted(before + ',' + cell)} could be one number or two.",
                    fix="Write decimals with a point, and no thousands marks or leading zeros.",
                )


def _check_numbers(row: Row, source: str) -> None:
    for column, cell in enumerate(row.cells, 1):
        if not NUMBER.fullmatch(cell):
            cause = f"{_quoted(cell)} is not a number" if cell else "the cell is empty"
            raise WickeryError(
                f"{source}, row {row.line}, column {column}: {cause}.",
                fix="Below the header, every cell must be a finite number, such as -1234.5, 2e-3 or 1/3.",
            )


def _from_rows(rows: list[Row], source: str, notes: list[str]) -> Table:
    first = rows[0]
    for row in rows:
        if not _is_sample(row):
            _check_numbers(row, source)
        if len(row.cells) != len(first.cells) or not row.cells:
            raise WickeryError(
                f"{source}, row {row.line}: it has {len(row.cells)} numbers, "
                f"but row {first.line} has {len(first.cells)}.",
                fix="Every sample needs one number in each column.",
            )
    if commas := [(row.line, cell) for row in rows for cell in row.cells if "," in cell]:
        if any("." in cell for row in rows for cell in row.cells) or all(
            THOUSANDS.fullmatch(cell) for _, cell in commas
        ):
            line, cell = commas[0]
            raise WickeryError(
                f"{source}, row {line}: the comma in {_quoted(cell)} could mark decimals or thousands.",
                fix="Write decimals with a point throughout, and no thousands marks.",
            )
        rows = [Row(row.line, [cell.replace(",", ".") for cell in row.cells]) for row in rows]
        notes = [*notes, "commas were read as decimal marks"]
    typed = tuple(tuple(row.cells) for row in rows)
    values = np.array([[_float(cell) for cell in row] for row in typed])
    return _finite(Table(values, source, tuple(notes), typed), lambda index: f"row {rows[index].line}")


def _float(cell: str) -> float:
    return float(Fraction(cell)) if "/" in cell else float(cell)
