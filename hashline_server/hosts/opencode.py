"""opencode."""

from hashline_server.hosts.host import Host


class Opencode(Host):
    label = "opencode"
    client_names = ("opencode",)
    page_bytes = 50_000
