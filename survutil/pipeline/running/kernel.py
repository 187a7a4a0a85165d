"""Running a notebook with papermill, in a kernel of this very environment."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from survutil.pipeline import cache
from survutil.pipeline.running.leftovers import ending_group, scratch_folder

_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA")
_ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}
_MAIN = """from survutil.startup import hurry
hurry()
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()"""
_LAUNCH = [sys.executable, "-P", "-c", _MAIN, "-f", "{connection_file}"]
_LONGEST_SOCKET_FOLDER = 85

# Its warnings are about annotations that it cannot parse; failures arrive as exceptions.
logging.getLogger("papermill").setLevel(logging.CRITICAL)


def run_notebook(
    notebook: NotebookNode,
    parameters: dict[str, Any],
    *,
    folder: Path,
    variables: dict[str, str],
    first: str,
    on_cell: Callable[[], object],
    stop: Event,
) -> NotebookNode:
    """The executed notebook. Safe to call from several threads.

    The kernel runs the code in `first` as it starts. Setting `stop` kills it.
    """
    with scratch_folder() as scratch, cache.numba_folder(scratch) as numba, ExitStack() as running:
        own = dict.fromkeys(["IPYTHONDIR", "JOBLIB_TEMP_FOLDER"], str(scratch))
        own |= {"NUMBA_CACHE_DIR": numba, "PYTHONHASHSEED": "0"}
        environment = {**os.environ, **_ONE_THREAD, **own, **variables}
        environment.pop("MPLBACKEND", None)
        return papermill.execute_notebook(
            notebook,
            None,
            parameters,
            kernel_name="python3",
            language="python",
            progress_bar=False,
            start_timeout=300,
            iopub_timeout=60,
            kernel_manager_class=_manager(scratch, folder, environment, first, stop, running),
            on_cell_executed=lambda **_: on_cell(),
        )


def _manager(
    scratch: Path,
    folder: Path,
    environment: dict[str, str],
    first: str,
    stop: Event,
    running: ExitStack,
) -> type:
    class Manager(AsyncKernelManager):
        @property
        def kernel_spec(self) -> KernelSpec:
            """Never one found on `JUPYTER_PATH`, and with no imports from the working folder."""
            return KernelSpec(
                argv=[
                    *_LAUNCH,
                    "--InteractiveShellApp.ignore_cwd=True",
                    f"--InteractiveShellApp.code_to_run={first}",
                ]
            )

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.connection_file = str(scratch / "kernel.json")
            if os.name == "posix" and len(str(scratch)) < _LONGEST_SOCKET_FOLDER:
                # Other users of the machine could listen to a port, but not to this folder.
                self.transport, self.ip = "ipc", str(scratch / "socket")
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            await super().start_kernel(**options, **quiet, cwd=str(folder), env=environment)
            running.enter_context(ending_group(self.provisioner.pid))  # type: ignore[union-attr]

        async def _async_is_alive(self) -> bool:
            """The client asks this every second while a cell runs."""
            if stop.is_set() and self.provisioner:
                await self.provisioner.kill()
            return await super()._async_is_alive()

    return Manager
