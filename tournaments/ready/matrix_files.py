"""Ready payoffs, whatever form they come in. Those that were never a file are saved as one, and read from it."""

import csv
import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core import files, limits
from ...core.formats import extension
from ...core.inputs import InputError, folded, quoted, within_limit
from ...core.matrix_market import read_matrix_market
from ...core.sheets import read_sheet
from ...core.storage import as_csv
from ..payoffs import Pairwise
from ..populations.matrices import PayoffMatrix
from ..sources import numbered
from .pair_tables import PAIR_COLUMNS, column_name, from_pairs
from .square_tables import checked_matrix, from_square, label


class Matrices(NamedTuple):
    file: str  # that a study names for them
    missing: Callable[
        [float], list[PayoffMatrix]
    ]  # gives them with intervals that each have this chance to miss


def read_matrices(given: Any) -> Matrices:
    path = str(given) if isinstance(given, str | os.PathLike) else _attached(_as_frame(given))
    if extension(path) == ".mtx":
        matrix = read_matrix_market(path)
        within_limit(matrix.shape[0], limits.STRATEGIES, "strategies", "Use a smaller matrix")
        names = [str(place) for place in range(matrix.shape[0])]
        exact = checked_matrix(names, matrix.toarray().astype(float), path)
    else:
        sheet = read_sheet(path)
        if pairs := sheet.headed(PAIR_COLUMNS, column_name):
            return Matrices(path, functools.partial(from_pairs, pairs))
        exact = from_square(sheet)
    return Matrices(path, lambda _: [exact])


def _as_frame(given: Any) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, Pairwise):
        return given.pairs
    if hasattr(given, "payoff_matrix"):  # axelrod's ResultSet, with a payoff for each repetition
        if given.repetitions < 2:
            raise InputError(
                "matrix is a ResultSet with repetitions=1, so the uncertainty of its payoffs is unknown. "
                "Play at least 2 repetitions, or pass its payoff_matrix to treat the payoffs as exact."
            )
        names = numbered([str(player) for player in given.players])
        rows = [
            (player, opponent, np.mean(payoffs), pd.Series(payoffs).sem(), len(payoffs))
            for player, row in zip(names, given.payoffs, strict=True)
            for opponent, payoffs in zip(names, row, strict=True)
            if payoffs
        ]
        return pd.DataFrame(rows, columns=[*PAIR_COLUMNS, "stderr", "repetitions"])
    cells = np.array(given, object)
    if cells.ndim != 2 or cells.shape[0] != cells.shape[1]:
        raise InputError(
            "matrix takes a file, a DataFrame, a square array, a result of payoffs or axelrod's ResultSet, "
            f"not {quoted(given)}."
        )
    return pd.DataFrame(cells)


def _attached(frame: pd.DataFrame) -> str:
    if set(PAIR_COLUMNS) <= {folded(str(column)) for column in frame.columns}:
        return files.attach("payoffs.csv", as_csv(frame).encode())
    within_limit(len(frame), limits.STRATEGIES, "strategies", "Use a smaller matrix")
    rows, columns = ([label(name) for name in axis] for axis in frame.axes)
    named = pd.DataFrame(frame.to_numpy(), rows, columns)
    text = named.to_csv(sep="\t", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n", na_rep="nan")
    return files.attach("matrix.tsv", text.encode())
