"""`classify` beside LiteLLM's complexity router, and on the inputs that cost it most.

Each figure is the least CPU time of several runs, with the vocabulary already loaded.
"""

import pytest
from bench.litellm_classifier import litellm_classifier
from bench.test_select_speed import least_seconds

from opsx_routing import classify

REPORT = (
    "The export job fails when two workers pick up the same order. First reproduce it with "
    "`pytest tests/test_export.py`, then explain why the retry in src/jobs/export.py writes the "
    "row twice. The database is Postgres 16 and the queue is Redis.\n"
)
CHINESE = "两个进程同时处理同一个订单时，导出任务会失败。请先复现，然后解释为什么重试会写入两次。\n"
PORTUGUESE = "A exportação falha quando dois processos pegam o mesmo pedido. Explique a razão.\n"
PROMPTS = {
    "short": "fix the race condition in the scheduler",
    "short, mechanical": "rename getUser to fetchUser",
    "short, Chinese": "用python重构死锁问题",
    "short, Portuguese": "refatore a autenticação",
    **{
        name: (text * 40).encode()[:2048].decode(errors="ignore")
        for name, text in [
            ("2 KB", REPORT),
            ("2 KB, Chinese", CHINESE),
            ("2 KB, Portuguese", PORTUGUESE),
        ]
    },
}
FILLERS = [
    *(REPORT, CHINESE, PORTUGUESE, "a", "a.", " ", "\n", "<", ":\n", "好", "行", "设计一", "e "),
    *("\ufdfa", "\u3316", "\u0301\u0316", "\U0001f600", "kind: ", "\n1. ", "<system-reminder>"),
    *("<system-reminder>x</system-reminder>", "<system-", "<system-notice></system-notic"),
    *("依赖注入", "合并发布", "dependency injection ", '"死锁"', "a-", "三", "é "),
    "列出文件\n错误信息",
    "list the files\n" + "the " * 1000,
]
# Unlike a filler's repeats, these are short enough to be read to the end.
ENDINGS = ["会" * 1000, "会的三" * 333]


@pytest.mark.parametrize("name", PROMPTS)
def test_classify_is_five_times_faster_than_litellm(name, capsys):
    prompts, litellm = [PROMPTS[name]] * 20, litellm_classifier()
    ours, theirs = least_seconds(
        lambda: list(map(classify, prompts)), lambda: list(map(litellm, prompts)), runs=15
    )
    with capsys.disabled():
        print(
            f"\n{name}: classify {ours * 50:.3f} ms, "
            f"LiteLLM {theirs * 50:.3f} ms ({theirs / ours:.1f}x)"
        )
    assert classify(PROMPTS[name]).confidence > 0
    assert theirs >= 5 * ours


@pytest.mark.parametrize("filler", FILLERS, ids=lambda filler: ascii(filler[:24]))
def test_ten_megabytes_take_at_most_five_milliseconds(filler, capsys):
    prompt = filler * (10_000_000 // len(filler))
    (seconds,) = least_seconds(lambda: classify(prompt), runs=10)
    with capsys.disabled():
        print(f"\n{filler[:24]!a}: {seconds * 1e3:.2f} ms")
    assert seconds <= 0.005


@pytest.mark.parametrize("ending", ENDINGS, ids=lambda ending: ascii(ending[:3]))
def test_a_run_of_small_words_takes_at_most_five_milliseconds(ending):
    (seconds,) = least_seconds(lambda: classify(f"列出文件\n{ending}"), runs=10)
    assert seconds <= 0.005
