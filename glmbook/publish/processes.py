"""Worker processes that end with the command, and leave it to the command to say why."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, wait
from multiprocessing.queues import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")

_steps: "SimpleQueue[Any]"


def side_by_side(
    jobs: Sequence[Callable[[], Result]], on_step: Callable[[Any], object] = print
) -> list[Future[Result]]:
    """Run each job to its end in a process of its own. `on_step` gets what the jobs `report`."""
    context = multiprocessing.get_context("spawn")
    steps, others = context.SimpleQueue(), set(multiprocessing.active_children())
    with ProcessPoolExecutor(len(jobs), context, _start_worker, (steps,)) as pool:
        try:
            # The workers inherit this, so that Ctrl-C cannot catch one while it is still importing.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                futures = [pool.submit(job) for job in jobs]
            finally:
                signal.signal(signal.SIGINT, handler)
            while wait(futures, timeout=0.2).not_done:
                while not steps.empty():
                    on_step(steps.get())
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise
    return futures


def report(step: object) -> None:
    """Tell the command how far this worker has come."""
    _steps.put(step)


def _start_worker(steps: "SimpleQueue[Any]") -> None:
    global _steps
    _steps = steps
    # Unlike SIG_IGN, a handler that does nothing is not passed on to TeX, which must stop at Ctrl-C.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, _clean_up_and_exit)


def _clean_up_and_exit(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(1)
