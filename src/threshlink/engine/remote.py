"""Run the jobs of a pass on Dask workers. Dask does the scheduling, the transport and the retries."""

import io
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import cloudpickle
import numpy as np

from .arrays import Array
from .blas import one_blas_thread

#: An array of so many bytes travels on its own, and only once in a run.
_LARGE = 2**20
#: A task holds up to so many jobs, since it costs a few milliseconds itself.
_BUNDLE = 8
_TASKS_PER_THREAD = 3
_MOST_LOSSES = 3


class _Aligned:
    """An array that is aligned on arrival. It may lie anywhere in a message, and NumPy would copy it at each use."""

    def __init__(self, array: Array) -> None:
        self.array = np.require(array, requirements="A")

    def __reduce__(self) -> tuple[Any, ...]:
        return _Aligned, (self.array,)

    def __sizeof__(self) -> int:
        return self.array.nbytes


def _work_through(pickled: bytes, arrays: list[_Aligned], jobs: list[Any], *inputs: Any) -> list[Any]:
    """What a worker does."""
    reader = pickle.Unpickler(io.BytesIO(pickled))
    reader.persistent_load = lambda place: arrays[place].array
    work = reader.load()
    with one_blas_thread():
        return [work(job, *inputs) for job in jobs]


class Workers:
    """A client's workers, and the arrays that one run has sent to them."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: dict[int, tuple[Array, Any]] = {}

    def _send(self, value: Any) -> Any:
        return self._client.scatter([value], broadcast=True, direct=True, hash=False)[0]

    def _share(self, work: Callable[..., Any]) -> tuple[Any, list[Any]]:
        """Futures of the pickled work, and of the large arrays that it refers to."""
        arrays: list[Any] = []

        def place_of(value: Any) -> int | None:
            if type(value) is not np.ndarray or value.nbytes < _LARGE:
                return None
            if id(value) not in self._sent:
                self._sent[id(value)] = value, self._send(_Aligned(value))
            arrays.append(self._sent[id(value)][1])
            return len(arrays) - 1

        writer = cloudpickle.Pickler(file := io.BytesIO())
        writer.persistent_id = place_of
        writer.dump(work)
        return self._send(file.getvalue()), arrays

    def each(
        self, work: Callable[..., Any], jobs: Sequence[Any], inputs: Callable[[Any], Any] | None = None
    ) -> Iterator[Any]:
        """Yield ``work(job)`` in order, or ``work(job, inputs(job))`` where that is a Dask collection."""
        client = self._client
        threads = max(1, sum(client.nthreads().values()))
        size = 1 if inputs else max(1, min(_BUNDLE, len(jobs) // (8 * threads)))
        waiting = deque(list(jobs[start : start + size]) for start in range(0, len(jobs), size))
        pending: deque[tuple[list[Any], list[Any]]] = deque()
        shared, losses = self._share(work), 0
        try:
            while waiting or pending:
                while waiting and len(pending) < _TASKS_PER_THREAD * threads:
                    bundle = waiting.popleft()
                    given = [client.compute(inputs(bundle[0]))] if inputs else []
                    key = f"threshlink-{uuid.uuid4().hex}"
                    pending.append(
                        (bundle, [client.submit(_work_through, *shared, _Opaque(bundle), *given, key=key), *given])
                    )
                try:
                    results = pending[0][1][0].result()
                except CancelledError:
                    # Dask runs a task again by itself, but not if every worker that held our arrays has gone.
                    if (losses := losses + 1) > _MOST_LOSSES or client.status != "running":
                        raise
                    waiting.extendleft(bundle for bundle, _ in reversed(pending))
                    pending.clear()
                    self._sent.clear()
                    shared = self._share(work)
                    continue
                pending.popleft()
                yield from results
        except BaseException:
            self.close()
            raise
        finally:  # a traceback would keep these alive, and with them the tasks
            for future in [shared[0], *(future for _, futures in pending for future in futures)]:
                future.release()

    def close(self) -> None:
        """Let the workers forget the arrays."""
        while self._sent:
            self._sent.popitem()[1][1].release()


class _Opaque(list[Any]):
    """A list that Dask does not search for futures."""
