from dataclasses import fields, is_dataclass, replace

import pytest

from benchmarks.diagnosis.cluster import record_cluster
from tests.support.objects import A100, T4
from tests.support.report import metrics, node, report_of, tenant

MARKUP = """"'><img src=x onerror=console.log(1)></script></style><!-- {{ 7 * 7 }} &amp; é"""


@pytest.fixture(scope="module")
def small():
    half, greedy = tenant("half", "a", 7680), tenant("greedy", "a", 1024, namespace="other")
    answer = metrics((half, 1920), (greedy, 3840), over=[(greedy, 2816)])
    pods = [half, greedy, tenant("unseen", "b", 40000, card=A100)]
    return report_of([node("a", T4), node("b", A100)], pods, a=answer)


def drawn(page, pod):
    return page.locator(f'.bar > [title*="/{pod}:"]')


def shown_nodes(page):
    return page.locator("article").evaluate_all("all => all.map(one => one.dataset.name)")


@pytest.mark.parametrize("has_script", [True, False])
def test_slices_are_drawn_to_scale(visit, small, has_script):
    page = visit(small, java_script_enabled=has_script)
    card = page.locator("article .bar").first.bounding_box()["width"]
    assert drawn(page, "half").bounding_box()["width"] == pytest.approx(card / 2, abs=1)
    assert drawn(page, "greedy").bounding_box()["width"] == pytest.approx(card / 4, abs=1)
    assert " 25%, " in drawn(page, "half").evaluate("slice => getComputedStyle(slice).backgroundImage")
    assert [one.inner_text() for one in page.locator("article .over").all()] == ["greedy"]
    assert page.locator("article .stranded").get_attribute("title").startswith("960 MiB stranded")


def test_missing_use_is_said_and_not_drawn_as_idle(visit, small):
    page = visit(small)
    assert "Use was not measured on b" in page.locator(".notice").inner_text()
    assert [one.inner_text() for one in page.locator("article .unknown").all()] == ["unseen"]
    page.locator("article summary").last.click()
    cells = page.locator("article tr").last.locator("td").all_inner_texts()
    assert cells[:4] == ["team/unseen", "1", "39.1 GiB", "not measured"]


def test_it_fits_a_phone(visit, small):
    page = visit(small, viewport={"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def with_markup(value):
    """In every text but the time."""
    if is_dataclass(value):
        texts = {one.name: with_markup(getattr(value, one.name)) for one in fields(value) if one.name != "taken_at"}
        return replace(value, **texts)
    if isinstance(value, list):
        return list(map(with_markup, value))
    return value + MARKUP if isinstance(value, str) and value else value


def test_the_clusters_text_stays_text(visit, tmp_path):
    report = replace(record_cluster(20, tmp_path).report(), not_seen=["something"])
    assert report.findings
    tags = "[...document.querySelectorAll('*')].map(one => [one.tagName, one.getAttributeNames()])"
    page = visit(with_markup(report))
    assert page.evaluate(tags) == visit(report).evaluate(tags)
    assert page.title().endswith(MARKUP)
    assert report.findings[0].evidence + MARKUP in page.locator("#doctor").inner_text()
    page.get_by_label("Find").fill(f"0003{MARKUP}")
    assert shown_nodes(page) == [f"gpu-node-0003{MARKUP}"]


def test_a_thousand_nodes_stay_readable(visit, tmp_path):
    report = record_cluster(1000, tmp_path).report()
    page = visit(report)
    assert (page.locator("#map a").count(), page.locator("#map .troubled").count()) == (1000, 50)
    assert page.evaluate("document.documentElement.scrollHeight") < 8000
    assert page.locator("output").inner_text() == "12 of 1000 nodes"
    page.get_by_text("Show more nodes").click()
    assert len(shown_nodes(page)) == 60

    page.get_by_label("Order").select_option("troubled")
    assert shown_nodes(page)[:2] == ["gpu-node-0019", "gpu-node-0039"]
    page.get_by_label("Order").select_option("free")
    free = {node.node: node.memory_mib - node.granted_mib - node.stranded_mib for node in report.nodes}
    assert free[shown_nodes(page)[0]] == max(free.values())

    page.locator("#map a").nth(777).click()
    assert shown_nodes(page) == ["gpu-node-0777"]
    page.get_by_label("Find").fill(report.cards[-1].uuid)
    assert shown_nodes(page) == ["gpu-node-0999"]

    page.locator("#namespaces button").click()
    page.locator("#namespaces").get_by_text("team-1", exact=True).click()
    its_nodes = {row.node for row in report.slices if row.namespace == "team-1"}
    assert page.locator("#map a:not(.dimmed)").count() == len(its_nodes)
    lit = page.locator("article .granted:not(.dimmed)").evaluate_all("all => all.map(one => one.title.split('/')[0])")
    assert set(lit) == {"team-1"}
