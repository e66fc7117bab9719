"""Dataclasses and frames as bytes, and back, exactly. The bytes hold only JSON and arrays."""

import json
from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime
from enum import Enum
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from safetensors.numpy import load, save

OUTLINE = "outline"
COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (tuple, frozenset)}


class UnpackableError(TypeError):
    """A value is of a type that would not come back the same."""


def pack(value: object, classes: Iterable[type]) -> bytes:
    """`classes` are the dataclasses and enums that it may hold."""
    packer = _Packer(set(classes))
    outline = json.dumps(packer.outline(value)).encode()
    return save({OUTLINE: np.frombuffer(outline, np.uint8), **packer.arrays})


def unpack(content: bytes, classes: Iterable[type], path: PurePath) -> Any:
    """Every path comes back as `path`, since a folder may have moved."""
    arrays, known = load(content), {kind.__name__: kind for kind in classes}

    def build(outline: dict[str, Any]) -> object:
        ((kind, parts),) = outline.items()
        match kind:
            case "array":
                return arrays[parts[0]].astype(parts[1])
            case "coded":
                return np.array(parts[1], object)[parts[0]]
            case "text":
                return pd.array(parts[0], dtype="str")
            case "range":
                return pd.RangeIndex(parts[0], parts[1], parts[2], name=parts[3])
            case "index":
                return pd.Index(parts[0], parts[0].dtype, name=parts[1], copy=False)
            case "frame":
                return _frame(*parts)
            case "timestamp":
                return pd.Timestamp(parts[0]).as_unit(parts[1])
            case "datetime":
                return datetime.fromisoformat(parts)
            case "scalar":
                return parts[0]
            case "path":
                return path
            case "dict":
                return dict(parts)
        return COLLECTIONS[kind](parts) if kind in COLLECTIONS else known[kind](*parts)

    return json.loads(arrays[OUTLINE].tobytes(), object_hook=build)


def _frame(index: pd.Index, labels: pd.Index, columns: list[Any]) -> pd.DataFrame:
    # Without a Series to say so, pandas would take a column of objects for one of text.
    typed = (pd.Series(one, index, object, copy=False) if one.dtype == object else one for one in columns)
    frame = pd.DataFrame(dict(enumerate(typed)), index, copy=False)
    frame.columns = labels
    return frame


class _Packer:
    def __init__(self, classes: set[type]) -> None:
        self.classes = classes
        self.arrays: dict[str, NDArray[Any]] = {}

    def outline(self, value: Any) -> object:
        """Plain JSON, in which an object's one key says what to build from its value."""
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is list:
            return [self.outline(each) for each in value]
        if kind in COLLECTIONS.values():
            return {kind.__name__: self.outline(list(value))}
        if kind in self.classes and isinstance(value, Enum):
            return {kind.__name__: [value.value]}
        if kind in self.classes:
            return {kind.__name__: self.outline([getattr(value, field.name) for field in fields(value)])}
        if kind is dict:
            return {"dict": self.outline([list(pair) for pair in value.items()])}
        if kind is datetime and value.tzinfo is None:
            return {"datetime": value.isoformat()}
        if kind is pd.Timestamp and value.tzinfo is None:
            return {"timestamp": [value.isoformat(), value.unit]}
        if kind is pd.DataFrame:
            columns = [self._column(column) for _, column in value.items()]
            return {"frame": [self._index(value.index), self._index(value.columns), columns]}
        if isinstance(value, np.number | np.bool_):
            return {"scalar": self._array(np.array([value]))}
        if isinstance(value, PurePath):
            return {"path": None}
        raise UnpackableError(kind.__name__)

    def _index(self, index: pd.Index) -> object:
        if isinstance(index, pd.MultiIndex):
            raise UnpackableError("MultiIndex")
        if isinstance(index, pd.RangeIndex):
            return {"range": [index.start, index.stop, index.step, self.outline(index.name)]}
        return {"index": [self._column(index), self.outline(index.name)]}

    def _column(self, column: "pd.Series[Any] | pd.Index") -> object:
        if column.dtype == "str":
            return {"text": [self._coded(column.to_numpy(object).tolist())]}
        if column.dtype == object:
            return self._coded(column.tolist())
        if isinstance(column.dtype, np.dtype):
            return self._array(column.to_numpy())
        raise UnpackableError(str(column.dtype))

    def _coded(self, values: list[object]) -> object:
        """Each different text once. Other values are all listed, as 1, 1.0 and True would pass for one."""
        if (kinds := set(map(type, values))) <= {str}:
            codes = {text: at for at, text in enumerate(dict.fromkeys(values))}
            positions = np.fromiter(map(codes.__getitem__, values), np.intp, len(values))
            return {"coded": [self._array(positions), list(codes)]}
        if kinds & {list, tuple}:
            raise UnpackableError("a sequence in a cell")
        return {"coded": [self._array(np.arange(len(values))), self.outline(values)]}

    def _array(self, array: NDArray[Any]) -> object:
        name = str(len(self.arrays))
        self.arrays[name] = _narrowed(np.ascontiguousarray(array))
        return {"array": [name, array.dtype.str]}


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """In the smallest type that gives the same bytes back."""
    numbers = array.view(np.int64) if array.dtype.kind in "mM" else array
    if not (len(numbers) and numbers.min() >= 0 and numbers.max() < 2**32):
        return numbers
    narrow = numbers.astype(np.min_scalar_type(int(numbers.max())))
    return narrow if narrow.astype(numbers.dtype).tobytes() == numbers.tobytes() else numbers
