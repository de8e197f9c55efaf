"""The process behind `seo-pipeline` and `python -m seo_pipeline`."""

import gc
import sys

from seo_pipeline.domain.garbage import collecting_rarely

_INTERRUPTED = 130  # Typer's exit code for it, and a shell's


def main() -> None:
    with collecting_rarely():  # from before the imports, which are most of a short command
        try:
            from seo_pipeline import cli

            cli.main()
        except (KeyboardInterrupt, SystemExit) as end:
            if isinstance(end, SystemExit) and end.code != _INTERRUPTED:
                raise
            sys.stderr.write("Interrupted.\n")
            sys.exit(_INTERRUPTED)
        finally:
            gc.freeze()  # spares a last walk of every object, on the way out


if __name__ == "__main__":
    main()
