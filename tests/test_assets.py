import re

from harnessweb import assets


def test_the_version_changes_with_a_files_content_and_with_its_name(tmp_path):
    (file := tmp_path / "page.js").write_text("one")
    versions = [assets.static_version(tmp_path)]
    file.write_text("two")
    versions.append(assets.static_version(tmp_path))
    file.rename(tmp_path / "other.js")
    versions.append(assets.static_version(tmp_path))

    assert len(set(versions)) == 3


def test_a_browser_keeps_a_pages_files_for_as_long_as_their_version_lasts(client, db):
    addresses = re.findall(r'"(/static/[^"]+)"', client.get("/", follow=True).text)

    assert any("htmx" in address for address in addresses)
    for address in addresses:
        assert assets.static_version(*assets.static_folders()) in address
        response = client.head(address)
        assert response["Cache-Control"] == "max-age=31536000, public"
