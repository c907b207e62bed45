"""How array code gets its speed: compiled loops, and threads over independent blocks."""

import contextlib
import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

OPENMP_SETTING = "KMP_DUPLICATE_LIB_OK"


def kernel[**P, R](loop: Callable[P, R]) -> Callable[P, R]:
    """Compile `loop` with Numba at its first call, so that a step with no work never imports Numba.

    Fast-math lets loops vectorise; a kernel must therefore not rely on NaN or infinity.
    """

    @functools.cache
    def compiled() -> Callable[P, R]:
        import numba

        if numba.config.DISABLE_JIT:
            return loop
        function = numba.njit(nogil=True, fastmath=True, error_model="numpy")(loop)
        # The cache goes beside the source or else in the user's home; with neither writable, compile each time.
        with contextlib.suppress(RuntimeError):
            function.enable_caching()
        return function

    @functools.wraps(loop)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return compiled()(*args, **kwargs)

    return call


def on_one_thread() -> AbstractContextManager[object]:
    """For many small products, on which a matrix library's other threads would only spin."""
    return _thread_pools().limit(limits=1)


@functools.cache
def _thread_pools() -> Any:
    was_set = OPENMP_SETTING in os.environ
    from threadpoolctl import ThreadpoolController

    if not was_set:  # the import sets it, and the environment is our caller's
        os.environ.pop(OPENMP_SETTING, None)
    return ThreadpoolController()


def blocks(length: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` that cover range(length)."""
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def unit_rows(vectors: Array) -> Array:
    """Each row at length 1; a row of zeros stays so."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-30)[..., None]


def threaded[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """map() on threads: results come in order, and few items are held at once."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        for future in running:
            yield future.result()
