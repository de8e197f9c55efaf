"""The real command line, which signals itself the first time that it returns from a function.

Usage: signalled.py SIGNAL MODULE:FUNCTION[@NAME] COMMAND [OPTIONS]
With NAME, only a call whose last argument has that `name` counts.
"""

import os
import pkgutil
import signal
import subprocess
import sys
import threading


def run_until(project, target, number, *words):
    command = [sys.executable, "-m", __name__, number.name, target, *words]
    return subprocess.run(
        [*command, "--project", project.directory], capture_output=True, text=True
    )


def kill_at(project, target, *words):
    killed = run_until(project, target, signal.SIGKILL, *words)
    assert killed.returncode == -signal.SIGKILL, (target, killed.stderr)


def main():
    name, target = sys.argv.pop(1), sys.argv.pop(1)
    target, _, subject = target.partition("@")
    module, _, function = target.partition(":")
    holder, _, attribute = function.rpartition(".")
    owner = pkgutil.resolve_name(f"{module}:{holder}")
    original = getattr(owner, attribute)

    def then_signal(*arguments, **options):
        result = original(*arguments, **options)
        if not subject or arguments[-1].name == subject:
            setattr(owner, attribute, original)
            os.kill(os.getpid(), signal.Signals[name])
        return result

    setattr(owner, attribute, then_signal)
    if function in ("enqueue", "replace_all"):  # a second thread keeps a plan in this process
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    pkgutil.resolve_name("seo_pipeline.cli:main")()


if __name__ == "__main__":
    main()
