"""`python -m hashline_server` is the `hashline` command."""

import sys

from hashline_server.cli.main import main

sys.exit(main())
