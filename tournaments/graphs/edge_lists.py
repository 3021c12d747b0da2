"""Tables that have one edge to a row, as networkx, pandas, R, SNAP and KONECT write them."""

import csv
import io
import re
import unicodedata
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd

from ...core.formats import extension, read_text
from ...core.inputs import InputError, folded, quoted
from ...core.sheets import Sheet, is_number, parse_sheet, read_sheet
from .graph import DIRECTED, Edges, label
from .unheaded import COLUMNS, by_position

EXACT = ["exact source", "exact target"]  # under this heading, no name is taken for a slip
_HEADINGS = [EXACT, ["source", "target"], ["from", "to"], ["node1", "node2"]]

# Quoted text, to be left alone, or else a dict or a tuple as Python prints them.
_PYTHON_VALUE = re.compile(
    r"""("[^"\n]*")|\{(?:'.*)?\}|\((?:[-\d'(]|np\.)[^"\n]*?, [^"\n]*?\)(?=\s|$|[,;|]\S)"""
)
# Remarks, perhaps a heading, and then nothing but lines of two whole numbers.
_BARE_NUMBERS = re.compile(
    r"(?:[#%] .*\n)*+(?i:source[,;\t ]target\n)?((?:N[,;\t ]N\n)++)".replace("N", r"(?:0|[1-9][0-9]{0,17}+)")
)
_TWO_SIDES = r"%\s*bip\b"  # in KONECT, where each side counts from 1
_TO_COMMAS = bytes.maketrans(b";\t ", b",,,")
_NO_NODE = re.compile(r"#N/A|#[A-Z/0]+[!?]|\{('.*)?\}|--|->")  # a spreadsheet's error, attributes, an arrow
_FLOAT = re.compile(r"\d+\.(?!000$)0+|\d(\.\d+)?[eE]\+\d\d")  # as pandas, R or Excel may write a whole number
_MISSING = re.compile(r"(?i)nan?|n/a|<na>|null|none|-?inf|[-?]")


def read_edge_list(path: str) -> Edges:
    if extension(path) == ".xlsx":
        sheet = read_sheet(path)
        first_row = ",".join(sheet.cells.iloc[0]) + "\n"
        return _with_notes(_from_sheet(sheet, first_row), first_row, path)
    text = read_text(path).rstrip() + "\n"
    if _declares(text, r"%%MatrixMarket|<\?xml|graph\s*\[|\*[Vv]ertices|# GMT "):
        raise InputError(
            f"{path} is no edge list. Give it the extension of its format: "
            ".mtx, .graphml, .gexf, .gml, .net or .adjlist."
        )
    if _declares(text, r"%\s*\w+\s+dynamic"):
        raise InputError(f"{path} lists edges that come and go. Keep those of one moment.")
    if not _declares(text, _TWO_SIDES) and (bare := _BARE_NUMBERS.fullmatch(text)):
        # Large graphs come like this, and numbers are read many times faster than names.
        ends = pd.read_csv(io.BytesIO(bare[1].encode().translate(_TO_COMMAS)), header=None)
        places, numbers = pd.factorize(ends.to_numpy().ravel(), sort=True)
        edges = Edges(list(map(str, numbers.tolist())), places.reshape(-1, 2))
    else:
        edges = _from_sheet(parse_sheet(path, _with_values_quoted(text)), text)
    return _with_notes(edges, text, path)


def weights_of(cells: pd.Series) -> np.ndarray:
    """Numbers, or NaN. networkx writes a weight among the edge's attributes, in braces."""
    places, texts = pd.factorize(cells.astype(str), use_na_sentinel=False)
    texts = texts.str.replace(r"^\{.*'weight': (?:np\.\w+\()?([^,)}]+).*", r"\1", regex=True)
    return pd.to_numeric(texts.str.replace(",", "."), errors="coerce").to_numpy(float)[places]


def _declares(text: str, start: str) -> bool:
    """Whether one of the first lines starts so."""
    return bool(re.search(f"(?m)^(?:{start})", text[:2000]))


def _with_notes(edges: Edges, text: str, path: str) -> Edges:
    if _declares(text, r"%\s*asym\b|#\s*Directed"):
        return replace(edges, notes=(*edges.notes, DIRECTED))
    if not re.match(r"0[,;\t]1([,;\t]2)?\n", text) or list(edges.names[:2]) != ["0", "1"]:
        return edges
    # pandas heads unnamed columns so. That is the likelier if node 0 would only dangle from a junction.
    degrees = np.bincount(edges.pairs.ravel())
    if degrees[0] == 1 and degrees[1] > 2:
        raise InputError(
            f"{path}, line 1: 0,1 may be an edge or pandas' heading. Head the columns source,target."
        )
    return replace(edges, notes=(*edges.notes, "the first line is read as an edge, not as pandas' heading"))


