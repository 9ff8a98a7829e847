from collections.abc import Iterable


def listed(words: Iterable[str]) -> list[str]:
    """A string is one word, not a list of letters."""
    return [words] if isinstance(words, str) else list(words)
