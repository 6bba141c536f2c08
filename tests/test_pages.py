import jinja2
import pytest

from edgevoice.pages import render


def test_a_value_stays_text_that_can_be_encoded(tmp_path):
    template = tmp_path / "greeting.html"
    template.write_text('{% extends "page.html" %}{% block body %}<p>{{ name }}</p>{% endblock %}')
    page = render(template, name='<script>"\udcff\u202e').encode()
    assert page.startswith(b"<!doctype html>")
    assert rb"<p>&lt;script&gt;&#34;\udcff\u202e</p>" in page


def test_a_missing_value_is_a_fault_and_not_a_blank(tmp_path):
    template = tmp_path / "greeting.html"
    template.write_text("{{ name }}")
    with pytest.raises(jinja2.UndefinedError):
        render(template)
