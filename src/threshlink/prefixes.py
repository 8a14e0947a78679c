"""How far two names run alike."""


def common_start[Text: (str, bytes)](a: Text, b: Text) -> int:
    """The length of the start that both share. For many names, give the least and the greatest.

    >>> common_start("run/a1", "run/b1"), common_start("run", "run/b1")
    (4, 3)
    """
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
