from reviews.git import bundles
from reviews.git.clone import Clone


def test_bundles_that_hold_the_same_base_of_a_delta_can_be_joined(repo, tmp_path):
    text = "".join(f"line {number}\n" for number in range(2000))
    repo.commit({})
    heads = [repo.branch(name, {"lock": text, name: text[:-20] + name}) for name in "ab"]
    with repo.clone() as clone, Clone.create(tmp_path / "other") as other:
        first, second = (bundles.make(clone, None, head).data for head in heads)

        bundles.unpack(other, bundles.joined(first, [second]))

        assert other.read(heads[0], "lock") == text.encode()
