"""What a client and a daemon compare before they work together."""

VERSION = "0.3.0"
PROTOCOL = 1
