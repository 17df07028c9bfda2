import pytest

from hashline_server.core.authorship.programs import programs_in


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("cd src && /usr/bin/sed -i s/a/b/ x | tee y", "sed, tee"),
        ("KEY=secret npm install --token secret", "npm install"),
        ("mysql secret", "mysql"),
        ("git -c http.extraHeader=secret push", "git"),
        ("echo 'a\nsecret' \"; secret\"", "echo"),
        ("python - <<E\nsecret\nE", "python"),
        ("keys=(secret other); curl", "curl"),
        ('echo "$(echo "user;secret x")" | wc -c > count.txt', "echo, wc"),
        ('git commit -m "Drop `secret`" && git push', "git commit, git push"),
        ("cat <<E >a\nsecret\nE\nruff format", "cat, ruff format"),
        ("for f in secret; do case $f in secret) sed -i s/a/b/ $f;; esac; done", "sed"),
        ("env -u/secret rm x; >secret sort", "sort"),
        ("curl \\\n  secret", "curl"),
        ("echo ';' secret", "echo"),
        ("sudo -u secret rm x", "shell"),
        ("echo 'secret", "echo"),
        ("", "shell"),
    ],
)
def test_a_command_is_named_without_its_arguments(command, name):
    assert programs_in(command) == name
