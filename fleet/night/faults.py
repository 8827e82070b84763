"""A fault in fleet's own code, met with one session, must not end the night for the others."""

from fleet.system import paths
from fleet.system.errors import FleetError


def explain(error: Exception) -> FleetError:
    """As a refusal. An unexpected one leaves its traceback in the sweep's log."""
    if isinstance(error, FleetError):
        return error
    import traceback  # noqa: PLC0415 - 3 ms

    paths.append_log("sweep.log", "".join(traceback.format_exception(error)))
    return FleetError(f"fleet met a fault of its own: {error!r}", f"tail -n 40 {paths.tilde(paths.log_file())}")
