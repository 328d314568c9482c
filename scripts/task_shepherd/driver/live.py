"""Progress at a terminal."""

from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from task_shepherd.driver.progress import Display, describe_cost
from task_shepherd.text import joined, plain


class LiveDisplay(Display):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream)
        self._live = Live(
            console=Console(file=stream),
            get_renderable=self._board,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def pause(self) -> None:
        self._live.stop()

    def changed(self, row: str) -> None:
        """The next refresh shows it."""

    def _board(self) -> Text:
        rows = [plain(row) for printer in list(self.printers) for row in printer.rows()]
        board = Text("\n".join(rows), no_wrap=True, overflow="ellipsis")
        if self.footer:
            spent = f"{describe_cost(self.runs)} in this run" if self.runs else ""
            board.append("\n" * bool(rows) + joined("; ", f"Plans: {self.footer}", spent), "bold")
        return board

    def _write(self, text: str) -> None:
        self._live.start()
        self._live.console.print(Text(text), soft_wrap=True)
