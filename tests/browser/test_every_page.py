import pytest
from axe_playwright_python.sync_playwright import Axe

from reviews.diffs.files import key_of
from reviews.evaluator.presets import DEFAULT_LINES
from reviews.values import FeatureText
from reviews.workflow import planning
from reviews.workflow.calibration import samples
from reviews.workflow.features import edit
from reviews.workflow.rounds import threads, votes
from reviews.workflow.rounds.thread_places import Selection
from tests.support.model import plan
from tests.support.people import person
from tests.support.sample import SKIPPING, plan_with

LONG = "a_very_long_name_" * 8
CODE = '# Says {0}.\nclass A:\n    def {0}(self):\n        return "{0}", len({0}), {1}\n'
VIOLATIONS = "axe.run({resultTypes: ['violations'], preload: false}).then(all => all.violations)"


@pytest.fixture
def addresses(harness, model):
    harness.use_rubric(*(line for line in DEFAULT_LINES if not line.kind.asks_judge))
    harness.repo.commit({**plan_with(0, files=["*.py"]), "b.py": CODE.format("old", 1) + "\n" * 50})
    changed = {"b.py": CODE.format("new", 2) + "\n" * 50, f"{LONG}/{LONG}.txt": f"{LONG}\u200b"}
    harness.submit({**SKIPPING, **changed, "a.svg": "<svg xmlns='http://www.w3.org/2000/svg'/>"})
    harness.flag(f"See [this](/) {LONG}", "b.py", 3)
    ann, round = person(harness, "reviewer", "ann"), harness.feature().current
    suggestion = f"@owner\n```suggestion\n{LONG}\n```"
    threads.comment(round, ann, suggestion, Selection(key_of("b.py"), lines=range(1, 2)))
    threads.resolve(harness.flag("Done with"), ann)
    harness.flag("On the whole round")
    feature = harness.submit({"uv.lock": "x"})
    votes.approve(feature, 2, ann)
    built = harness.build("touch part.py", "part")
    sample = samples.of_round(feature.current, harness.user, "pass")
    calibration = harness.calibrate().get_absolute_url()
    model.planner.will(plan("a", "b a"))
    draft = planning.request(harness.project, harness.user, LONG)
    edit.add(harness.project, FeatureText("third", LONG))
    run = harness.run()
    project, review = "/projects/app/", feature.get_absolute_url()
    result = feature.current.evaluation.results.get(key="test-integrity")
    return [
        "/",
        *(
            "/new-project/",
            "/account/",
            "/notifications/",
            "/system/",
            "/api/",
            f"{project}people/",
        ),
        f"{project}history/",
        *(project + page for page in ("", "settings/", "rubric/", "rubric/1/", "submit/")),
        *(
            project + page
            for page in ("features/new/", "calibration/", "calibration/new/", "insights/")
        ),
        f"{calibration}?against=claim",
        f"{calibration}samples/{sample.pk}/",
        *(thing.get_absolute_url() for thing in (sample, draft, run)),
        f"{project}plan/",
        f"{project}replay/",
        f"{built.get_absolute_url()}activity/",
        f"{review}results/{result.pk}/",
        review,
        f"{review}?since=0&view=split",
        f"{review}?since=0&view=unified",
    ]


def test_no_page_has_a_serious_fault_or_scrolls_sideways(addresses, visit, page):
    page.add_init_script(Axe().axe_script)
    faults = []
    for scheme, width in (("light", 375), ("dark", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 2400})
        for address in addresses:
            visit(address)
            faults += (f"{scheme} {address} {fault}" for fault in faults_of(page, address, width))
    assert not faults, "\n".join(faults)


def faults_of(page, address, width):
    if page.evaluate("document.documentElement.scrollWidth") > width:
        yield "scrolls sideways"
    polled = page.locator("main > .live").evaluate_all("all => all.map(e => e.dataset.url)")
    yield from (f"polls {url}" for url in polled if not url.startswith(address.split("?")[0]))
    yield from (
        f"{violation['id']} {node['target']} {node['failureSummary']}"
        for violation in page.evaluate(VIOLATIONS)
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    )
