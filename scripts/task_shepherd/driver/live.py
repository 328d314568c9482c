"""Progress at a terminal."""

from collections.abc import Sequence
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from task_shepherd.driver.progress import ProgressPrinter, RunningStep
from task_shepherd.engine.records import AgentRun


class LiveProgress(ProgressPrinter):
    def __init__(self, stream: TextIO, earlier: Sequence[AgentRun], seq: int) -> None:
        super().__init__(stream, earlier, seq)
        self._live = Live(
            console=Console(file=stream),
            get_renderable=self._board,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def pause(self) -> None:
        self._live.stop()

    def _board(self) -> Text:
        rows = [self._describe(row) for row in list(self._rows.values())]
        return Text("\n".join(rows), no_wrap=True, overflow="ellipsis")

    def _changed(self, row: RunningStep) -> None:
        """The next refresh shows it."""

    def _write(self, text: str) -> None:
        self._live.start()
        self._live.console.print(Text(text), soft_wrap=True)
