"""The toolkit's .npy files: pickled dicts, which we read without running code from them."""

import io
import pickle
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from codbench.errors import CodbenchError, some
from codbench.io.atomic import write_bytes
from codbench.report.toolkit.evaluation import Nested
from codbench.report.toolkit.sources import select

_ALLOWED = {
    "_reconstruct": np.empty(0).__reduce__()[0],
    "scalar": np.float64().__reduce__()[0],
    "ndarray": np.ndarray,
    "dtype": np.dtype,
    "dict": dict,
    "defaultdict": defaultdict,
    "OrderedDict": OrderedDict,
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _ALLOWED:
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return _ALLOWED[name]


def read_results(paths: Sequence[Path], shape: tuple[int, ...] | None = None) -> Nested:
    """Several files as one; a later one replaces a method on a dataset.

    `shape` is () to accept only metrics, and (256,) to accept only curves.
    """
    merged: Nested = {}
    for path in paths:
        for dataset, methods in _read(path).items():
            shapes = {np.shape(value) for values in methods.values() for value in values.values()}
            if shape is not None and shapes - {shape}:
                flag = "--curves-npy" if shape else "--metric-npy"
                raise CodbenchError(f"{path} is not a file that {flag} wrote.")
            merged.setdefault(dataset, {}).update(methods)
    if not any(values for methods in merged.values() for values in methods.values()):
        raise CodbenchError(f"There are no {'curves' if shape else 'results'} in {some(paths)}.")
    return merged


def write_results(path: Path, results: Nested) -> None:
    """As numpy.save does, this adds .npy to a name without it."""
    content = io.BytesIO()
    np.save(content, np.array(results))
    name = path.name if path.suffix == ".npy" else f"{path.name}.npy"
    write_bytes(path.with_name(name), content.getvalue())


def methods_in(results: Nested) -> dict[str, None]:
    return dict.fromkeys(method for methods in results.values() for method in methods)


def selected(
    results: Nested, datasets: Sequence[str] | None, methods: Sequence[str] | None
) -> Nested:
    """Those datasets and methods, in that order; None keeps them all."""
    kept = select(methods_in(results), "method", methods)
    return {
        dataset: {method: found[method] for method in kept if method in found}
        for dataset, found in select(results, "dataset", datasets).items()
    }


def _read(path: Path) -> Nested:
    file = io.BytesIO(path.read_bytes())
    try:
        np.lib.format.read_magic(file)
        np.lib.format.read_array_header_1_0(file)
        return {
            str(dataset): {
                str(method): {str(key): _numbers(value) for key, value in values.items()}
                for method, values in methods.items()
            }
            for dataset, methods in _DataUnpickler(file).load().item().items()
        }
    except Exception as error:  # a damaged pickle can raise anything
        raise CodbenchError(f"{path} is not a file of the toolkit's results: {error}.") from error


def _numbers(value: Any) -> float | np.ndarray:
    return np.array(value, float) if np.ndim(value) else float(value)
