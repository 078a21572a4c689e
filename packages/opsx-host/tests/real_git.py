"""A real git repository for a test to work in."""

import os

from opsx_host.git import Repository, run

_USER = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false")


class Checkout:
    """What a user does in a working tree."""

    def __init__(self, top, files=None):
        self.top = top
        if not (top / ".git").exists():
            top.mkdir(exist_ok=True)
            self.git("init", "-b", "main")
        self.repository = Repository.find(top)
        if files:
            self.commit(files)

    def git(self, *args):
        return run(self.top, *_USER, *args, env={"GIT_CONFIG_GLOBAL": os.devnull})

    def write(self, files):
        for name, content in files.items():
            (self.top / name).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).write_bytes(os.fsencode(content))

    def commit(self, files=None):
        """Commit everything. Returns the tree."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-m", "Work")
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD^{tree}")

    def since(self, tree, skip=()):
        """The status of each file that differs from a tree."""
        changes = self.repository.changes(tree, self.repository.snapshot(skip))
        return {path: change.status for path, change in changes.items()}
