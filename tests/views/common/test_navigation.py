import pytest

from reviews.models import Project
from tests.support.people import browser_of, person


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("", 'aria-current="page">Features'),
        ("submit/", 'aria-current="true">Features'),
        ("replay/", 'aria-current="true">Plan'),
        ("rubric/1/", 'aria-current="true">Rubric'),
    ],
)
def test_a_page_marks_the_tab_that_it_belongs_to(client, address, link):
    assert link in client.get(f"/projects/app/{address}").text


def test_a_person_is_offered_only_their_own_projects_and_pages(client, harness):
    Project.objects.create(name="private", tip="abc")
    for_owner = client.get("/projects/app/history/").text
    for_reviewer = browser_of(person(harness, "reviewer")).get("/projects/app/history/").text

    for link in ('"/projects/private/"', '"/projects/app/settings/"', '"/system/"'):
        assert link in for_owner
        assert link not in for_reviewer
