from fleet.cmds import common
from fleet.model.session import State
from fleet.sessions import choose, watch
from fleet.setup import config
from fleet.system import errors, records


@common.command
@common.sessions
@common.parsed("--until", common.states, "STATE,...", required=True, help="The states to wait for.")
@common.duration("--timeout", help="Give up after this long.")
def main(words: tuple[str, ...], until: list[State], timeout: float | None) -> None:
    """Block until each session is in one of the states, and print it.

    A judged session counts as idle too. Exits 1 at the timeout, or once a session cannot get there unaided:
    its job is held, or it is dead, failed, judged or at a gate and no job will move it on.

    \b
    Example:
      fleet-wait api --until idle,gate --timeout 30m
    """
    settings = config.load()
    try:
        records.emit_all(watch.wait(settings, list(choose.sessions(settings, words)), until, timeout))
    except BrokenPipeError:  # status 0 would say that each has got there
        errors.fail()
