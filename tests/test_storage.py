"""Tables as CSV, beside pandas' own writer and read back."""

from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from aspirant.core import files
from aspirant.core.storage import as_csv, csv_parts, read_csv, stored_types

LABELS = st.text('ab ,"\né', max_size=4)
NUMBERS = st.floats().map(lambda number: number + 0.0)  # 0 and -0 may be written alike
ROWS = st.tuples(LABELS, NUMBERS, NUMBERS, st.integers(-(2**63), 2**63 - 1), st.booleans())


@given(st.lists(ROWS, max_size=6), st.integers(1, 6))
def test_the_text_is_that_of_pandas(rows, columns):
    table = pd.DataFrame(rows, columns=["who, or what", "value", "low", "count", "flag"])
    table = table.assign(high=table["value"]).iloc[:, :columns]
    assert as_csv(table) == table.to_csv(index=False, lineterminator="\n")


def test_a_long_table_comes_back_whole():
    numbers = np.random.default_rng(1).normal(size=20_000)
    table = pd.DataFrame(
        {"player": np.resize(["=a", "b\rc", "d,e"], 20_000), "value": numbers, "low": numbers}
    )
    table.loc[19_000, "low"] = np.nan
    path = Path("table.csv")
    files.write_parts(path, csv_parts(table))
    pd.testing.assert_frame_equal(read_csv(path, stored_types(table)), table, check_exact=True)
    assert files.holds(path, csv_parts(table))
    assert not files.holds(path, csv_parts(table.iloc[:-1]))
    assert not files.holds(path, csv_parts(table.fillna(0)))