def _with_values_quoted(text: str) -> str:
    """networkx writes tuples and attributes with no quotes around their spaces and commas."""
    if "(" not in text and "{" not in text:
        return text
    return _PYTHON_VALUE.sub(lambda found: found[1] or '"' + found[0].replace('"', "'") + '"', text)


def _from_sheet(sheet: Sheet, text: str) -> Edges:
    _check_remarks(sheet)
    table, ends = _in_columns(sheet, konect=_declares(text, r"%\s*(a?sym|bip)\b"))
    cells = table.cells[ends]
    table.require(
        (cells != "").all(axis=1), "an edge needs two nodes. An adjacency list needs the extension .adjlist."
    )
    if _declares(text, _TWO_SIDES):
        cells = cells.radd(["L", "R"])
    places, written = pd.factorize(cells.to_numpy().ravel())
    names = [label(name) for name in written]
    if ends[0] != folded(EXACT[0]):
        names = _checked_names(table, names, text)
    weights = weights_of(table.cells["weight"]) if "weight" in table.cells else 1.0
    unused = [heading for column, heading in table.headings.items() if column not in (*ends, "weight")]
    notes = tuple(f"the column {quoted(heading)} is unused" for heading in unused)
    return Edges(names, places.reshape(-1, 2), weights, notes).in_order()


def _in_columns(sheet: Sheet, konect: bool) -> tuple[Sheet, list[str]]:
    """The rows of edges, and the two columns of their ends."""
    for heading in _HEADINGS:
        ends = [folded(name) for name in heading]
        if table := sheet.headed(ends):
            above = sheet.cells.loc[: table.cells.index.min()].iloc[:-2]
            for line, first, second, *_ in above.itertuples():
                names_a_node = table.cells[ends].isin([first, second]).any(axis=None)
                if names_a_node and is_number(first) == is_number(second):
                    raise sheet.fault(line, "an edge stands above the heading. Put the heading first.")
            return table, ends
    if konect:
        return replace(sheet, cells=sheet.cells.rename(columns=dict(enumerate(COLUMNS)))), COLUMNS[:2]
    return by_position(sheet), COLUMNS[:2]


def _check_remarks(sheet: Sheet) -> None:
    """The edge of a node such as #7 must not pass for a remark. A # before a known node does make one."""
    rows = {
        line: next(csv.reader([remark], delimiter=sheet.separator, skipinitialspace=True))
        for line, remark in sheet.remarks.items()
        if re.match(r"[#%][^\s#%]", remark)
    }
    known = set(sheet.cells.to_numpy().flat) if rows else set()
    for line, row in rows.items():
        belongs = line > sheet.cells.index[0] or not known.isdisjoint(row[:2])
        if belongs and len(row) == sheet.cells.shape[1] and row[0][1:] not in known:
            raise sheet.fault(
                line, f"{quoted(row[0])} may be a node or a remark. Quote a name, or put a space after #."
            )


def _checked_names(table: Sheet, names: list[str], text: str) -> list[str]:
    """No gap and no second spelling may add a node."""

    def slip(name: str, meaning: str) -> InputError:
        line = (table.cells.map(label) == name).any(axis=1).idxmax()
        mend = f"Mend it, or head the columns {','.join(EXACT)} to keep all names as they are."
        return table.fault(line, f"{quoted(name)} may {meaning}. {mend}")

    words = [name for name in names if not is_number(name)]
    gaps = list(filter(_MISSING.fullmatch, words))
    faulty = list(filter(_NO_NODE.fullmatch, words))
    are_among_numbers = len(gaps) == len(words) < len(names)
    is_unquoted_by_r = text.startswith('"') and '"NA"' not in text and "NA" in gaps
    if are_among_numbers or is_unquoted_by_r:
        faulty += gaps
    if faulty:
        raise slip(faulty[0], "stand for a missing value")
    spellings: dict[str, str] = {}
    for name in words:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := spellings.setdefault(key, name)) != name:
            raise slip(name, f"be another spelling of {quoted(other)}")
    return [f"{Decimal(name).normalize():f}" if _FLOAT.fullmatch(name) else name for name in names]
