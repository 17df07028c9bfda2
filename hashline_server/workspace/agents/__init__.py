"""The agents of a repository: who they are, what they have pending, and how that gets into a commit."""
