"""A best reply's plan as a guest of the simulator."""

import numpy as np

from ....core.jit import allow_in_kernels, kernel, words_at
from ....strategies.replies import plans
from .guests import CHANCES, EVENTS, FREE, Guest, address_of
from .lanes import LANES

allow_in_kernels(plans)

# The words with which `shared` starts. The shifts follow, and then the bytes of the rows.
_ROUNDS, _START, _PLACES, _ROWS, _ROW_BYTES, _HEADER = range(6)


def guest_of(plan: plans.Plan) -> Guest:
    header = [plan.rounds, plan.start.place, len(plan.shifts), *plan.rows.shape]
    rows = np.pad(plan.rows.ravel(), (0, -plan.rows.size % 8)).view(np.int64)
    shared = np.concatenate([header, plan.shifts.ravel(), rows])
    return Guest(address_of(_step), shared, LANES, stochastic=False, draws_branches=False)


@kernel
def _step(shared: int, own: int, first: int, end: int, turn: int) -> int:
    header = words_at(shared, _HEADER)
    places = header[_PLACES]
    row_bytes = header[_ROW_BYTES]
    shifts = words_at(shared + 8 * _HEADER, 4 * places)
    rows = words_at(shared + 8 * (_HEADER + 4 * places), (header[_ROWS] * row_bytes + 7) // 8).view(np.uint8)
    row = rows[plans.row_for(header[_ROUNDS] - turn, header[_ROWS]) * row_bytes :]
    lanes = words_at(own, FREE + LANES)
    chances = lanes.view(np.float64)
    for lane in range(first, end):
        place = header[_START]
        if turn:
            place = lanes[FREE + lane]
            place += shifts[4 * min(max(place, 0), places - 1) + lanes[EVENTS + lane] % 4]
        lanes[FREE + lane] = place
        place = min(max(place, 0), places - 1)
        chances[CHANCES + lane] = 1 - (row[place >> 3] >> (place & 7) & 1)
    return 0
