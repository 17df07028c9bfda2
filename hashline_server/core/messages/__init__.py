"""The wording of every refusal and warning, by topic. The reader is a model that has only this text."""

# ruff: noqa: F403
from hashline_server.core.messages.addresses import *
from hashline_server.core.messages.agents import *
from hashline_server.core.messages.batches import *
from hashline_server.core.messages.checks import *
from hashline_server.core.messages.editors import *
from hashline_server.core.messages.files import *
from hashline_server.core.messages.history import *
from hashline_server.core.messages.hosts import *
from hashline_server.core.messages.mistakes import *
from hashline_server.core.messages.paging import *
from hashline_server.core.messages.people import *
from hashline_server.core.messages.searches import *
from hashline_server.core.messages.words import *
