"""The Python client, which the command line and the bridges use too."""
