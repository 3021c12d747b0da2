"""Freeing memory between moves, by Cheney's method: all that the two Players can reach is copied to the spare half."""

from .....core.jit import helper
from .operations import BASE, DUE, END, IS_KEPT, OLD, OPPONENT, PEAK, PLAYER, SPARE, STEPS, TOP, apart
from .values import (
    PAYLOAD,
    SIZE,
    is_record,
    read,
    write,
)

_LEAST_GAIN = 4096  # bytes


@helper
def end_move(home: int) -> None:
    top = read(home, TOP)
    write(home, STEPS, 0)
    write(home, PEAK, max(read(home, PEAK), top - read(home, BASE)))
    if not read(home, IS_KEPT):
        write(home, TOP, read(home, OLD))
        return
    if top > read(home, DUE):
        _collect(home)
    write(home, OLD, read(home, TOP))
    write(home, IS_KEPT, 0)


@apart
def _collect(home: int) -> int:
    """Counts in records are small numbers, which look like floats, so any word that looks like an address is one."""
    first = read(home, BASE)
    last = read(home, TOP)
    spare = read(home, SPARE)
    write(home, END, spare + read(home, END) - first)
    write(home, BASE, spare)
    write(home, SPARE, first)
    write(home, TOP, spare)
    for root in (PLAYER, OPPONENT):
        write(home, root, _moved(home, read(home, root), first, last))
    scanned = spare
    while scanned < read(home, TOP):
        write(scanned, 0, _moved(home, read(scanned, 0), first, last))
        scanned += 8
    write(home, DUE, scanned + (scanned - spare) + _LEAST_GAIN)
    return 0


@helper
def _moved(home: int, value: int, first: int, last: int) -> int:
    """A record that has been copied holds its new address in place of its size."""
    if not is_record(value) or not first <= value & PAYLOAD < last:
        return value
    size = read(value, SIZE)
    if size > 0:
        copy = read(home, TOP)
        write(home, TOP, copy + 8 * size)
        for field in range(size):
            write(copy, field, read(value, field))
        write(value, SIZE, value & ~PAYLOAD | copy)
    return read(value, SIZE)
