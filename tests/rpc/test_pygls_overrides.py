import inspect

from pygls.protocol import LanguageServerProtocol

from hashline_server.rpc.lsp.server import Protocol

OVERRIDDEN = [
    "_check_handler_result",
    "_get_handler",
    "_handle_cancel_notification",
    "_register_builtin_features",
    "_send_data",
    "_send_handler_result",
]


def test_pygls_still_has_the_private_methods_that_the_server_overrides():
    """If a new release renamed one, its default would come back in silence."""
    for name in OVERRIDDEN:
        ours, theirs = vars(Protocol)[name], getattr(LanguageServerProtocol, name)
        assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)
