"""The commands that run, inspect, stop and configure the daemon."""

import json
from types import SimpleNamespace

from hashline_server.cli import terminal
from hashline_server.cli.command import DONE, JSON, Argument, Command, WrongCall, flag
from hashline_server.client.autostart import connect
from hashline_server.client.handshake import HANDSHAKE_SECONDS, Greeting, silent
from hashline_server.client.wire import Channel, DaemonUnavailable, out_of_reach
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal


def daemon(args: SimpleNamespace) -> int:
    from hashline_server.daemon.process import run

    return run(Locations(), args.exit_when_idle)


def start(args: SimpleNamespace) -> int:
    locations = Locations()
    return _print_status(locations, connect(locations, Greeting(timeout=HANDSHAKE_SECONDS)), args.json)


def status(args: SimpleNamespace) -> int:
    from hashline_server.client import lifecycle

    locations = Locations()
    if not (greeted := lifecycle.find(locations, Greeting(timeout=HANDSHAKE_SECONDS))):
        raise DaemonUnavailable(f"No daemon runs for {locations.home}. `hashline start` starts one.")
    return _print_status(locations, greeted[0], args.json)


def stop(args: SimpleNamespace) -> int:
    from hashline_server.client import lifecycle

    locations = Locations()
    if greeted := lifecycle.find(locations, Greeting(timeout=HANDSHAKE_SECONDS)):
        lifecycle.stop(locations, greeted[0])
    terminal.show("The daemon has stopped." if greeted else "No daemon was running.")
    return DONE


def config(args: SimpleNamespace) -> int:
    """Runs `hashline config`: sets a setting if a value is given, and prints that setting or all of them."""
    from hashline_server.system.settings import Settings, SettingsFile

    locations = Locations()
    settings = SettingsFile(locations.settings)
    if args.key is not None and args.key not in Settings._fields:
        raise WrongCall.unknown("setting", args.key, Settings._fields)
    try:
        if args.value is not None:
            locations.create()
            settings.set(args.key, _parsed(args.value))
        values = settings.current()._asdict()
    except Refusal as refusal:
        raise WrongCall(refusal.message) from None
    except OSError as error:
        raise out_of_reach(locations, error) from error
    if args.key or args.json:
        terminal.show_json(values[args.key] if args.key else values)
    else:
        terminal.show(_table({key: json.dumps(value) for key, value in values.items()}))
    return DONE


def servers(args: SimpleNamespace) -> int:
    from hashline_server.cli.servers import run

    return run(args.action, args.json)


def _print_status(locations: Locations, channel: Channel, as_json: bool) -> int:
    """Asks the daemon for its status, closes the channel, and prints the answer."""
    try:
        state = channel.request("hashline/status", {})
    except OSError as error:
        raise silent(locations) from error
    finally:
        channel.close()
    if as_json:
        terminal.show_json(state)
        return DONE
    facts = {
        "socket": state["socket"],
        "log": state["log"],
        "clients": f"{state['clients'] - 1} besides this one",
        "agents": ", ".join(state["sessions"]) or "none",
        "editors": state["editors"],
        "files": f"{state['documents']} in memory",
    }
    headline = f"hashline {state['version']} is running (pid {state['pid']}, protocol {state['protocol']})."
    warnings = [_with_code(**warning) for warning in state["warnings"]]
    terminal.show("\n".join([headline, _table(facts), *warnings]))
    return DONE


def _with_code(code: str, message: str) -> str:
    """Returns a warning with its code in front, once."""
    return f"[{code}] {message.removeprefix(f'[{code}] ')}"


def _table(rows: dict[str, object]) -> str:
    width = max(map(len, rows))
    return "\n".join(f"{name:{width}}  {value}" for name, value in rows.items())


def _parsed(value: str) -> object:
    """Reads a setting's value as JSON, or else as plain text."""
    try:
        return json.loads(value)
    except ValueError:
        return value


DAEMON_COMMANDS = [
    Command("start", "Start the daemon, unless it runs", JSON, example="hashline start --json", run=start),
    Command("status", "Describe the running daemon", JSON, example="hashline status", run=status),
    Command("stop", "Stop the daemon, and wait until it has gone", example="hashline stop", run=stop),
    Command(
        "daemon",
        "Run the daemon in the foreground",
        flag("--exit-when-idle", "exit after `idleExitSeconds` with no client"),
        example="HASHLINE_HOME=~/private-hashline hashline daemon",
        run=daemon,
    ),
    Command(
        "servers",
        "List the language servers that check edits here, or allow them",
        Argument("action", "allow or deny them in this repository", "ACTION", choices=("allow", "deny"), optional=True),
        JSON,
        example="hashline servers allow",
        run=servers,
    ),
    Command(
        "config",
        "Show or change the settings",
        Argument("key", "a setting, such as `checks`; without it, all are listed", "KEY", optional=True),
        Argument("value", "its new value", "VALUE", optional=True),
        JSON,
        example="hashline config maxOutputBytes 20000",
        run=config,
    ),
]
