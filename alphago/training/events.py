"""TensorBoard's event files."""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary

from alphago.core.files import naming


class EventFile:
    """It writes on the calling thread. The usual writer's own thread would hang on a full disk."""

    def __init__(self, folder: Path, first_step: int) -> None:
        """TensorBoard forgets what the folder's earlier files hold from `first_step` on."""
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._writer = EventsWriter(str(folder / "events"), f".{time.time_ns()}")
        self._writer.write_event(Event(step=first_step, session_log={"status": SessionLog.START}))

    def add(self, step: int, figures: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=figure) for tag, figure in figures.items()]
        with naming(self._folder):
            self._writer.write_event(
                Event(wall_time=time.time(), step=step, summary={"value": values})
            )
            self._writer.flush()

    def close(self) -> None:
        with naming(self._folder):
            self._writer.close()
