"""A real language model, served on loopback by `transformers serve`. For tests marked `llm`."""

import os
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryFile

from tests.llm.server import LOOPBACK

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

_PATIENCE = 900  # seconds, enough for the first download


@contextmanager
def real_server():
    """Gives the base URL. The server fetches the model from Hugging Face, unless it is in the cache."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host", LOOPBACK]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    environment["HF_HUB_DISABLE_UPDATE_CHECK"] = "1"
    with TemporaryFile() as log, subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server:
        try:
            _wait_for(server, port, log)
            yield f"http://{LOOPBACK}:{port}/v1"
        finally:
            server.kill()


def _wait_for(server, port, log):
    end = time.monotonic() + _PATIENCE
    while server.poll() is None and time.monotonic() < end:
        with (
            suppress(OSError, HTTPException),
            closing(HTTPConnection(LOOPBACK, port, timeout=5)) as connection,
        ):
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                return
        time.sleep(1)
    log.seek(0)
    raise AssertionError(f"the server did not start:\n{log.read().decode(errors='replace')}")
