"""The harness must not take a sanitizer's report for a refusal."""

import pytest

from product import RefusedError, call


def test_a_leak_after_an_error_message_is_a_failure(request, product):
    if request.config.getoption("--target") != "asan":
        pytest.skip("only the asan preset finds leaks")
    program = product.runner[-1].with_name("planted_leak")
    with pytest.raises(RefusedError, match="the input is refused"):
        call(program)
    with pytest.raises(AssertionError, match=r"(?s)exit status 86.*refused.*LeakSanitizer"):
        call(program, "leak")
