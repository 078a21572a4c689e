from concurrent.futures import ThreadPoolExecutor

from opsx_host.picking._outage_file import OutageFile
from opsx_routing import Outage, Outages


def test_writers_at_the_same_time_lose_none_of_each_others_lessons(tmp_path):
    path, names = tmp_path / "outages.json", [f"provider-{number}" for number in range(100)]

    def teach(name):
        lesson = {name: Outage("no_money", 100.0, False)}
        OutageFile(path).update(lambda outages: Outages({**outages.known, **lesson}))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(teach, names))

    assert set(OutageFile(path).read().known) == set(names)
