"""Every Python that a check starts runs this. It waits for pytest or unittest to be imported, and has them report."""
import os
import sys

HERE = os.path.dirname(__file__)


def load(name: str) -> object:
    """Imports a module from this folder, which is no longer on the path."""
    if name not in sys.modules:
        from importlib.util import module_from_spec, spec_from_file_location
        spec = spec_from_file_location(name, os.path.join(HERE, name + ".py"))
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules[name] = module
    return sys.modules[name]


# For each of a runner's modules, the one here whose attach function is given it.
HOOKS = {"_pytest.config": "autobuild_pytest", "unittest": "autobuild_unittest"}


class Loader:
    """Loads a runner's module with its own loader, and then attaches the hook."""

    def __init__(self, loader: object) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self.loader, name)

    def exec_module(self, module: object) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        try:
            load("autobuild_report")
            load(HOOKS[module.__name__]).attach(module)
        except Exception:  # a runner that has changed cannot say
            pass


class Finder:
    """Finds a runner's module as the other finders do."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in HOOKS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = Loader(spec.loader)
                return spec
        return None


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


sys.path[:] = [folder for folder in sys.path if folder != HERE]
try:
    run_hidden_sitecustomize()
finally:
    if os.environ.get("AUTOBUILD_CENSUS") and sys.version_info >= (3, 6):
        sys.meta_path.insert(0, Finder())
