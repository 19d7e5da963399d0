"""A variable in memory: a word that says whether it has a value, and then that value."""

from ..primitives import Buffer, Type, Value, allocate, discard, implements, instance, read, widen, word_size, write
from .words import WORD, load, store


class Cell:
    buffer: Buffer
    item_type: Type


@implements("hook.new_cell")
def new_cell(item_type: Type) -> Value:
    return instance(Cell, buffer=allocate(WORD + word_size(item_type), True), item_type=item_type)


@implements("hook.is_cell_filled")
def is_filled(cell: Cell) -> bool:
    return load(cell.buffer, 0) != 0


@implements("hook.read_cell")
def read_cell(cell: Cell) -> Value:
    return read(cell.buffer, WORD, cell.item_type)


@implements("hook.write_cell")
def write_cell(cell: Cell, values: tuple[Value, ...]) -> None:
    """With no value, it is emptied."""
    for value in values:
        widen(cell.item_type, value)
    if is_filled(cell):
        discard(cell.buffer, WORD, cell.item_type)
    for value in values:
        write(cell.buffer, WORD, cell.item_type, value)
    store(cell.buffer, 0, len(values))
