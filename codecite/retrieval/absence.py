from dataclasses import dataclass


@dataclass
class Verdict:
    found: bool
    standings: list[float]
    unknown: tuple[str, ...] = ()
    near: tuple[str, ...] = ()


def judge(question, surveys):
    return Verdict(True, [1.0] * len(surveys))
