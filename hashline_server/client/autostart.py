"""Reaching a daemon that this client can work with: connect, else start one; replace an older one."""

from hashline_server.client.handshake import THIS_RELEASE, Greeting, Release, greet
from hashline_server.client.wire import Channel, DaemonUnavailable
from hashline_server.protocol.locations import Locations


def connect(locations: Locations, greeting: Greeting) -> Channel:
    """Returns a channel to a daemon that can serve us, starting or replacing one. Raises DaemonUnavailable."""
    channel, release = _greet_or_start(locations, greeting)
    if release < THIS_RELEASE and retired(locations, channel):
        channel, release = _greet_or_start(locations, greeting)
    if not release.can_serve(THIS_RELEASE):
        channel.close()
        remedy = (
            "Close the daemon's other clients or run `hashline stop`, then try again"
            if release < THIS_RELEASE
            else "Upgrade this client and start it again"
        )
        raise DaemonUnavailable(
            f"The daemon is hashline {release} and this client is {THIS_RELEASE}. {remedy}. "
            "Or set HASHLINE_HOME to use a private daemon."
        )
    return channel


def _greet_or_start(locations: Locations, greeting: Greeting) -> tuple[Channel, Release]:
    if greeted := greet(locations, greeting):
        return greeted
    # Loaded late, because most calls find a daemon running.
    from hashline_server.client import lifecycle

    return lifecycle.start(locations, greeting)


def retired(locations: Locations, channel: Channel) -> bool:
    """Stops the daemon if it has no other client, and tells whether it did."""
    from hashline_server.client import lifecycle

    return lifecycle.stop(locations, channel, if_alone=True)
