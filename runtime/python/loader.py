"""Finding and loading with ctypes alone: the search of the roots, and the messages."""

import os
from typing import Any, Callable, Iterable

from .entry import _WINDOWS, _asked_for, _Entry
from .installation import _Failure, _Installation, _installations, _is_traced, _nearest, _nearness
from .installation import _trace
from .plan import _Conflict, _held, _Plan
from .process import _loaded
from .table import _ENTRIES, _PACKAGES, __version__

_pinned: "_Installation | None" = None  # the first that a file was loaded from


def _look_up(name: str) -> _Entry:
    if name not in _ENTRIES:
        version = f" (version {__version__})" if __version__ else ""
        nearest = "".join(f'; the nearest name is "{each}"' for each in _nearest(name, _ENTRIES))
        raise ModuleNotFoundError(f'"{name}" is not in this table{version}{nearest}')
    return _ENTRIES[name]


def _explain_command(installation: _Installation, name: str, user: str) -> str:
    """Each --path stands for the preload of the libraries that are there."""
    import shlex

    places = installation.places_of(name)
    words = ["rocload", "explain", installation.find(user) or _ENTRIES[user].file,
             "--root", places[0].root if places else installation.root]
    paths = [installation.find(step) for step in installation.wanted(user) if step != user]
    for folder in dict.fromkeys(os.path.dirname(path) for path in paths if path):
        words += ["--path", folder]
    if _WINDOWS:
        return " ".join(f'"{word}"' if " " in word else word for word in words)
    return shlex.join(words)


def _exception(failure: _Failure, target: str, installation: "_Installation | None") -> Exception:
    """It says who needed the library, how to install it, and how to learn more."""
    name = failure.library
    steps = reversed(installation.wanted(target)) if installation else ()
    users = [each for each in [*steps, *_ENTRIES]
             if _ENTRIES[each].package and name in _ENTRIES[each].needs]
    user = users[0] if users and name not in _asked_for(target) else name
    needed_by = f", needed by {user} ({_ENTRIES[user].file})" if user != name else ""
    lines = [f"{name}{needed_by}: {failure.reason}"]
    if failure.fix:
        lines.append(f"  try:      {failure.fix}")
    elif installation:
        hint = _PACKAGES[_ENTRIES[name].package].hint
        if hint and not isinstance(failure, _Conflict):
            lines.append(f"  try:      {hint}")
        elif failure.kind is ModuleNotFoundError and not _is_final(installation):
            lines.append("  try:      if it is installed elsewhere, set ROCLOAD_ROOT to its folder")
        lines.append(f"  for more: {_explain_command(installation, name, user)}")
    return failure.kind("\n".join(lines))


def _search(name: str, use: "Callable[[_Installation, dict[str, int]], Any]") -> "Any":
    """The result of `use` for the first root that has the files, and where it does not fail."""
    installation, refusals, incomplete = None, [], []
    try:
        for installation in [_pinned] if _pinned else _installations(name):
            installation = _pinned or installation  # another thread's, meanwhile
            needs = installation.wanted(name)
            required = installation.required(needs)
            is_whole = bool(required) and all(map(installation.find, required))
            try:
                if is_whole or _is_final(installation):
                    return use(installation, needs)
                incomplete.append(installation)
                for step in required if _is_traced() else ():
                    installation.require(step)
            except _Failure as failure:
                if _is_final(installation):
                    raise
                if is_whole:
                    refusals.append((installation, failure))
                if _is_traced():
                    _trace("skipped", name, f"{installation.root} is passed over: {failure.reason}")
        if refusals:
            installation, first = refusals[0]
            raise first
        installation = max(incomplete, key=lambda each: _nearness(each, name))
        return use(installation, installation.wanted(name))
    except _Failure as failure:
        raise _exception(failure, name, installation) from None


def _is_final(installation: _Installation) -> bool:
    """The rest of an SDK never comes from another installation, of whatever release."""
    return installation is _pinned or installation.is_named or installation.has_wheel()


def _root_of(name: str) -> str:
    """The root that a preload would try first, or ""."""
    try:
        return str(_search(name, lambda installation, _: installation.root))
    except ModuleNotFoundError:
        return ""


def _find(names: "tuple[str, ...]") -> "list[str]":
    paths = []
    shared = _pinned
    if shared:
        shared.forget_absences()
        shared.paths.clear()
    for name in names:
        entry = _look_up(name)
        if "list" in entry.flags:
            raise ModuleNotFoundError(f"{name}: a list has no file of its own")
        if not entry.package:
            continue
        installation = shared or _search(name, lambda installation, _: installation)
        try:
            if "optional" not in entry.flags or installation.has(name):
                paths.append(installation.require(name))
                shared = installation
        except _Failure as failure:
            raise _exception(failure, name, installation) from None
    return paths


def _load_and_pin(plan: _Plan, name: str, rtld_global: bool) -> None:
    global _pinned
    is_done = False
    try:
        plan.load(name, rtld_global)
        is_done = True
    finally:
        if any(is_done or plan.events[each] != "reused" for each in plan.paths):
            _pinned = _pinned or plan.installation
        if plan.paths and _is_traced():
            plan.trace()


def _preload(
    names: "list[str]", rtld_global: bool, reuse: bool, theirs: "list[str]"
) -> "Iterable[dict[str, str]]":
    """Yields, for each name in turn, the paths of the libraries that its preload came to.

    `theirs` are the entries of which the caller has loaded a copy, with all that those need.
    """
    reuse = reuse or os.environ.get("ROCLOAD_REUSE") == "1"
    reusable = _ENTRIES if reuse else [each for name in theirs for each in _ENTRIES[name].order]

    def load(installation: _Installation, needs: "dict[str, int]") -> "dict[str, str]":
        plan = _Plan(installation, needs, reusable)
        _load_and_pin(plan, name, rtld_global)
        # What the loader has found by itself may have dependencies and aliases that it cannot see.
        for other, entry in _ENTRIES.items() if plan.folders else ():
            if entry.package and (entry.needs or entry.aliases) and other not in _held:
                if (path := installation.find(other)) and _loaded(path):
                    more = _Plan(installation, installation.wanted(other), reusable)
                    _load_and_pin(more, other, False)
        return plan.paths

    if _pinned:
        _pinned.forget_absences()
    for name in names:
        yield _search(name, load) if _look_up(name).order else {}
