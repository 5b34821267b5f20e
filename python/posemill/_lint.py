"""Finding faults in animation files."""

from typing import Any

from . import _native
from ._paths import PathLike, checked_jobs, expanded, optional


def lint(
    path: PathLike,
    /,
    *more: PathLike,
    rules: PathLike | None = None,
    model: PathLike | None = None,
    fix: PathLike | None = None,
    overwrite: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    **rule: Any,
) -> dict[str, Any]:
    """`ok` and the `findings` in files, folders, globs, zip archives or datasets, as `--json`.

    `rules` is a rules file, and `model` the character that the clips must fit. `fix` names a new
    file or folder for mended copies, and the findings are then those that are left. A copy replaces
    a file that holds something else only with `overwrite`. With `strict`, warnings too make `ok`
    false. `jobs` is the most threads to use, and `rule` is as for `load`.
    """
    paths = [expanded(one) for one in (path, *more)]
    files = optional(rules), optional(model), optional(fix)
    return _native.lint(paths, *files, (overwrite, strict), checked_jobs(jobs), rule)
