"""The process behind `seo-pipeline` and `python -m seo_pipeline`."""

import gc

from seo_pipeline.domain.garbage import collecting_rarely


def main() -> None:
    with collecting_rarely():  # from before the imports, which are most of a short command
        from seo_pipeline import cli

        try:
            cli.main()
        finally:
            gc.freeze()  # spares a last walk of every object, on the way out


if __name__ == "__main__":
    main()
