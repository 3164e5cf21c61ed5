from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade import history
from tests.support.site import RELEASE


def revisions(text):
    """Each word is a revision: its image, with `<` for a rollback, `!` for a failed one or `+` for another chart.

    `?` is a rollback to a revision that Helm has since dropped.
    """
    releases = []
    for number, word in enumerate(text.split(), 1):
        values = {"devicePlugin": {"image": {"repository": "hami-gpu", "tag": word[0]}}}
        description = "Rollback to 1: " * word.count("<") + RELEASE.description + "+" * word.count("+")
        description = "Rollback to 1" if "?" in word else description
        status = "failed" if "!" in word else "superseded"
        chart = "hami" if word == "HAMi" else RELEASE.chart
        releases.append(
            replace(RELEASE, chart=chart, revision=number, values=values, description=description, status=status)
        )
    return history.own_revisions(releases)


@pytest.mark.parametrize(
    ("text", "previous"),
    [
        ("a b", 1),
        ("a a b b", 2),
        ("a b a< c", 3),
        ("a b! c", 1),
        ("a a+", 1),
        ("a a+ a< a+", 3),
        ("a a", None),
        ("HAMi a", None),
    ],
)
def test_the_previous_version_is_the_last_other_one_that_ran(text, previous):
    found = history.previous_version(revisions(text))
    assert (found and found.revision, history.has_gone_back(revisions(text))) == (previous, False)


@pytest.mark.parametrize("text", ["a b a<", "a b a< a", "a a+ a<", "b a? a"])
def test_going_back_never_returns_to_what_was_run_away_from(text):
    assert history.has_gone_back(revisions(text))


def test_a_revision_that_never_ran_is_refused_with_those_that_did():
    with pytest.raises(SiteError, match=r"no revision 2 .*\n- 1: hami-gpu:a\n- 3: hami-gpu:c$"):
        history.revision_numbered(revisions("a b! c"), 2)
