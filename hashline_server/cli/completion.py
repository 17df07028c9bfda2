"""Shell completion scripts, made from the commands' own definitions."""

from collections.abc import Iterable

from hashline_server.cli.command import Command


def script(shell: str, commands: Iterable[Command]) -> str:
    """Returns the completion script for bash, zsh or fish. zsh uses that of bash."""
    if shell == "fish":
        return _fish(list(commands))
    prelude = "autoload -U +X bashcompinit && bashcompinit\n" if shell == "zsh" else ""
    return prelude + _bash(list(commands))


def _bash(commands: list[Command]) -> str:
    # Each case is "COMMAND PREVIOUS-WORD CURRENT-WORD". Where none offers words, files are completed.
    cases = [f'"hashline hashline "*) words="{" ".join(command.name for command in commands)}" ;;']
    for command in commands:
        options = " ".join(option.name for option in command.options)
        cases.append(f'"{command.name} "*" -"*) words="{options} --help" ;;')
        cases += [
            f'"{command.name} {argument.name if argument.is_option else command.name} "*) words="{words}" ;;'
            for argument in command.arguments
            if (words := " ".join(argument.choices))
        ]
    indented_cases = "\n        ".join(cases)
    return f"""_hashline() {{
    local words="" current="${{COMP_WORDS[COMP_CWORD]}}"
    local call="${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD-1]}} $current"
    [ "$COMP_CWORD" = 1 ] && call="hashline hashline $current"
    case "$call" in
        {indented_cases}
    esac
    COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _hashline hashline
"""


def _fish(commands: list[Command]) -> str:
    lines = []
    for command in commands:
        lines.append(f"-f -n __fish_use_subcommand -a {command.name} -d {_fish_quoted(command.summary)}")
        within = f"-n '__fish_seen_subcommand_from {command.name}'"
        for argument in command.arguments:
            option = f" -l {argument.name.lstrip('-')}" if argument.is_option else ""
            if words := " ".join(argument.choices):
                lines.append(f"{within}{option} -x -a '{words}'")
            elif option:
                lines.append(f"{within}{option} -d {_fish_quoted(argument.help)}")
    return "".join(f"complete -c hashline {line}\n" for line in lines)


def _fish_quoted(text: str) -> str:
    return "'" + text.replace("'", r"\'") + "'"
