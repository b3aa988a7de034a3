"""Where a job makes its workspaces, and what it makes them from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.git.origin import Origin
from reviews.workspace.recipe import FOR_SETUP, Recipe
from reviews.workspace.secret_values import SecretValues


@dataclass(frozen=True)
class WorkspaceConfig:
    clone: Clone
    recipe: Recipe
    scratch: Path
    origin: Origin | None = None
    data_folder: Path | None = None
    # Where the project's installation is kept, and the trusted commit whose set-up makes it.
    caches: Path | None = None
    target: str = ""
    # Called often while a command runs. It raises if the work has been stopped.
    checkpoint: Callable[[], None] = lambda: None

    @property
    def checkout(self) -> Path | None:
        """The user's checkout, if it is on this machine."""
        return self.origin.path if self.origin else None

    def values_handed_in(self) -> tuple[object, ...]:
        """Return the copied files and the worker's variables, which the recipe only names."""
        copied = [(name, source.read_bytes()) for name, source in self.files_to_copy()]
        return copied, self.recipe.worker_variables()

    def files_to_copy(self) -> Iterator[tuple[str, Path]]:
        """Yield the name in the workspace and the source path of each file to copy in."""
        for item in self.recipe.copy_files:
            name, _, elsewhere = (
                part.strip() for part in item.removeprefix(FOR_SETUP).partition("=")
            )
            source = (self.checkout or Path()) / Path(elsewhere or name).expanduser()
            if not source.is_absolute():
                raise Problem(f"With no local checkout, write “{name}” as {name}=/path/to/file.")
            if not source.is_file():
                raise Problem(f"{source} is one of the files to copy in, but it does not exist.")
            yield name, source

    def secrets(self) -> SecretValues:
        return SecretValues.find(self.recipe, self.files_to_copy(), self.clone, self.target)
