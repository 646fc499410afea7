"""A value that an explorer keeps between moves."""

from dataclasses import dataclass
from typing import Any

from gaborlab.widgets.controls import Control


@dataclass
class Memory(Control):
    """A value without a widget, which buttons and drops set: the photo on show, for example."""

    value: Any = None
    label: str = " "
