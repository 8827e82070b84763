import click

from fleet import terminals
from fleet.cmds import common
from fleet.setup import selftest
from fleet.system import errors, records, text


def lines(result: selftest.Result, after_terminal: bool) -> list[str]:
    if result["terminal"] is None:
        return [*([""] if after_terminal else []), f"{result['check']:<12} {result['detail']}"]
    if result["ok"] is None:
        return ["", f"{result['terminal']} {result['detail']}"]
    return [f"  {text.tick(result['ok'], text.colourful())} {result['check']:<6} {result['detail']}"]


@common.command
@click.argument("names", metavar="[TERMINAL]...", nargs=-1, type=click.Choice(list(terminals.NAMED), False))
@click.option("--json", "as_records", is_flag=True, help="Print `{terminal, check, ok, detail}` records.")
def main(names: tuple[str, ...], as_records: bool) -> None:
    """Test your terminals, and print a result for a bug report.

    In each terminal it opens a scratch pane, finds it, reads it, types into it, brings it to the front and closes it.
    It touches none of your sessions and calls no model. The result has no secrets and no paths.

    Without a name it tests the terminal that you are in, any installed tmux, zellij and kitty, and on macOS each
    other one that is running. Keep your hands off the keys meanwhile. If macOS asks for consent, allow it.

    TERMINAL is tmux, zellij, cmux, orca, kitty, wezterm, iterm2, ghostty, terminal or warp.

    \b
    Example:
      fleet-selftest tmux
    """
    after_terminal = False
    for result in selftest.results([terminals.NAMED[name] for name in dict.fromkeys(names)]):
        if result["ok"] is False:
            errors.fail()
        if as_records:
            records.emit(result)
        else:
            records.show(lines(result, after_terminal))
        after_terminal = result["terminal"] is not None
