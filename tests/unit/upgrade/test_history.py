from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.site import helm
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade import history
from benchmarks.api_rules import release_data
from tests.support.fake_cluster import FakeCluster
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


def test_a_rollback_is_known_by_the_chart_that_it_brought_back():
    cluster, old, new = FakeCluster(), helm.description_of("old"), helm.description_of("new")
    for number, description in enumerate([old, new, "Rollback to 1", new, "Rollback to 3"], 1):
        info = {"status": "deployed" if number == 5 else "superseded", "description": description}
        data = release_data({"version": number, "chart": {"metadata": {"name": helm.CHART_NAME}}, "info": info})
        labels = {"owner": "helm", "name": helm.RELEASE, "version": str(number), "status": info["status"]}
        cluster.put("/api/v1/namespaces/ours/secrets", {"metadata": {"name": number, "labels": labels}, "data": data})
    release = helm.read_release(cluster, "ours")
    assert (history.is_rollback(release), release.description.endswith(old)) == (True, True)
    assert helm.read_history(cluster, "ours")[-1] == release
