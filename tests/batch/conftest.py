import psutil
import pytest


@pytest.fixture
def instant_limit(monkeypatch):
    """A worker is overdue once it has stopped itself, and never by the clock, however busy the machine."""
    stopped = set()

    def overdue(worker):
        if worker._process.returncode is None and psutil.Process(worker._process.pid).status() == "stopped":
            stopped.add(worker)
        return worker in stopped

    monkeypatch.setattr("smtplan.batch.workers._Worker._overdue", property(overdue))
