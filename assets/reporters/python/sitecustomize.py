# Every Python process of a check loads this file first, so it must parse in any version and do little.
import os
import sys

HERE = os.path.dirname(__file__)
RUNNERS = ("_pytest.config", "unittest.main")


def watch(module):
    """Loads the reporters only now that a runner is imported."""
    if "propr_reporters" not in sys.modules:
        sys.path.insert(0, HERE)
        try:
            __import__("propr_reporters")
        finally:
            sys.path.remove(HERE)
    sys.modules["propr_reporters"].watch(module)


class RunnerFinder(object):
    def find_spec(self, name, path=None, target=None):
        if name not in RUNNERS:
            return None
        finders = [each for each in sys.meta_path if each is not self and hasattr(each, "find_spec")]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return spec
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            try:
                if module.__name__ == name:
                    watch(module)
            except Exception:
                pass  # The check is then judged by its exit code.

        spec.loader.exec_module = exec_module
        return spec


sys.path[:] = [folder for folder in sys.path if folder != HERE]
if sys.version_info >= (3, 6):
    sys.meta_path.insert(0, RunnerFinder())

# This file hides the installation's or the project's own file of the same name.
this_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError:
    pass
finally:
    sys.modules.setdefault("sitecustomize", this_module)
