"""A person at an editor, who reviews agents' work."""


class Reviewer:
    def __init__(self, daemon, root):
        self.wire = daemon.connect(root, editor=True)

    def run(self, command, **choice):
        return self.wire.request("workspace/executeCommand", {"command": f"hashline.{command}", "arguments": [choice]})

    def files(self, **params):
        return self.wire.request("hashline/unreviewed", params)["files"]

    def hunks(self):
        return [hunk for file in self.files() for hunk in file["hunks"]]

    def before(self, **choice):
        return self.wire.request("hashline/before", choice)["text"]

    def timeline(self, **params):
        return self.wire.request("hashline/timeline", params)["entries"]

    def losses(self):
        return self.wire.request("hashline/losses", {})["losses"]

    def agents(self, method):
        return self.wire.request(f"hashline/{method}", {})["agents"]
