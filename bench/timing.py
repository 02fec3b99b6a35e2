"""Timing calls, and printing figures."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median, quantiles
from typing import Any


def seconds(call: Callable[..., Any], *args: Any) -> float:
    start = time.perf_counter()
    call(*args)
    return time.perf_counter() - start


def show(name: str, value: float, unit: str, base: float = 0, of: str = "") -> None:
    print(f"{name:44} {value:10.3f} {unit:3}" + (f" {value / base:7.2f} x {of}" if base else ""), flush=True)


def in_turn(calls: Mapping[str, Callable[[Any], Any]], inputs: Sequence[Any]) -> dict[str, list[float]]:
    """Milliseconds for each input. The calls take turns, so that all meet the same machine."""
    samples = [[1000 * seconds(call, one) for call in calls.values()] for one in inputs]
    return {name: [sample[n] for sample in samples] for n, name in enumerate(calls)}


def show_spread(times: Mapping[str, Sequence[float]], base: str) -> dict[str, float]:
    """Print each median and 99th percentile beside that of `base`. Returns the medians."""
    medians = {name: median(values) for name, values in times.items()}
    tails = {name: quantiles(values, n=100, method="inclusive")[-1] for name, values in times.items()}
    for title, figures in (("median", medians), ("99th percentile", tails)):
        for name, value in figures.items():
            show(f"{name}, {title}", value, "ms", figures[base], base)
    return medians
