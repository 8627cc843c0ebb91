"""Algorithm 1 as a chain of steps, each of which can be saved and resumed."""

import importlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafwise import __version__
from leafwise.graph.knowledge import Constraints
from leafwise.ordering.score.leaf import select_leaf
from leafwise.ordering.score.measures import MEASURES
from leafwise.ordering.score.schedule import gains_from_gpu
from leafwise.runtime.progress import progress
from leafwise.runtime.provenance import fingerprint
from leafwise.settings import Ordering
from leafwise.table.store import read_frame, table_digest, write_frame
from leafwise.table.table import Table


@dataclass
class Chain:
    """Step k trains on all but the first k − 1 leaves, and then selects the k-th.

    With a folder it writes `model-k.pt`, `scores-k.parquet` and `leaf-k.parquet` there. A file
    counts as done only if it came from the same table, knowledge, settings, seed and version.
    """

    table: Table  # complete
    constraints: Constraints
    ordering: Ordering
    seed: int
    device: str = "auto"
    threads: int = 1
    folder: Path | None = None
    _frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    _latest: tuple[int, Any] = (0, None)  # a step and its model

    def run(self) -> pd.DataFrame:
        """Finish every step, and return their record."""
        steps = []
        with progress("Removing leaves", self.table.variables - 1) as advance:
            for step in range(1, self.table.variables):
                steps.append(self.leaf(step))
                advance()
        return pd.concat(steps, ignore_index=True)

    def scores(self, step: int) -> pd.DataFrame:
        """Every measure of randomness, for every variable that remains."""
        return self._once(f"scores-{step}", lambda: self._train(step))

    def leaf(self, step: int) -> pd.DataFrame:
        """The chosen measure, with the leaf marked and its margin over the runner-up."""
        return self._once(f"leaf-{step}", lambda: self._select(step))

    def _select(self, step: int) -> pd.DataFrame:
        scores = self.scores(step)
        remaining = [self.table.names.index(name) for name in scores.variable]
        randomness = scores[self.ordering.measure].to_numpy()
        leaf, margin = select_leaf(remaining, randomness, self.constraints)
        return pd.DataFrame(
            {
                "step": step,
                "variable": scores.variable,
                "randomness": randomness,
                "leaf": np.equal(remaining, leaf),
                "margin": margin,
                "seconds": scores.seconds,
            }
        )

    def _train(self, step: int) -> pd.DataFrame:
        # Imported here, so that selecting a leaf or reading a finished chain does not load torch.
        from leafwise.ordering.score.estimator import Step, save_model
        from leafwise.runtime.devices import one_torch_thread, resolve_device

        estimator = importlib.import_module(f"leafwise.ordering.score.{self.ordering.estimator}")
        names = list(self.table.names)
        if step > 1:
            before = self.leaf(step - 1)
            names = before.variable[~before.leaf].tolist()
        previous = self._model(step - 1) if self.ordering.estimator == "mlp" else None
        unfinished = self.folder and self.folder / f"unfinished-{step}-{self._key}.pt"
        work = Step(
            self.table,
            [self.table.names.index(name) for name in names],
            previous,
            self.ordering.training,
            self.seed,
            resolve_device(
                self.device, gains_from_gpu(self.ordering, self.table.rows, self.table.variables)
            ),
            self.threads,
            unfinished,
        )
        started = time.perf_counter()
        with one_torch_thread():
            model, randomness = estimator.train(work)
        seconds = time.perf_counter() - started
        self._latest = step, model
        if self.folder and unfinished:
            save_model({"key": self._key, "model": model}, self.folder / f"model-{step}.pt")
            unfinished.unlink(missing_ok=True)
        measures = dict(zip(MEASURES, randomness.T, strict=True))
        return pd.DataFrame({"variable": names, **measures, "seconds": seconds})

    def _model(self, step: int) -> Any:
        from leafwise.ordering.score.estimator import load_model

        if not step:
            return None
        if self._latest[0] != step:
            path = self.folder and self.folder / f"model-{step}.pt"
            saved = load_model(path) if path and path.exists() else {}
            if saved.get("key") == self._key:
                return saved["model"]
            self._train(step)
        return self._latest[1]

    def _once(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        path = self.folder and self.folder / f"{name}.parquet"
        if name not in self._frames and path and path.exists():
            frame, about = read_frame(path)
            if about.get("key") == self._key:
                self._frames[name] = frame
        if name not in self._frames:
            self._frames[name] = compute()
            if path:
                write_frame(path, self._frames[name], key=self._key)
        return self._frames[name]

    @cached_property
    def _key(self) -> str:
        precedes = np.argwhere(self.constraints.required | self.constraints.earlier).tolist()
        digest = table_digest(self.table)
        return fingerprint(__version__, digest, precedes, self.ordering, self.seed)
