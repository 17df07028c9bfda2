def test_a_syntax_error_comes_with_a_row_that_can_mend_it(agent, put):
    file = put("a.py", "x = 1\ny = = 2\n")
    result = agent.call("diagnostics", path="a.py")
    [finding] = result.details["diagnostics"]
    assert (finding["line"], finding["severity"], finding["code"]) == (2, "error", "W_SYNTAX")
    assert result.rows == [(finding["anchor"], "y = = 2")]

    agent.replace("a.py", finding["anchor"], finding["anchor"], ["y = 2"])
    assert file.read_bytes() == b"x = 1\ny = 2\n"
    assert agent.call("diagnostics", path="a.py").details["diagnostics"] == []


def test_an_unknown_language_is_not_called_sound(agent, put):
    put("a.unknown", "(\n")
    assert agent.call("diagnostics", path="a.unknown").text == "The syntax of a.unknown cannot be checked."


def test_over_1_mb_only_diagnostics_checks_syntax(agent, put):
    put("a.js", ("// " + "x" * 1000 + "\n") * 1100)
    assert agent.edit({"op": "insert", "path": "a.js", "after": "$", "lines": ["f(]"]}).warnings == []
    assert agent.call("diagnostics", path="a.js").lines == ["f(]"]
