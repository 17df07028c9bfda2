"""pi."""

from hashline_server.hosts.host import Host


class Pi(Host):
    label = "pi"
    client_names = ("pi",)
    page_bytes = 20_000
