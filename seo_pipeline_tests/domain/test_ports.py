"""An address that cannot be listened on is bad input, and the error says why."""

import socket

import pytest

from seo_pipeline.domain import ports
from seo_pipeline.domain.errors import InputError


def test_a_port_in_use_names_the_option_to_change():
    with ports.listen(ports.LOOPBACK, 0) as taken, pytest.raises(InputError) as refused:
        ports.require_free(taken.getsockname()[1], "--console-port")
    assert str(refused.value).endswith(": Address already in use; give another --console-port")


def test_an_unknown_host_gets_the_resolvers_own_words(monkeypatch):
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket.socket, "bind", unknown)
    with pytest.raises(InputError, match="typo:3000: Name or service not known; give another"):
        ports.listen("typo", 3000)


def test_a_host_name_that_cannot_be_encoded_is_no_traceback():
    with pytest.raises(InputError, match="that is no host name"):
        ports.listen("é..", 3000)
