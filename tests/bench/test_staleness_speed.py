"""Whether reviewed files changed, in a repository of 50,000 files, against `git status`."""

import shutil
import statistics
import time

from opsx_host.git import Repository, run


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def test_the_staleness_test_takes_at_most_twice_git_status(tmp_path, capsys):
    paths = [f"pkg{n // 1000}/part{n // 20}/file{n}.py" for n in range(50_000)]
    for number, path in enumerate(paths):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f"value = {number % 100}\n")
    # git rereads files that were written in the same second as its index.
    time.sleep(1.1)
    run(tmp_path, "init")
    run(tmp_path, "add", ".")
    user = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0")
    run(tmp_path, *user, "commit", "-qm", "Start")
    dirty = [*paths[::10_000], "new.py"]
    for path in dirty:
        (tmp_path / path).write_text("edited = True\n")
    (tmp_path / dirty[0]).unlink()
    repository = Repository.find(tmp_path)

    def blobs():
        return repository.blobs(repository.snapshot(), dirty)

    pairs = [(seconds(lambda: run(tmp_path, "status")), seconds(blobs)) for _ in range(15)]
    status, staleness = map(statistics.median, zip(*pairs, strict=True))
    with capsys.disabled():
        print(f"\ngit status {status * 1000:.0f} ms, staleness {staleness * 1000:.0f} ms")
    edited = run(tmp_path, "hash-object", "new.py")
    assert list(blobs().values()) == [None, *[edited] * 5]
    shutil.rmtree(tmp_path)
    assert staleness <= 2 * status
