"""Makes Python import a project from autobuild's worktree, where it would import it from the user's checkout.

An editable install records the checkout's path in an environment. Putting the worktree first on the path is not
enough: a module that a task has deleted would still be found in the checkout.
"""
import os
import sys

TYPE_CHECKING = False  # importing typing would slow the start of every Python
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


class Mapping:
    """Takes paths in the checkout to the same paths in the worktree."""

    def __init__(self, checkout: str, worktree: str, spared: "list[str]") -> None:
        self.checkout = checkout
        self.worktree = worktree
        # An interpreter or a script that was started from the checkout, as an agent may be, needs its own files.
        own = [sys.prefix, sys.base_prefix]
        script = getattr(sys, "argv", [""])[0]
        if os.path.isfile(script):
            own.append(os.path.dirname(os.path.realpath(script)))
        own = [os.path.realpath(folder) for folder in own]
        self.spared = spared + [folder for folder in own if within(folder, checkout)]

    def path(self, path: str) -> str:
        real = os.path.realpath(path)
        if not within(real, self.checkout) or any(within(real, folder) for folder in self.spared):
            return path
        return self.worktree + real[len(self.checkout):]

    def covers(self, path: str) -> bool:
        return self.path(path) != path


class Finder:
    """Asks the other finders for a module, and moves what they find in the checkout."""

    def __init__(self, mapping: Mapping) -> None:
        self.mapping = mapping
        self.others = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        for finder in self.others:
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return self.move(spec)
        return None

    def move(self, spec: "ModuleSpec") -> "ModuleSpec | None":
        folders = list(spec.submodule_search_locations or [])
        if not spec.has_location:  # built in, or a namespace package
            if any(map(self.mapping.covers, folders)):
                spec.submodule_search_locations = [self.mapping.path(folder) for folder in folders]
            return spec
        origin = self.mapping.path(spec.origin)
        if origin == spec.origin:
            return spec
        if not os.path.exists(origin):
            raise ModuleNotFoundError("No module named %r in the worktree" % spec.name, name=spec.name)
        from importlib.util import spec_from_file_location
        return spec_from_file_location(spec.name, origin)


def entries(folder: str) -> "list[os.DirEntry[str]]":
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def pth_lines(entry: "os.DirEntry[str]") -> "list[str]":
    try:
        with open(entry.path, encoding="utf-8", errors="replace") as file:
            return file.read().splitlines()
    except OSError:
        return []


def move_search_path(mapping: Mapping) -> bool:
    """Maps sys.path. Returns whether something else may still lead to the checkout."""
    leads_back = False
    for folder in list(sys.path):
        if mapping.covers(folder):
            continue
        for entry in entries(folder):
            if entry.is_symlink() or entry.name == os.path.basename(mapping.checkout):
                leads_back = leads_back or mapping.covers(entry.path)
            if not entry.name.endswith(".pth") or not folder.endswith("-packages"):
                continue
            for line in pth_lines(entry):
                if line.startswith("import"):
                    leads_back = leads_back or "editable" in line or "editable" in entry.name
                # Python has left out a folder that it cannot see, and a sandbox hides the checkout.
                elif line.startswith("/") and line not in sys.path and mapping.covers(line):
                    sys.path.append(line)
    sys.path[:] = [mapping.path(folder) for folder in sys.path]
    return leads_back


def move_setuptools_finders(mapping: Mapping) -> None:
    """Those finders look for the checkout's files before they answer, and in a sandbox would find none."""
    for name, module in list(sys.modules.items()):
        if not name.startswith("__editable__"):
            continue
        packages = getattr(module, "MAPPING", {})
        for package, path in packages.items():
            packages[package] = mapping.path(path)
        for folders in getattr(module, "NAMESPACES", {}).values():
            folders[:] = [mapping.path(folder) for folder in folders]


def run_hidden_sitecustomize() -> None:
    """Runs the module of the same name that this one stands in front of."""
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


def main(checkout: str, worktree: str, spared: "list[str]") -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    if sys.version_info >= (3, 6):
        mapping = Mapping(checkout, worktree, spared)
        move_setuptools_finders(mapping)
        if move_search_path(mapping):
            sys.meta_path.insert(0, Finder(mapping))
    run_hidden_sitecustomize()
